/* Gives each layer the hardware that the design has for it, or refuses it. */
#ifndef SCE_NETWORKS_STAGES_H
#define SCE_NETWORKS_STAGES_H

#include "sce/networks/model/ranges.h"

/* Layers are planned in order. `in` and `out` are of the layer's input and result. */
stochsim_status plan_binary_layer(stochsim_network *network, size_t index, value_range in,
                                  stochsim_error *error);
stochsim_status plan_stream_layer(stochsim_network *network, size_t index, value_range in,
                                  value_range out, stochsim_error *error);

/* A visitor that adds to a network's warnings. */
static inline void keep_warning(void *context, const char *text) {
    stochsim_network *network = context;
    APPEND(&network->memory, network->warnings, arena_text(&network->memory, text));
}

#endif
