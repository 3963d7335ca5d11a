/* Some frames, in all their trials. They are one run of the engine, unless the circuit keeps
 * values: then each frame needs the one before, and each length has a chain of its own. */
#ifndef APPS_FRAME_BATCH_H
#define APPS_FRAME_BATCH_H

#include "apps/lib/jobs/histogram.h"
#include "apps/lib/jobs/packed_masks.h"
#include "apps/lib/jobs/running.h"

/* One frame in one trial at one length. */
typedef struct {
    tally tally;
    image picture;
    open_histogram histogram; /* Only masks have one. */
} frame_outcome;

/* Start from the first seven members. */
typedef struct {
    const running_job *run;
    const reading *readings;           /* By length. */
    const count_ranking *rankings;     /* By length. */
    const stochsim_experiment *stages; /* The circuit, and then those that clean its masks. */
    frame_chain *chain;
    size_t first, n_frames;

    arena memory;
    stochsim_block *blocks;
    stochsim_known_picture *pictures;
    frame_outcome *outcomes; /* By frame, then trial, then length. */
    packed_mask *masks;      /* By length, then block; NULL if no stage cleans them. */
    progress_part progress;
    /* If it has codes, it has the exact model's, and the batch adds the circuit's at its end. */
    chain_snapshot snapshot;

    /* While it runs, on the job's thread or on another. */
    pool_task simulating;
    pthread_t job_thread;
    _Atomic double share_done;
    atomic_bool is_unwanted;

    /* Afterwards. */
    stochsim_status status;
    stochsim_error failure;
    double seconds;
    const char *engine_name;
} frame_batch;

/* Its frames are at hand, with those that they look back on. */
stochsim_status batch_lay_out(frame_batch *b, stochsim_error *error);
/* A task, whose context is the batch. */
void batch_simulate(void *context);
/* Reports its progress until the task is done. */
void batch_await(frame_batch *b, thread_pool *pool);
void batch_free(frame_batch *b);

#endif
