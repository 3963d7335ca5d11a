/* The engines `single` and `openmp`: tiles, shared among threads. */
#ifndef SIM_CPU_H
#define SIM_CPU_H

#include "sim/engines/delivery.h"
#include "sim/engines/team.h"
#include "sim/engines/tile.h"

/* Asked now and then, on the caller's thread, whether another engine can take over. No tile is
 * begun after that, and those under way are dropped if no counts have been handed over yet. */
typedef struct {
    bool (*has_come)(void *context, double share_done); /* May be NULL. */
    void *context;
    bool is_on_its_way;
} shift_relief;

typedef struct {
    const vector_path *path;
    thread_team *team;
    shift_relief relief;
    bool may_go_scalar; /* Where the path's tiles would be nearly empty. */
    unsigned n_threads; /* Set to those that took part. */
} cpu_shift;

/* Goes on from `delivered`, or from a little before, and sets it to where the shift ended. */
stochsim_status cpu_run(cpu_shift *shift, const engine_pass *pass, delivery *delivered,
                        stochsim_error *error);
/* On the caller's thread, for the library's own small checks. */
stochsim_status cpu_run_alone(const engine_pass *pass, stochsim_error *error);

#endif
