/* Some frames, in all their trials, as one run of the engine. */
#ifndef APPS_FRAME_BATCH_H
#define APPS_FRAME_BATCH_H

#include "apps/lib/jobs/running.h"
#include "apps/lib/jobs/score.h"

/* One frame in one trial at one length. */
typedef struct {
    tally tally;
    image picture;
} frame_outcome;

/* Start from the first three. */
typedef struct {
    const running_job *run;
    const reading *readings; /* By length. */
    size_t first, n_frames;

    arena memory;
    stochsim_block *blocks;
    stochsim_known_picture *pictures;
    frame_outcome *outcomes; /* By frame, then trial, then length. */
    progress_part progress;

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
