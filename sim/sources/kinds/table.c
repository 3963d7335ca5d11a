/* The user's own numbers. */
#include "sim/sources/kind.h"

static uint32_t next_listed(sequence *s) {
    return s->source->numbers[s->cycle % s->source->n_numbers];
}

static double period_of(const sequence *start, const char **why) {
    (void)why;
    return start->source->n_numbers;
}

const source_kind TABLE_SOURCE = {{"table", "your own numbers, repeated: bits"},
                                  {{"bits", 1, .max = SOURCE_BITS}},
                                  .takes_numbers = true,
                                  .next = next_listed,
                                  .period = period_of};
