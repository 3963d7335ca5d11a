/* A command's circuit and inputs, as a job of the library. These die on failure. */
#ifndef APPS_WORKLOAD_H
#define APPS_WORKLOAD_H

#include "apps/cli/base/output.h"
#include "apps/cli/given_frames.h"
#include "apps/lib/jobs/job.h"

typedef struct {
    const arguments *args;
    run_choices choices;
    given_frames *frames; /* NULL for eval. */
    uint64_t points_key, points_digest;
    /* For the choices at hand. It shows its notes, warnings and progress, and makes nothing. */
    stochsim_experiment *experiment;
    prepared_job job;
    uint64_t circuit_digest; /* It covers the stages of --clean too. */
    bool is_for_upsets;
} workload;

/* A study reads its inputs more than once. */
workload workload_open(const arguments *args, job_kind kind, bool is_study);
/* Dies if the flags ask for scores or masks, which a study of upsets does not give. */
void check_flags_of_upsets(const arguments *args);
void workload_close(workload *w);
/* With no lengths, the one that is chosen counts. */
void workload_apply(workload *w, named_list settings, const uint32_t *lengths, size_t n_lengths);
/* Applies and checks the command line's own choices. */
void workload_apply_flags(workload *w);
/* The job's rows go there, unless that is NULL. */
void workload_write_rows(const workload *w, output *csv);

/* Free the result. Its pictures have been saved, even if the job then failed. */
stochsim_result *workload_run(const workload *w, stochsim_engine *engine);
/* In one trial. */
double workload_lanes(const workload *w);

#endif
