/* Jenson and Riedel's two ways to pair every bit of one ramp with every bit of the others. */
#include "sim/sources/gates.h"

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

/* 1 in the cycles after which slow_cycle moves on. */
static wire slow_tick(const sequence *start, netlist *net) {
    wire tick = WIRE_1;
    for (uint32_t operand = 1; operand < start->source->options[OPERAND]; operand++)
        count_digit(net, &tick, start->source->options[PERIOD]);
    return tick;
}

static void count_while(const sequence *start, source_gates *g, wire enable) {
    bus index = count_digit(g->net, &enable, start->source->options[PERIOD]);
    add_fraction(g, &index, start->source->options[PERIOD], start->source->n_bits_used);
}

static void make_divided(const sequence *start, source_gates *g) {
    count_while(start, g, slow_tick(start, g->net));
}

static void make_rotated(const sequence *start, source_gates *g) {
    count_while(start, g,
                start->source->options[OPERAND] > 1 ? netlist_not(g->net, slow_tick(start, g->net))
                                                    : WIRE_1);
}

#define PAIRED                                                    \
    {[PERIOD] = {"period", 1, STOCHSIM_MAX_LENGTH, .usual = 256}, \
     [OPERAND] = {"operand", 1, 32, .is_for_first_only = true}},  \
        .settle = settle, .period = period_of, .has_index = true

const source_kind CLOCK_DIVISION_SOURCE = {
    {"clockdiv", "ramps, each slower than the last: period, operand"},
    PAIRED,
    .next = next_divided,
    .make_gates = make_divided};

const source_kind ROTATION_SOURCE = {
    {"rotation", "ramps that stall once a period: period, operand"},
    PAIRED,
    .next = next_rotated,
    .make_gates = make_rotated};
