/* A run of some samples: it is cut into batches, which workers take in turn. */
#ifndef SCE_NETWORKS_JOB_H
#define SCE_NETWORKS_JOB_H

#include "sim/engines/engine.h"
#include "sim/engines/layers/steps.h"

#include <stdatomic.h>

typedef struct {
    const run_plan *plan;
    const stochsim_samples *samples;
    const uint32_t *numbers;  /* The samples', or NULL if they are consecutive. */
    const result_sink *sinks; /* By layer, from the first sample on. */
    size_t last;              /* The last layer that is needed. */
    layer_placement placement;
    size_t batch_size, n_words;
    double all_work;

    atomic_size_t next_sample;
    atomic_uint next_worker;
    atomic_uint_fast64_t work_done, *n_clipped; /* In thousands; and by layer, of its inputs. */
    atomic_bool is_stopped, has_failed;
    stochsim_status status; /* The first failure. */
    stochsim_error failure;
} network_job;

/* The range of the inputs that a network takes. */
double lowest_input(const stochsim_network *network);
double highest_input(const stochsim_network *network);

/* Takes batches until none is left. A worker that `is_alone` may use the engine's threads, and one
 * on the caller's thread tells of its progress. */
void work_on_job(network_job *job, bool is_alone, bool is_caller);
void tell_progress(network_job *job);

#endif
