/* An experiment together with what it runs on, checked and ready to run. */
#ifndef APPS_PREPARED_H
#define APPS_PREPARED_H

#include "apps/lib/jobs/exact_picture.h"
#include "apps/lib/jobs/points.h"

typedef enum { JOB_SEGMENT, JOB_FILTER, JOB_EVAL } job_kind;

/* Ends with NULL. */
static const char *const JOB_NAMES[] = {"segment", "filter", "eval", NULL};

/* The caller sets the first four, and job_prepare the rest. */
typedef struct {
    job_kind kind;
    const stochsim_experiment *experiment;
    stochsim_points *points; /* For eval. */
    stochsim_frames *frames; /* For the others. */
    picture_model model;
    size_t first_result; /* The first frame that has its history. */
    size_t n_held;       /* The frames that stay at hand behind the one that is run. */
} prepared_job;

/* Whether one row stands for all the experiment's trials. */
static inline bool pools_trials(const prepared_job *job) {
    const stochsim_experiment *e = job->experiment;
    return job->kind == JOB_EVAL &&
           (e->rows == ROWS_POINT || (e->rows == ROWS_SUMMARY && !e->keeps_trials_apart));
}

#endif
