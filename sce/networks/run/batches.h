/* Takes a batch of samples through a network: from values to codes, through the layer plans, and
 * from counts back to values. */
#ifndef SCE_NETWORKS_BATCHES_H
#define SCE_NETWORKS_BATCHES_H

#include "sce/networks/run/plan.h"
#include "sim/engines/layers/workers.h"

/* How many of a layer's inputs were seen, and how many of those were past its scale. */
typedef struct {
    atomic_uint_fast64_t n_seen, n_clipped;
} clipping_tally;

typedef struct {
    const network_plan *plan;
    const stochsim_samples *samples;
    const uint32_t *numbers; /* The samples' own, or NULL if they are consecutive. */
    /* By the layer whose stage gives the results. The arrays are NULL where none are wanted. */
    const stochsim_layer_result *wanted;
    size_t last;              /* The last layer that is needed. */
    clipping_tally *clipping; /* By layer. */
} network_run;

/* The range of the inputs that a network takes. */
double lowest_input(const stochsim_network *network);
double highest_input(const stochsim_network *network);
/* The scale of the values that the generators of this layer take. */
double input_scale_of(const stochsim_network *network, size_t index);

/* The job that does the run. Check memory->failed afterwards. */
layer_job job_of_run(network_run *run, arena *memory);

#endif
