/* Simulates alike lanes once.
 *
 * If a lane has no random numbers or faults of its own, its counts depend only on its input codes
 * and on the numbers that it shares with other lanes. So each distinct input is simulated once, and
 * the other lanes are given its counts. An engine keeps those counts from run to run, for as long
 * as the shared numbers stay the same. */
#ifndef SIM_ALIKE_H
#define SIM_ALIKE_H

#include "sim/engines/plan.h"

/* It gives the counts that engine_run would, and calls `read` once for each input of a lane. No
 * block may have sources or upsets of its own in `numbers`. `pixels` may be NULL. */
stochsim_status run_alike_lanes_once(stochsim_engine *engine, const plan *p,
                                     const run_numbers *numbers, const stochsim_work *work,
                                     const pixel_source *pixels, stochsim_error *error);

#endif
