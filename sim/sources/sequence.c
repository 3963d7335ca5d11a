#include "sim/sources/sequence.h"

#include "sim/sources/kinds/lfsr.h"
#include "sim/sources/kinds/lfsr_starts.h"

#include <math.h>

enum { MAX_SOBOL_DEGREE = 13 };

/* For dimensions 2 and up: the primitive polynomial, then the first direction integers. */
static const uint16_t JOE_KUO[SOBOL_DIMENSIONS - 1][1 + MAX_SOBOL_DEGREE] = {
#include "sim/sources/kinds/joe_kuo.inc"
};

static void set_sobol_directions(uint32_t *directions, uint32_t dimension) {
    const uint16_t *row = dimension > 1 ? JOE_KUO[dimension - 2] : NULL;
    unsigned degree = row ? bits_for(row[0] >> 1) : SOURCE_BITS;
    for (unsigned i = 0; i < SOURCE_BITS; i++) {
        if (i < degree) {
            directions[i] = (row ? (uint32_t)row[1 + i] : 1U) << (SOURCE_BITS - 1 - i);
            continue;
        }
        directions[i] = directions[i - degree] >> degree;
        for (unsigned back = 1; back <= degree; back++)
            if (row[0] >> (degree - back) & 1)
                directions[i] ^= directions[i - back];
    }
}

/* Matousek's linear scramble, then a digital shift. Each digit is mixed into the later ones only,
 * which keeps the sequence's equidistribution. */
static void scramble_sobol(sequence *s) {
    uint32_t scrambled[SOURCE_BITS] = {0};
    for (unsigned bit = 0; bit < SOURCE_BITS; bit++) {
        uint32_t column = 1U << bit | (unit_draw(&s->generator) & low_bits(bit));
        for (unsigned i = 0; i < SOURCE_BITS; i++)
            scrambled[i] ^= s->directions[i] >> bit & 1U ? column : 0;
    }
    for (unsigned i = 0; i < SOURCE_BITS; i++)
        s->directions[i] = scrambled[i];
    s->state = unit_draw(&s->generator);
}

void sequences_start(sequence *sequences, const number_source *sources, size_t n_sources,
                     stream_key key, uint32_t length, start_rule rule) {
    for (size_t i = 0; i < n_sources; i++) {
        const number_source *source = &sources[i];
        sequence *s = &sequences[i];
        *s = (sequence){.source = source, .length = length, .state = source->seed};
        if (source->kind == SOURCE_SHARED || source->scramble)
            s->generator = unit_generator_start(key, 0, stream_id(PURPOSE_SHARED, (uint32_t)i));
        if (source->kind == SOURCE_SOBOL)
            set_sobol_directions(s->directions, source->dimension);
        if (source->scramble)
            scramble_sobol(s);
        if (source->kind == SOURCE_LFSR)
            s->feedback_mask = lfsr_feedback_mask(source);
    }
    lfsr_choose_starts(sequences, n_sources, key, rule);
}

/* floor(2^32 numerator / denominator), for numerator < denominator < 2^52. Flooring keeps every
 * comparison with a value of up to 32 bits exact. */
static uint32_t as_fraction(uint64_t numerator, uint64_t denominator) {
    if (denominator <= UINT32_MAX)
        return (uint32_t)((numerator << SOURCE_BITS) / denominator);
    uint64_t fraction = 0;
    for (int byte = 0; byte < 4; byte++) {
        fraction = fraction << 8 | (numerator << 8) / denominator;
        numerator = (numerator << 8) % denominator;
    }
    return (uint32_t)fraction;
}

static uint32_t radical_inverse(uint32_t index, uint32_t base) {
    uint64_t reversed = 0, scale = 1;
    for (; index; index /= base) {
        reversed = reversed * base + index % base;
        scale *= base;
    }
    return as_fraction(reversed, scale);
}

/* Jenson and Riedel's two ways to pair every bit of one ramp with every bit of the others. */
static uint32_t paired_ramp(const number_source *source, uint32_t cycle) {
    uint32_t slow = cycle;
    for (uint32_t operand = 1; operand < source->dimension && slow; operand++)
        slow /= source->period;
    bool stalls = source->kind == SOURCE_ROTATION && source->dimension > 1;
    return as_fraction((stalls ? cycle - slow : slow) % source->period, source->period);
}

uint32_t sequence_next(sequence *s) {
    const number_source *source = s->source;
    uint32_t cycle = s->cycle++, state = s->state;
    switch (source->kind) {
    case SOURCE_SHARED:
        return unit_draw(&s->generator);
    case SOURCE_LFSR:
        s->state = lfsr_advance(source, s->feedback_mask, state);
        return state << (SOURCE_BITS - source->width);
    case SOURCE_SOBOL:
        s->state ^= s->directions[__builtin_ctz(~cycle)];
        return state;
    case SOURCE_HALTON:
    case SOURCE_VDC:
        return radical_inverse(cycle, source->base);
    case SOURCE_RAMP: {
        uint32_t period = source->period ? source->period : s->length;
        return as_fraction(cycle % period, period);
    }
    case SOURCE_CLOCK_DIVISION:
    case SOURCE_ROTATION:
        return paired_ramp(source, cycle);
    case SOURCE_TABLE:
        return source->numbers[cycle % source->period];
    case SOURCE_LAST_CYCLE:
        return (uint32_t)(s->cycle == s->length) << (SOURCE_BITS - 1);
    case SOURCE_RANDOM:
        break;
    }
    return 0;
}

void sequence_seek(sequence *s, uint32_t cycle) {
    uint32_t moved = cycle ^ s->cycle;
    for (uint32_t gray = moved ^ moved >> 1; s->source->kind == SOURCE_SOBOL && gray;
         gray &= gray - 1)
        s->state ^= s->directions[__builtin_ctz(gray)];
    s->cycle = cycle;
}

static double lfsr_period(const sequence *s) {
    enum { MOST_STEPPED = 1 << 16 };
    if (lfsr_has_full_period(s->source))
        return (double)low_bits(s->source->width) + s->source->zero;
    uint32_t state = s->state;
    for (uint32_t cycle = 1; cycle <= MOST_STEPPED; cycle++)
        if ((state = lfsr_advance(s->source, s->feedback_mask, state)) == s->state)
            return cycle;
    return INFINITY;
}

double sequence_period(const sequence *s) {
    const number_source *source = s->source;
    if (source->kind == SOURCE_LFSR)
        return lfsr_period(s);
    if (source->kind == SOURCE_CLOCK_DIVISION || source->kind == SOURCE_ROTATION)
        return pow(source->period, source->dimension);
    return source->period ? (double)source->period : INFINITY;
}
