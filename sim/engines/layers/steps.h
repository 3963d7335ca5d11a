/* Runs batches in a workspace, by launching each layer's kernels for one step after another. */
#ifndef SCE_NETWORKS_PACKED_H
#define SCE_NETWORKS_PACKED_H

#include "sim/engines/layers/pages.h"

typedef struct {
    workspace *space;
    layout places;
    page_writer writer;
    /* The segment that the workspace holds. */
    size_t first;
    const uint32_t *lengths; /* NULL at first. */
} packed_runner;

/* The workspace must be large enough for the batch's layout. */
stochsim_status run_packed(packed_runner *runner, const batch *b, stochsim_error *error);

#endif
