/* The results of a search's candidates, and the one score by which they are ranked. Only the cells
 * of results are kept for each, since the rest of a row is the same for all. */
#ifndef APPS_SEARCH_SCORES_H
#define APPS_SEARCH_SCORES_H

#include "apps/lib/jobs/job.h"

/* Start from {0}. */
typedef struct {
    arena memory;
    const stochsim_table *first_rows; /* The job's summary rows for the first candidate. */
    const char *metric;               /* The column that gives the score. */
    enum { LEAST_IS_BEST, MOST_IS_BEST, NEAREST_ZERO_IS_BEST } goal;
    LIST(size_t) columns;      /* Those of the first rows that are kept. */
    LIST(stochsim_cell) cells; /* By candidate, then row, then kept column. */
    LIST(double) scores;       /* By candidate. */
} candidate_scores;

/* The rows must outlive the scores. They are not added yet. */
stochsim_status scores_start(candidate_scores *scores, const prepared_job *job,
                             const stochsim_table *first_rows, stochsim_error *error);
/* The mean of the metric over a candidate's rows, which start at `first_row`. */
double score_of_rows(const candidate_scores *scores, const stochsim_table *rows, size_t first_row);
/* Adds the next candidate. A column that `rows` lacks is as in the first candidate's. */
stochsim_status scores_add(candidate_scores *scores, const stochsim_table *rows, size_t first_row,
                           stochsim_error *error);
/* Lower is better, and a missing score is the worst. */
double loss_of(const candidate_scores *scores, size_t candidate);
/* Sets the job's columns to one of a candidate's rows. Its source is the first candidate's. */
void describe_results(const candidate_scores *scores, size_t candidate, size_t row_index,
                      stochsim_table *row);

#endif
