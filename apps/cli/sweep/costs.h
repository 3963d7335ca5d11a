/* The columns that --cost and --liberty add to a sweep's rows. */
#ifndef APPS_SWEEP_COSTS_H
#define APPS_SWEEP_COSTS_H

#include "apps/cli/workload.h"

typedef struct {
    stochsim_cost lane;
    stochsim_shared_cost shared; /* It is estimated and shown only with --lanes. */
    stochsim_mapped_cost mapped;
} row_cost;

static inline bool has_cost_columns(const arguments *args) {
    return flag(args, "cost") || flag(args, "liberty");
}

/* Maps the workload's job at this length, if its choices name a library, or dies. */
void map_row_cost(const workload *w, stochsim_engine *engine, uint32_t length, row_cost *cost);
/* Estimates the cost of the workload's job at this length, or dies. */
row_cost estimate_row_cost(const workload *w, uint32_t length);
void describe_row_cost(const workload *w, const row_cost *cost, stochsim_table *row);

#endif
