/* Chooses a network's sources, and gives each generator its slot among them. */
#ifndef SCE_NETWORKS_SOURCES_H
#define SCE_NETWORKS_SOURCES_H

#include "sce/networks/network.h"
#include "sim/engines/layers/sources.h"
#include "sim/settings/options.h"

stochsim_status plan_sources(const stochsim_network *network, const stochsim_options *options,
                             arena *memory, layer_sources *plan, stochsim_error *error);

/* Whether the layer's streams come from generators, and not from the layer before. */
static inline bool has_generators(const stochsim_network *network, size_t index) {
    return network->design.is_binary ? network->layers[index].stage.kind == STAGE_SUM : index == 0;
}

#endif
