/* Simulates alike lanes once.
 *
 * If a lane has no random numbers or faults of its own, its counts depend only on its input codes
 * and on the numbers that it shares with other lanes. So each distinct input is simulated once, and
 * the other lanes are given its counts. An engine keeps those counts from run to run, for as long
 * as the shared numbers stay the same. */
#ifndef SIM_ALIKE_H
#define SIM_ALIKE_H

#include "sim/engines/forecast.h"
#include "sim/engines/plan.h"
#include "sim/engines/team.h"

/* An engine's part in this. Set the first three members, and leave the others zero. */
typedef struct {
    thread_team *team;
    work_forecast *forecast;
    stochsim_engine_report *report;

    struct alike_table *tables; /* The one that was used last comes first. */
    uint32_t *lane_slots;       /* It has the slot of each lane of the round at hand. */
    size_t n_lane_slots;
    /* The lanes of this plan were mostly distinct, so its next few runs are not searched. */
    uint64_t varied_plan;
    unsigned n_runs_to_skip;
} alike_lanes;

void alike_lanes_free(alike_lanes *alike);

/* It gives the counts that engine_run would, and calls `read` once for each input of a lane. No
 * block may have sources or upsets of its own in `numbers`. `pixels` may be NULL. */
stochsim_status run_alike_lanes_once(stochsim_engine *engine, const plan *p,
                                     const run_numbers *numbers, const stochsim_work *work,
                                     const pixel_source *pixels, stochsim_error *error);

#endif
