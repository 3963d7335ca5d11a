/* The user's own numbers. */
#include "sim/sources/gates.h"

static uint32_t next_listed(sequence *s) {
    return s->source->numbers[s->cycle % s->source->n_numbers];
}

static double period_of(const sequence *start, const char **why) {
    (void)why;
    return start->source->n_numbers;
}

/* A counter and a read-only memory. */
static void make_gates(const sequence *start, source_gates *g) {
    const number_source *source = start->source;
    uint32_t n_read = MIN(source->n_numbers, start->length);
    bus index = count_digit(g->net, &(wire){WIRE_1}, n_read);
    bus whole = bus_lookup(g->net, &index, source->numbers, n_read, SOURCE_BITS);
    for (g->number.n_bits = 0; g->number.n_bits < source->n_bits_used; g->number.n_bits++)
        g->number.bits[g->number.n_bits] =
            whole.bits[SOURCE_BITS - source->n_bits_used + g->number.n_bits];
}

const source_kind TABLE_SOURCE = {{"table", "your own numbers, repeated: bits"},
                                  {{"bits", 1, .max = SOURCE_BITS}},
                                  .takes_numbers = true,
                                  .next = next_listed,
                                  .period = period_of,
                                  .make_gates = make_gates};
