/* A simulation's lanes are one block, which starts on a whole unit, so a few lanes before the
 * caller's may run too. */
#ifndef SIM_SIMULATION_H
#define SIM_SIMULATION_H

#include "sim/engines/engine.h"

/* A row of the block's units for each cycle. */
typedef struct {
    uint32_t *words;
    uint32_t n_cycles, n_used;
} stream_rows;

struct stochsim_simulation {
    stochsim_engine *engine;
    const stochsim_circuit *circuit;
    stochsim_options *options;
    arena memory;
    stochsim_block block;
    size_t n_lanes;
    unsigned n_early;
    bool trials_are_lanes;
    uint32_t total_length, sample_length, n_cycles_done;
    stochsim_progress_visitor *progress;
    void *context;

    uint32_t *codes; /* By input, then lane. */
    const sequence
        *given_starts; /* NULL, or those of the circuit's sources, in place of its own. */
    stream_taps taps;
    LIST(stream_rows) fed, watched; /* For each of the taps. */

    /* From the first advance on. An advance writes the second of each pair, and then swaps them. */
    plan *plan;
    run_numbers numbers;
    sequence *sequences;
    uint32_t *states[2];
    uint64_t *counts[2]; /* By output, then lane. */
};

static inline size_t simulation_units(const stochsim_simulation *s) {
    return (size_t)divide_up(s->block.n_lanes, STOCHSIM_UNIT_LANES);
}

/* Moves a watched stream's lanes down to the caller's, and clears the others. */
void align_watched(const stochsim_simulation *s, stream_rows *rows);

#endif
