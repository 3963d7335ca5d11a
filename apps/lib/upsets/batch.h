/* Some consecutive experiments, run with their upsets and without. */
#ifndef APPS_UPSET_BATCH_H
#define APPS_UPSET_BATCH_H

#include "apps/lib/jobs/score.h"
#include "apps/lib/upsets/outcomes.h"
#include "apps/lib/upsets/subjects.h"

/* A trial has n_possible experiments, ordered by point, site and cycle, and makes n_made. */
typedef struct {
    uint64_t n_sites, n_cycles, n_possible, n_made;
} upset_space;

/* The caller sets the first four members, and upset_batch_start the rest. */
typedef struct {
    const prepared_job *job;
    stochsim_engine *engine;
    subjects *subjects;
    upset_space space;

    size_t most_lanes;
    stochsim_block block;
    stochsim_upset *upsets;
    uint32_t *codes;        /* By point, then input. */
    uint32_t *point_places; /* For each lane, where its point's codes start. */
    uint64_t *counts;       /* By the outputs of stochsim_compare_upsets, then by lane. */
    reading *readings;      /* By output. */
    bool has_masks;
    progress_part progress;
} upset_batch;

stochsim_status upset_batch_start(upset_batch *b, arena *memory, stochsim_error *error);
/* Runs the next of a trial's experiments, from `first` on. b->block then says how many. */
stochsim_status upset_batch_run(upset_batch *b, const stochsim_options *options, uint32_t trial,
                                uint64_t first, progress_part progress, stochsim_error *error);
upset_outcome outcome_of_lane(const upset_batch *b, size_t lane);

#endif
