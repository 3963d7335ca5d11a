/* The tables of alike lanes that an engine keeps from run to run. */
#ifndef SIM_ALIKE_STORE_H
#define SIM_ALIKE_STORE_H

#include "sim/engines/alike_choice.h"
#include "sim/engines/forecast.h"
#include "sim/engines/team.h"

/* Set the first three members, and leave the others zero. */
typedef struct {
    thread_team *team;
    work_forecast *forecast;
    stochsim_engine_report *report;

    alike_table *tables;  /* The one that was used last comes first. */
    uint32_t *lane_slots; /* It has the slot of each lane of the round at hand. */
    size_t n_lane_slots;
    /* The lanes of this plan were mostly distinct, so its next few runs are not searched. */
    uint64_t varied_plan;
    unsigned n_runs_to_skip;
} alike_lanes;

void alike_lanes_free(alike_lanes *alike);

/* Frees the tables that come after the first `n_kept`. */
void keep_newest_tables(alike_lanes *alike, size_t n_kept);
/* Takes a table out of the engine's list. Returns NULL if it is not there. */
alike_table *unlink_table(alike_lanes *alike, uint64_t identity);
/* Returns how many of the newest tables leave room for one more of this shape. */
size_t count_tables_beside(const alike_lanes *alike, table_shape shape);

#endif
