/* Takes a batch of samples through a network: from values to codes, through the layer plans, and
 * from counts back to values. */
#ifndef SCE_NETWORKS_BATCHES_H
#define SCE_NETWORKS_BATCHES_H

#include "sce/networks/run/coding.h"
#include "sim/engines/layers/workers.h"

typedef struct {
    const network_plan *plan;
    const stochsim_samples *samples;
    const uint32_t *numbers; /* The samples' own, or NULL if they are consecutive. */
    /* By the layer whose stage gives the results. The arrays are NULL where none are wanted. */
    const stochsim_layer_result *wanted;
    size_t first, last; /* The layers that are run. */
    /* NULL, or by layer, the results of all the samples. With these a run of a binary design can do
     * one layer, and leave the next to a later run. */
    double **held;
    clipping_tally *clipping; /* By layer. */
} network_run;

/* The job that does the run. In a binary design it has one length. Check memory->failed afterwards.
 */
layer_job job_of_run(network_run *run, arena *memory);

#endif
