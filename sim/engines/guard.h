/* Stands between an engine and the caller's work. It stops a run at an input code that is out of
 * range, and lets a second engine finish a run without handing any count over twice. */
#ifndef SIM_GUARD_H
#define SIM_GUARD_H

#include "sim/engines/delivery.h"
#include "sim/engines/pixels.h"

#include <stdatomic.h>

typedef struct {
    const stochsim_circuit *circuit;
    const stochsim_work *work;
    const pixel_source *pixels; /* If not NULL, they are read in place of the work. */
    delivery skipped;
    atomic_bool has_bad_code;
    stochsim_error bad_code;
} work_guard;

/* The work to give an engine. A bad code cancels it, and no count is handed over after that. */
stochsim_work guarded_work(work_guard *guard);

/* Checks its blocks and lengths, and sets *has_lanes if it has any. */
stochsim_status check_work(const stochsim_work *work, bool *has_lanes, stochsim_error *error);

#endif
