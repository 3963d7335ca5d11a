/* Reads stochsim_streams a unit at a time. */
#ifndef SCE_METRICS_STREAMS_H
#define SCE_METRICS_STREAMS_H

#include "sim/support/support.h"

enum { LANES = STOCHSIM_UNIT_LANES };

static inline stochsim_status check_streams(const stochsim_streams *streams,
                                            stochsim_error *error) {
    if (streams->n_cycles < 1 || streams->n_cycles > STOCHSIM_MAX_LENGTH)
        return INVALID(error, "a stream must have 1 to %u bits, not %u", STOCHSIM_MAX_LENGTH,
                       streams->n_cycles);
    if (streams->row_words < divide_up(streams->n_lanes, LANES))
        return INVALID(error, "rows of %zu words cannot hold %zu lanes", streams->row_words,
                       streams->n_lanes);
    return STOCHSIM_OK;
}

static inline uint32_t word_at(const stochsim_streams *streams, size_t cycle, size_t first_lane) {
    return streams->words[cycle * streams->row_words + first_lane / LANES];
}

static inline void add_bits(uint32_t ones[LANES], uint32_t word) {
    for (unsigned lane = 0; lane < LANES; lane++)
        ones[lane] += (word & 1U << lane) != 0;
}

#endif
