/* Measures of bit streams. */
#ifndef STOCHSIM_STREAMS_H
#define STOCHSIM_STREAMS_H

#include "base.h"

STOCHSIM_BEGIN

/* Measures of two streams of `length` bits, from their ones and the cycles where both are 1. */
double stochsim_scc(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both);
double stochsim_zce(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both);
double stochsim_pearson(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both);

STOCHSIM_END
#endif
