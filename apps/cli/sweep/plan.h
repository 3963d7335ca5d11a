/* A sweep's combinations and columns. Every combination is checked first, so that a mistake ends
 * the sweep before any work. */
#ifndef APPS_SWEEP_PLAN_H
#define APPS_SWEEP_PLAN_H

#include "apps/cli/sweep/grid.h"
#include "apps/cli/sweep/resume.h"
#include "apps/cli/workload.h"

typedef struct {
    settings_grid grid;
    workload workload;
    stochsim_table layout; /* Its open row is the row at hand. */
    arena memory;
    name_set user_columns;
    VECTOR(uint32_t) combinations; /* Those that differ in effect. */
    setting_set applying;          /* The settings that affect some of them. */
    double total_work;             /* In lane-cycles. */
    const char *unscored_circuit;  /* One whose rows can hold no errors, or NULL. */
    uint64_t frames_digest;
} sweep_plan;

/* These die on failure. The first needs the grid and the workload. */
void plan_sweep(sweep_plan *plan);
void plan_free(sweep_plan *plan);
/* Makes it the workload's job, with all its trials and lengths, and describes its first key. */
void enter_combination(sweep_plan *plan, size_t index);
/* With --upsets, a row has the totals of a study of them, in place of the job's results. */
bool sweeps_upsets(const sweep_plan *plan);
/* The rows of one length, for one trial or for those that a row stands for. */
size_t rows_of_a_key(const sweep_plan *plan);
/* The columns that may sum a row up, ending in NULL. */
const char *const *headlines_of(const sweep_plan *plan);
double work_in_a_trial(const sweep_plan *plan);
/* The trials that one row stands for. */
uint32_t trials_in_a_row(const sweep_plan *plan);

typedef struct {
    stochsim_cost lane;
    stochsim_shared_cost shared; /* Only with --lanes, so that older files keep their columns. */
} row_cost;

/* Sets the sweep's own columns. `cost` is NULL without --cost. */
void describe_origin(sweep_plan *plan, const row_cost *cost);
void describe_warnings(sweep_plan *plan, const char *warnings);
/* Every value that a stored row's identifying columns may hold. */
void list_planned_values(sweep_plan *plan, resume_plan *stored);

#endif
