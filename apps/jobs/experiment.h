/* One run of a job: some trials of one setup, read off at one or more lengths. */
#ifndef APPS_TASK_H
#define APPS_TASK_H

#include "apps/base/progress.h"
#include "apps/jobs/columns.h"

typedef struct {
    const setup *setup;
    stochsim_engine *engine;
    const uint32_t *lengths; /* Ascending. */
    size_t n_lengths;
    uint32_t first_trial, n_trials;
    progress_part progress;
} task;

/* Receives each row once its results are set, to add the settings and write it. */
typedef struct {
    stochsim_table *writer;
    void (*take)(void *context, uint32_t trial, size_t length_index, double seconds);
    void *context;
} row_sink;

/* The part of a task's time that goes to one cycle of one trial. */
static inline double seconds_for_a_cycle(const task *t, double seconds) {
    double total = 0;
    for (size_t i = 0; i < t->n_lengths; i++)
        total += t->lengths[i];
    return seconds / total / t->n_trials;
}

#endif
