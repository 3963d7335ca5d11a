/* The engines `single` and `openmp`: tiles, shared among threads. */
#ifndef SIM_CPU_H
#define SIM_CPU_H

#include "sim/engines/cpu/tile.h"
#include "sim/engines/delivery.h"
#include "sim/engines/team.h"

/* Lets another engine take over a pass. The caller's thread calls `is_due` now and then. Once that
 * returns true, no tile is begun, and those under way are dropped if none has delivered counts. */
typedef struct {
    bool (*is_due)(void *context, double share_done); /* May be NULL. */
    void *context;
    bool is_device_starting;
} handover_check;

typedef struct {
    const vector_path *path;
    thread_team *team;
    handover_check handover;
    bool may_go_scalar; /* It may use scalars where the path's tiles would be nearly empty. */
    unsigned n_threads; /* cpu_run sets this to the threads that took part. */
} cpu_runner;

/* Goes on from `delivered`, or from a little before, and sets it to where the CPU stopped. */
stochsim_status cpu_run(cpu_runner *runner, const engine_pass *pass, delivery *delivered,
                        stochsim_error *error);
/* On the caller's thread, for the library's own small checks. */
stochsim_status cpu_run_alone(const engine_pass *pass, stochsim_error *error);

#endif
