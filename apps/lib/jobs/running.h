/* A prepared job while it runs: what evaluations and the jobs on frames have in common. */
#ifndef APPS_RUNNING_H
#define APPS_RUNNING_H

#include "apps/lib/jobs/prepared.h"
#include "apps/lib/jobs/result.h"

typedef struct {
    const prepared_job *job;
    const stochsim_experiment *experiment;
    stochsim_engine *engine;
    stochsim_result *result;
    arena memory;
    size_t *n_sites;        /* By length. */
    progress_part progress; /* Of the work that the engine has. */
} running_job;

/* For stochsim_work. Its context must start with a pointer to the running job. */
bool report_work_progress(void *context, double share);
/* At the experiment's lengths. */
stochsim_status run_blocks(running_job *run, stochsim_work work, stochsim_error *error);
/* Sets the columns from `sites` to `seconds`, for one of the lengths. */
void describe_outcome(const running_job *run, size_t length_index, double seconds,
                      stochsim_table *row);

#endif
