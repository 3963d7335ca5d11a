/* A sweep's combinations and columns. Every combination is checked first, so that a mistake ends
 * the sweep before any work. */
#ifndef APPS_SWEEP_PLAN_H
#define APPS_SWEEP_PLAN_H

#include "apps/cli/sweep/costs.h"
#include "apps/cli/sweep/grid.h"
#include "apps/cli/sweep/layout.h"

enum { SWEEP_FORMAT = 1 };

typedef struct {
    settings_grid grid;
    workload workload;
    sweep_layout layout;
    arena memory;
    LIST(uint32_t) combinations;  /* These are the grid's combinations that differ in effect. */
    double total_work;            /* In lane-cycles. */
    const char *unscored_circuit; /* One whose rows can hold no errors, or NULL. */
    uint64_t frames_digest;
} sweep_plan;

/* These die on failure. The first needs the grid and the workload. */
void plan_sweep(sweep_plan *plan);
void plan_free(sweep_plan *plan);
/* Makes it the workload's job, with all its trials and lengths, and describes its first key. */
void enter_combination(sweep_plan *plan, size_t index);
/* With --upsets, a row has the totals of a study of them, in place of the job's results. */
bool sweeps_upsets(const sweep_plan *plan);
/* Returns the number of rows at one length, for one trial or for those that a row stands for. */
size_t rows_in_a_run(const sweep_plan *plan);
/* The columns that may sum a row up, ending in NULL. */
const char *const *headlines_of(const sweep_plan *plan);
double work_in_a_trial(const sweep_plan *plan);
/* The trials that one row stands for. */
uint32_t trials_in_a_row(const sweep_plan *plan);

/* Sets the sweep's own columns. `cost` is NULL without --cost. */
void describe_origin(sweep_plan *plan, const row_cost *cost);

#endif
