/* A network's layer plans for some options and one length: a plan for each sum of a binary design,
 * or one for all the layers of a design that passes streams. The second kind serves shorter lengths
 * too. */
#ifndef SCE_NETWORKS_PLAN_H
#define SCE_NETWORKS_PLAN_H

#include "sce/networks/network.h"
#include "sim/engines/layers/plan.h"

typedef struct network_plan {
    arena memory;
    const stochsim_network *original;
    /* The original, or a copy of it whose channel scales are fitted to these streams. */
    const stochsim_network *network;
    uint64_t key; /* A digest of all that it was made from. */
    layer_conditions conditions;
    uint32_t *lengths;     /* By layer. */
    planned_stage *stages; /* By layer. NULL in a plan that is only looked at. */
    double **corrections;  /* By layer and output channel. NULL until they are measured, or if none
                              are. */
} network_plan;

/* By output channel, or NULL if the layer has none. */
static inline const double *corrections_of(const network_plan *plan, size_t index) {
    return plan->corrections ? plan->corrections[index] : NULL;
}

typedef struct {
    uint64_t key;
    double values[]; /* Those of each layer with weights in turn. */
} kept_corrections;

enum { MOST_KEPT_PLANS = 8, MOST_KEPT_CORRECTIONS = 61 };

/* A run takes what it needs out of its place, and puts it back afterwards. */
struct kept_from_runs {
    _Atomic(network_plan *) plans[MOST_KEPT_PLANS];
    _Atomic(kept_corrections *) corrections[MOST_KEPT_CORRECTIONS];
};

void forget_runs(struct kept_from_runs *kept);

/* Gives the plans for runs of `length` cycles, which are the network's kept ones if those suit.
 * Sets *plan, to NULL on failure. Hand it back with network_plan_keep. */
stochsim_status network_plan_take(const stochsim_network *network, const stochsim_options *options,
                                  uint32_t length, network_plan **plan, stochsim_error *error);
/* These two make a new plan, which the caller frees. The second is for the options' length. It has
 * only the sources and the scales, and cannot run. */
stochsim_status network_plan_to_run(const stochsim_network *network,
                                    const stochsim_options *options, uint32_t length,
                                    network_plan **plan, stochsim_error *error);
stochsim_status network_plan_to_look_at(const stochsim_network *network,
                                        const stochsim_options *options, network_plan **plan,
                                        stochsim_error *error);
/* Both accept NULL. */
void network_plan_keep(network_plan *plan);
void network_plan_free(network_plan *plan);

/* Call this once a layer's codes or number have changed. */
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
