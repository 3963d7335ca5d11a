/* The columns that --cost adds to a sweep's rows. */
#ifndef APPS_SWEEP_COSTS_H
#define APPS_SWEEP_COSTS_H

#include "apps/cli/workload.h"

typedef struct {
    stochsim_cost lane;
    stochsim_shared_cost shared; /* It is estimated and shown only with --lanes. */
} row_cost;

/* Estimates the cost of the workload's job at this length, or dies. */
row_cost estimate_row_cost(const workload *w, uint32_t length);
void describe_row_cost(const workload *w, const row_cost *cost, stochsim_table *row);

#endif
