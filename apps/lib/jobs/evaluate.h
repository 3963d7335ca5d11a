/* Runs an experiment over points, and turns the counts into rows. */
#ifndef APPS_EVALUATE_H
#define APPS_EVALUATE_H

#include "apps/lib/jobs/errors.h"
#include "apps/lib/jobs/running.h"

stochsim_status prepare_evaluation(const prepared_job *job, stochsim_error *error);
void declare_evaluation_results(const prepared_job *job, stochsim_table *row);
/* Sets the results of a summary row. */
void describe_error_sums(const stochsim_points *points, const char *output, const error_sums *sums,
                         stochsim_table *row);
stochsim_status run_evaluation(running_job *run, stochsim_error *error);

#endif
