/* Chooses the size of a job's batches, and the number of its workers. */
#ifndef SIM_LAYERS_BATCHING_H
#define SIM_LAYERS_BATCHING_H

#include "sim/engines/layers/job.h"
#include "sim/engines/layers/layout.h"
#include "sim/engines/layers/placement.h"

typedef struct {
    size_t batch_size;
    unsigned n_workers; /* A single worker shares each launch among the engine's threads. */
    size_t n_words;     /* What each worker's workspace must hold. */
} batching;

/* An empty layout for batches of this size. Check memory->failed afterwards. */
step_layout step_layout_for(const layer_job *job, layer_placement placement, size_t batch_size,
                            arena *memory);
stochsim_status choose_batching(const layer_job *job, layer_placement placement, batching *chosen,
                                stochsim_error *error);

#endif
