/* The top bits of the numbers that a run will use, and how far they are from ideal ones.
 *
 * A short run is sampled whole, and a long one at cycles spread over it. An LFSR is alike all along
 * its period, so its sample is its first numbers. */
#ifndef SIM_REVIEW_SAMPLE_H
#define SIM_REVIEW_SAMPLE_H

#include "sim/sources/sequence.h"

typedef struct {
    const sequence *starts; /* By source. */
    uint32_t length;
    size_t n_numbers; /* Of each source. In a very short run they go on past its end, */
    size_t n_in_run;  /* and only so many are the run's own. */
    uint8_t **levels; /* By source; NULL for one that is ideal, unused or past the budget. */
    uint8_t *lagged;
} number_sample;

/* Check memory->failed afterwards. */
number_sample sample_numbers(const sequence *starts, size_t n_sources, uint32_t length,
                             arena *memory);
/* The levels `lag` cycles later, valid until the next call. */
const uint8_t *sample_lagged(const number_sample *sample, size_t source, uint32_t lag);

/* Whether some stream from this source, or some product of streams from two, would be off by more
 * than chance explains and by enough to matter. */
bool is_far_from_uniform(const number_sample *sample, size_t source);
bool are_correlated(const uint8_t *a, const uint8_t *b, size_t n_numbers);

#endif
