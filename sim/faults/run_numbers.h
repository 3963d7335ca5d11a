/* What differs between runs of one plan. */
#ifndef SIM_RUN_NUMBERS_H
#define SIM_RUN_NUMBERS_H

#include "sim/faults/rate.h"
#include "sim/settings/settings.h"

typedef struct {
    uint64_t seed;
    uint32_t length; /* For the sources that depend on it. */
    uint32_t rates[N_RATES][RATE_WORDS];
    const source_set *own_sources; /* NULL, or for each block, sources in place of the plan's. */
    const source_upset *upsets;    /* NULL, or one for each block. */
    bool trials_are_lanes; /* A block's trial then chooses only the faults that its lanes share. */
} run_numbers;

stochsim_status run_numbers_from(const settings *values, const rate_multiples *multiples,
                                 uint32_t length, run_numbers *numbers, stochsim_error *error);

static inline uint32_t trial_of_lanes(const run_numbers *numbers, stochsim_block block) {
    return numbers->trials_are_lanes ? 0 : block.trial;
}

static inline sequence_origin origin_of_block(const run_numbers *numbers,
                                              const stochsim_block *blocks, size_t index) {
    return (sequence_origin){{numbers->seed, blocks[index].trial, blocks[index].frame},
                             numbers->length,
                             numbers->rates[0],
                             numbers->upsets ? numbers->upsets[index] : (source_upset){0},
                             numbers->own_sources ? numbers->own_sources[index] : (source_set){0}};
}

#endif
