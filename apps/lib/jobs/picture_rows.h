/* From a batch's outcomes to the job's pictures, rows and totals. */
#ifndef APPS_PICTURE_ROWS_H
#define APPS_PICTURE_ROWS_H

#include "apps/lib/jobs/curve.h"
#include "apps/lib/jobs/frame_batch.h"

typedef struct {
    const running_job *run;
    reading *readings;         /* By length. */
    count_ranking *rankings;   /* By length. Only masks have them. */
    size_t histogram_bytes;    /* For one frame in one trial. */
    rank_pixels *frames_ranks; /* Room for those of one frame. */
    tally *pooled;             /* By trial, then length. */
    double seconds;            /* So far, for a cycle of a trial. */
    const char *engine_name;
} picture_rows;

/* In the running job's memory. */
stochsim_status picture_rows_begin(running_job *run, picture_rows *rows, stochsim_error *error);
stochsim_status picture_rows_add(picture_rows *rows, frame_batch *b, stochsim_error *error);
/* Pools the scores that a frame had in an earlier run. Its counts are not known, so the totals then
 * have no curve. */
void picture_rows_take_earlier(picture_rows *rows, const tally *scores);
stochsim_status picture_rows_pool(const picture_rows *rows, stochsim_error *error);

void declare_pooled_results(const prepared_job *job, stochsim_table *row);

#endif
