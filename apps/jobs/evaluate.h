/* Runs a task over points, and turns the counts into rows.
 *
 * Point p of trial k is lane k * n_points + p, so that trials fill the lanes too. Where all lanes
 * share numbers that differ by trial, it is lane p of trial k instead. */
#ifndef APPS_EVALUATE_H
#define APPS_EVALUATE_H

#include "apps/jobs/experiment.h"
#include "apps/jobs/points.h"

typedef enum { ROWS_POINT, ROWS_TRIAL, ROWS_SUMMARY } row_kind;
extern const char *const ROW_KINDS[];

/* One output's errors, over the samples that have an exact value. */
typedef struct {
    uint64_t samples, scored;
    double sum_values, sum, sum_absolute, sum_squared, largest;
} error_sums;

typedef struct {
    task task;
    point_set *points;
    row_kind rows;
    bool pools_trials;  /* Point rows always do. */
    row_sink sink;      /* Its writer may be NULL. */
    error_sums *totals; /* NULL, or room for each output's pooled errors at the first length. */
} evaluation;

/* Adds the columns of these rows to a writer whose header is not yet written. */
void declare_eval_columns(const setup *s, const point_set *points, row_kind rows,
                          stochsim_table *w);
void check_trials_fit(const point_set *points, uint64_t end_trial);
void evaluate(const evaluation *e);

#endif
