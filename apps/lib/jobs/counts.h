/* Simulates some of an evaluation's samples. Sample k * n_points + p is point p in trial k.
 *
 * A sample is the lane of that number, so that trials fill the lanes too. Where all lanes share
 * numbers that differ by trial, it is lane p of trial k instead. In a signal, the points follow
 * each other in the one lane that a single point would have. */
#ifndef APPS_COUNTS_H
#define APPS_COUNTS_H

#include "apps/lib/jobs/running.h"

/* A series is one output at one length. */
typedef struct {
    running_job *run;
    size_t n_points, n_outputs, n_series;
    uint64_t most_samples;
    uint64_t first, n_samples;
    stochsim_block *blocks;
    uint64_t *counts; /* By series, then sample. */
} sample_chunk;

stochsim_status chunk_start(running_job *run, sample_chunk *chunk, stochsim_error *error);
/* Fills the counts from `first` on. A signal's chunk is whole trials. */
stochsim_status chunk_simulate(sample_chunk *chunk, stochsim_error *error);

static inline uint64_t *counts_of(const sample_chunk *chunk, size_t length_index, size_t output) {
    return chunk->counts + (length_index * chunk->n_outputs + output) * chunk->n_samples;
}

#endif
