/* Bit streams, and their measures. */
#ifndef STOCHSIM_STREAMS_H
#define STOCHSIM_STREAMS_H

#include "base.h"

STOCHSIM_BEGIN

/* Measures of two streams of `length` bits, from their ones and the cycles where both are 1. */
double stochsim_scc(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both);
double stochsim_zce(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both);
double stochsim_pearson(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both);

/* The streams of many lanes. A lane's bit in a cycle is bit lane % 32 of
 * words[cycle * row_words + lane / 32]. */
typedef struct {
    const uint32_t *words;
    size_t n_lanes;
    uint32_t n_cycles;
    size_t row_words;
} stochsim_streams;

STOCHSIM_END
#endif
