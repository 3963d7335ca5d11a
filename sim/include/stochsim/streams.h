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

/* These give a result for each lane. An array of results may be NULL. */
stochsim_status stochsim_correlate(const stochsim_streams *a, const stochsim_streams *b,
                                   double *scc, double *zce, stochsim_error *error);
/* errors[cycle * n_lanes + lane] is the value of the bits up to that cycle, less exact[lane]. */
stochsim_status stochsim_progressive_error(const stochsim_streams *streams, bool bipolar,
                                           const double *exact, double *errors,
                                           stochsim_error *error);
/* Stability is the share of the cycles that follow the last one whose progressive error exceeds the
 * threshold. Normalised, it is divided by that of the best stream of this value and length; it is
 * NaN where that is 0. Both are NaN where `exact` is. */
stochsim_status stochsim_stability(const stochsim_streams *streams, bool bipolar,
                                   const double *exact, double threshold, double *stability,
                                   double *normalised, stochsim_error *error);

STOCHSIM_END
#endif
