/* A network's layer plans for some options: one for each sum of a binary design, or one for all the
 * layers of a design that passes streams. */
#ifndef SCE_NETWORKS_PLAN_H
#define SCE_NETWORKS_PLAN_H

#include "sce/networks/network.h"
#include "sim/engines/layers/plan.h"

typedef struct network_plan {
    arena memory;
    const stochsim_network *network;
    uint64_t key; /* A digest of all that it was made from. */
    layer_conditions conditions;
    planned_stage *stages; /* By layer. */
} network_plan;

/* Gives the plans for runs of up to `length` cycles, which are the network's kept ones if those
 * suit. Sets *plan, to NULL on failure. Hand it back with network_plan_keep. */
stochsim_status network_plan_take(const stochsim_network *network, const stochsim_options *options,
                                  uint32_t length, network_plan **plan, stochsim_error *error);
/* Both accept NULL. */
void network_plan_keep(network_plan *plan);
void network_plan_free(network_plan *plan);

/* Call this once a layer's codes have changed. */
void network_plan_renew_weights(network_plan *plan, size_t index);

/* The layer plan of the layers from `first` to `last`. */
static inline layer_plan plan_of_layers(const network_plan *plan, size_t first, size_t last) {
    return (layer_plan){.conditions = &plan->conditions,
                        .stages = &plan->stages[first],
                        .n_stages = last - first + 1};
}

/* Otherwise one run of the longest length gives the results of all lengths. */
static inline bool runs_each_length(const network_plan *plan) {
    return plan->network->design.is_binary || plan->conditions.sources.depends_on_length;
}

#endif
