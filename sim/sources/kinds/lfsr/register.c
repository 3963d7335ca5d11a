#include "sim/sources/kinds/lfsr/register.h"

uint32_t lfsr_default_taps(uint32_t width) {
    /* The taps below the highest, which is the width. */
    static const uint8_t TAPS[SOURCE_BITS + 1][3] = {
        [3] = {2},        [4] = {3},           [5] = {3},        [6] = {5},
        [7] = {6},        [8] = {6, 5, 4},     [9] = {5},        [10] = {7},
        [11] = {9},       [12] = {6, 4, 1},    [13] = {4, 3, 1}, [14] = {5, 3, 1},
        [15] = {14},      [16] = {15, 13, 4},  [17] = {14},      [18] = {11},
        [19] = {6, 2, 1}, [20] = {17},         [21] = {19},      [22] = {21},
        [23] = {18},      [24] = {23, 22, 17}, [25] = {22},      [26] = {6, 2, 1},
        [27] = {5, 2, 1}, [28] = {25},         [29] = {27},      [30] = {6, 4, 1},
        [31] = {28},      [32] = {22, 2, 1}};
    uint32_t taps = 1U << (width - 1);
    for (size_t i = 0; i < 3 && TAPS[width][i]; i++)
        taps |= 1U << (TAPS[width][i] - 1);
    return taps;
}

uint32_t lfsr_feedback_mask(uint32_t width, uint32_t taps) {
    uint32_t mask = 0;
    for (uint32_t tap = 1; tap <= width; tap++)
        mask |= (taps >> (tap - 1) & 1U) << (width - tap);
    return mask;
}

/* A new bit reaches the lowest tap only after that many steps, so so many are made at once. */
static uint32_t leap(lfsr r, uint32_t state) {
    uint32_t most_steps = (uint32_t)__builtin_ctz(r.taps) + 1;
    for (uint32_t left = r.steps; left;) {
        uint32_t n_steps = MIN(left, most_steps), feedback = 0;
        for (uint32_t taps = r.feedback_mask; taps; taps &= taps - 1)
            feedback ^= state >> __builtin_ctz(taps);
        uint64_t extended = (uint64_t)(feedback & low_bits(n_steps)) << r.width | state;
        state = (uint32_t)(extended >> n_steps);
        left -= n_steps;
    }
    return state;
}

uint32_t lfsr_advance(lfsr r, uint32_t state) {
    if (!r.has_zero && r.steps > 1 && (r.taps & 3U) == 0)
        return leap(r, state);
    for (uint32_t step = 0; step < r.steps; step++) {
        uint32_t feedback = (uint32_t)__builtin_parity(state & r.feedback_mask);
        if (r.has_zero && state >> 1 == 0)
            feedback ^= 1U; /* Puts 0 between 1 and its usual successor. */
        state = state >> 1 | feedback << (r.width - 1);
    }
    return state;
}

/* Arithmetic on polynomials over GF(2), modulo one of degree `width`. */
static uint64_t multiply(uint64_t a, uint64_t b, uint64_t modulus, uint32_t width) {
    uint64_t product = 0;
    for (; b; b >>= 1) {
        product ^= b & 1U ? a : 0;
        a <<= 1;
        a ^= a >> width & 1U ? modulus : 0;
    }
    return product;
}

static bool repeats_after(lfsr r, uint64_t n_steps) {
    uint64_t modulus = (uint64_t)r.taps << 1 | 1U, power = 1;
    for (uint64_t square = 2; n_steps; n_steps >>= 1) {
        if (n_steps & 1U)
            power = multiply(power, square, modulus, r.width);
        square = multiply(square, square, modulus, r.width);
    }
    return power == 1;
}

bool lfsr_has_full_period(lfsr r) {
    uint64_t period = low_bits(r.width), rest = period;
    if (!repeats_after(r, period) || (r.has_zero && r.steps % 2 == 0))
        return false;
    for (uint64_t prime = 3; rest > 1; prime += 2) {
        if (prime * prime > rest)
            prime = rest;
        if (rest % prime)
            continue;
        if (repeats_after(r, period / prime) || (!r.has_zero && r.steps % prime == 0))
            return false;
        while (rest % prime == 0)
            rest /= prime;
    }
    return true;
}
