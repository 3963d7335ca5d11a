/* Jenson and Riedel's two ways to pair every bit of one ramp with every bit of the others. */
#include "sim/sources/kind.h"

#include <math.h>

enum { PERIOD, OPERAND };

static stochsim_status settle(const source_kind *kind, number_source *sources, size_t n_sources,
                              stochsim_error *error) {
    return hand_out_distinct(kind, OPERAND, NULL, sources, n_sources, error);
}

/* The cycle divided by period^(operand - 1). */
static uint32_t slow_cycle(const sequence *s) {
    uint32_t slow = s->cycle;
    for (uint32_t operand = 1; operand < s->source->options[OPERAND] && slow; operand++)
        slow /= s->source->options[PERIOD];
    return slow;
}

static uint32_t next_divided(sequence *s) {
    uint32_t period = s->source->options[PERIOD];
    return as_fraction(slow_cycle(s) % period, period);
}

static uint32_t next_rotated(sequence *s) {
    uint32_t period = s->source->options[PERIOD];
    uint32_t n_stalls = s->source->options[OPERAND] > 1 ? slow_cycle(s) : 0;
    return as_fraction((s->cycle - n_stalls) % period, period);
}

static double period_of(const sequence *start, const char **why) {
    (void)why;
    return pow(start->source->options[PERIOD], start->source->options[OPERAND]);
}

#define PAIRED                                                    \
    {[PERIOD] = {"period", 1, STOCHSIM_MAX_LENGTH, .usual = 256}, \
     [OPERAND] = {"operand", 1, 32, .is_for_first_only = true}},  \
        .settle = settle, .period = period_of, .has_index = true

const source_kind CLOCK_DIVISION_SOURCE = {
    {"clockdiv", "ramps, each slower than the last: period, operand"},
    PAIRED,
    .next = next_divided};

const source_kind ROTATION_SOURCE = {
    {"rotation", "ramps that stall once a period: period, operand"}, PAIRED, .next = next_rotated};
