/* Stands between an engine and the caller's work. It stops a run at an input code that is out of
 * range, and lets a second engine finish a run without handing any count over twice. */
#ifndef SIM_GUARD_H
#define SIM_GUARD_H

#include "sim/circuit.h"

#include <stdatomic.h>

/* Lanes are ordered by block, and then within it. */
typedef struct {
    size_t block;
    uint64_t lane;
} lane_place;

/* The counts that have been handed over: all before `start`, and from there to `end`, those of the
 * first n_lengths lengths. */
typedef struct {
    lane_place start, end;
    size_t n_lengths;
} delivery;

typedef struct {
    const stochsim_circuit *circuit;
    const stochsim_work *work;
    delivery skipped;
    atomic_bool has_bad_code;
    stochsim_error bad_code;
} work_guard;

/* The work to give an engine. A bad code cancels it, and no count is handed over after that. */
stochsim_work guarded_work(work_guard *guard);

#endif
