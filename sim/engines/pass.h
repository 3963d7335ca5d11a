/* One call of an engine: some lanes, through some cycles of a plan. */
#ifndef SIM_PASS_H
#define SIM_PASS_H

#include "sim/engines/pixels.h"
#include "sim/faults/insert.h"
#include "sim/schedule/schedule.h"
#include "sim/sources/sequence.h"

/* What a simulation keeps on the host between passes. Its lanes are one block. An engine never
 * changes what it is given, so a pass that fails can be run again, on another engine too. */
typedef struct {
    size_t n_units;
    const uint32_t *before; /* The lanes' state, in the engine's own order; NULL at cycle 0. */
    uint32_t *after;
    const sequence *sequences;
    /* By stream: a row of n_units words for each cycle of the pass. */
    const uint32_t *const *fed;
    uint32_t *const *watched;
} carried_state;

typedef struct {
    const faulted_circuit *faulted;
    const schedule *program;
    uint64_t plan_identity; /* Equal for passes with the same schedule. */
    run_numbers numbers;
    const stochsim_work *work;    /* Its lengths count from the start of the pass. */
    const carried_state *carried; /* NULL for a run from reset whose state is not kept. */
    const pixel_source *pixels;   /* NULL, or what the work's `read` takes its codes from. */
} engine_pass;

static inline uint32_t pass_cycles(const engine_pass *pass) {
    return pass->work->lengths[pass->work->n_lengths - 1];
}

static inline uint64_t pass_lanes(const engine_pass *pass) {
    uint64_t n_lanes = 0;
    for (size_t b = 0; b < pass->work->n_blocks; b++)
        n_lanes += pass->work->blocks[b].n_lanes;
    return n_lanes;
}

static inline bool pass_resumes(const engine_pass *pass) {
    return pass->carried && pass->carried->before;
}

static inline const sequence *pass_sequences(const engine_pass *pass) {
    return pass->carried ? pass->carried->sequences : NULL;
}

#endif
