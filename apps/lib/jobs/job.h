/* What studies and front ends need from segment, filter and eval alike. */
#ifndef APPS_JOB_H
#define APPS_JOB_H

#include "apps/lib/jobs/columns.h"

/* Checks that the circuit, the options and the inputs suit each other. */
stochsim_status job_prepare(prepared_job *job, stochsim_error *error);
stochsim_status job_run(const prepared_job *job, stochsim_engine *engine, stochsim_result **result,
                        stochsim_error *error);

/* In one trial. For frames it is an estimate from the first one's size, or 0 if their number is not
 * known.
 */
stochsim_status job_count_lanes(const prepared_job *job, double *n_lanes, stochsim_error *error);
/* For one trial and length, with frames pooled. */
size_t job_count_rows(const prepared_job *job);
/* Adds the columns of those rows' results. */
void job_declare_results(const prepared_job *job, stochsim_table *row);
/* The columns that may sum a row up, ending in NULL. The first is its error. */
const char *const *job_headlines(job_kind kind);

#endif
