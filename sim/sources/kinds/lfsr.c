#include "sim/sources/kinds/lfsr.h"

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

uint32_t lfsr_feedback_mask(const number_source *lfsr) {
    uint32_t mask = 0;
    for (uint32_t tap = 1; tap <= lfsr->width; tap++)
        mask |= (lfsr->taps >> (tap - 1) & 1U) << (lfsr->width - tap);
    return mask;
}

/* A new bit reaches the lowest tap only after that many steps, so so many are made at once. */
static uint32_t leap(const number_source *lfsr, uint32_t feedback_mask, uint32_t state) {
    uint32_t most_steps = (uint32_t)__builtin_ctz(lfsr->taps) + 1;
    for (uint32_t left = lfsr->steps; left;) {
        uint32_t n_steps = MIN(left, most_steps), feedback = 0;
        for (uint32_t taps = feedback_mask; taps; taps &= taps - 1)
            feedback ^= state >> __builtin_ctz(taps);
        uint64_t extended = (uint64_t)(feedback & low_bits(n_steps)) << lfsr->width | state;
        state = (uint32_t)(extended >> n_steps);
        left -= n_steps;
    }
    return state;
}

uint32_t lfsr_advance(const number_source *lfsr, uint32_t feedback_mask, uint32_t state) {
    if (!lfsr->zero && lfsr->steps > 1 && (lfsr->taps & 3U) == 0)
        return leap(lfsr, feedback_mask, state);
    for (uint32_t step = 0; step < lfsr->steps; step++) {
        uint32_t feedback = (uint32_t)__builtin_parity(state & feedback_mask);
        if (lfsr->zero && state >> 1 == 0)
            feedback ^= 1U; /* Puts 0 between 1 and its usual successor. */
        state = state >> 1 | feedback << (lfsr->width - 1);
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

static bool repeats_after(const number_source *lfsr, uint64_t n_steps) {
    uint64_t modulus = (uint64_t)lfsr->taps << 1 | 1U, power = 1;
    for (uint64_t square = 2; n_steps; n_steps >>= 1) {
        if (n_steps & 1U)
            power = multiply(power, square, modulus, lfsr->width);
        square = multiply(square, square, modulus, lfsr->width);
    }
    return power == 1;
}

bool lfsr_has_full_period(const number_source *lfsr) {
    uint64_t period = low_bits(lfsr->width), rest = period;
    if (!repeats_after(lfsr, period) || (lfsr->zero && lfsr->steps % 2 == 0))
        return false;
    for (uint64_t prime = 3; rest > 1; prime += 2) {
        if (prime * prime > rest)
            prime = rest;
        if (rest % prime)
            continue;
        if (repeats_after(lfsr, period / prime) || (!lfsr->zero && lfsr->steps % prime == 0))
            return false;
        while (rest % prime == 0)
            rest /= prime;
    }
    return true;
}
