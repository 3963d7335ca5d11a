/* The engines `single` and `openmp`: tiles, shared among threads. */
#ifndef SIM_CPU_H
#define SIM_CPU_H

#include "sim/engines/team.h"
#include "sim/engines/tile.h"

/* Sets *n_threads to those that took part. */
stochsim_status cpu_run(const vector_path *path, thread_team *team, const engine_pass *pass,
                        unsigned *n_threads, stochsim_error *error);
/* On the caller's thread, for the library's own small checks. */
stochsim_status cpu_run_alone(const engine_pass *pass, stochsim_error *error);

#endif
