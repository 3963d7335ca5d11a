/* What sweeps and sensitivity reports need from segment, filter and eval alike. */
#ifndef APPS_JOB_H
#define APPS_JOB_H

#include "apps/jobs/evaluate.h"
#include "apps/jobs/pictures.h"

typedef struct {
    const arguments *args;
    setup setup;
    frame_sequence *frames; /* NULL for eval. */
    uint64_t frames_digest;
    point_set points;
    row_kind rows;
    /* If not NULL, says where a trial's pictures at a length go: a folder's name, to free. */
    char *(*folder_for)(void *context, uint32_t trial, size_t length_index);
} job;

job job_open(const arguments *args, job_kind kind);
void job_close(job *j);
/* Applies settings, and dies if the job cannot run them. */
void job_apply(job *j, named_list settings);

double job_lanes(job *j);      /* In one trial. */
size_t job_rows(const job *j); /* For one trial and length. */
bool job_pools_trials(const job *j);
uint64_t job_inputs_digest(const job *j);
/* The columns that may sum a row up, ending in NULL. The first is its error. */
const char *const *job_headlines(const job *j);

void job_declare_results(const job *j, stochsim_table *w);
/* Rows are pooled over frames. Any pictures are saved before their rows are given. */
void job_run(job *j, const task *t, row_sink sink);

#endif
