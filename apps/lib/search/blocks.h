/* Evaluates many candidates in one run, each as a block of lanes. The lanes, and the order in which
 * errors are added, are those of an evaluation, so the scores are the same to the last digit. */
#ifndef APPS_SEARCH_BLOCKS_H
#define APPS_SEARCH_BLOCKS_H

#include "apps/lib/jobs/errors.h"
#include "apps/lib/jobs/job.h"

/* A sample is one point in one trial. */
typedef struct {
    const prepared_job *job;
    size_t n_samples, n_outputs, most_candidates;
    uint32_t *codes; /* By input, then point. */
    /* The rest describes the run at hand. */
    size_t n_blocks_each, n_early_lanes;
    stochsim_block *blocks;
    const char **sources;     /* By block. */
    uint64_t *counts;         /* By candidate, then output, then sample. */
    atomic_size_t *n_awaited; /* By candidate, then output: the samples that have no count yet. */
    error_sums *sums;         /* In the same order. */
} candidate_blocks;

/* Otherwise each candidate needs a job of its own. */
bool suits_blocks(const prepared_job *job);
/* The job has run once, so that its points have their exact values. */
stochsim_status blocks_start(candidate_blocks *b, const prepared_job *job, arena *memory,
                             stochsim_error *error);
/* Adds a summary's results to `rows` for each candidate and output. The candidates, of which there
 * are at most b->most_candidates, agree with the job's circuit in numbers_per_trial. */
stochsim_status blocks_evaluate(candidate_blocks *b, stochsim_engine *engine,
                                const stochsim_candidate *candidates, size_t n_candidates,
                                stochsim_table *rows, stochsim_error *error);

#endif
