/* Progress of work that an engine runs in several passes. */
#ifndef SIM_PROGRESS_H
#define SIM_PROGRESS_H

#include "sim/support/support.h"

typedef struct {
    const stochsim_work *whole;
    double share_before; /* The share of the whole that earlier passes have done. */
    double share;        /* The share that the present pass does. */
} pass_progress;

/* A work's `progress`. Its context is a struct whose first member is a pass_progress. */
static inline bool report_pass_progress(void *context, double share_of_pass) {
    const pass_progress *progress = context;
    const stochsim_work *whole = progress->whole;
    return !whole->progress || whole->progress(whole->context, progress->share_before +
                                                                   progress->share * share_of_pass);
}

#endif
