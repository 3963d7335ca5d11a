/* Injects single faults, and reports what they do at each site. */
#ifndef APPS_UPSETS_H
#define APPS_UPSETS_H

#include "apps/lib/jobs/prepared.h"

/* The job need not be prepared yet. */
stochsim_status study_upsets(prepared_job job, stochsim_engine *engine, stochsim_result **result,
                             stochsim_error *error);
/* For a prepared job: refuses the settings that no study takes, and estimates the lane-cycles of
 * one trial at all its lengths. */
stochsim_status foresee_upsets(const prepared_job *job, double *lane_cycles, stochsim_error *error);

/* As describe_settings, with those that only upsets have. */
void describe_upset_settings(const prepared_job *job, stochsim_table *row);
/* Adds the columns of the results in the row of totals. */
void declare_upset_totals(const prepared_job *job, stochsim_table *row);

#endif
