/* Gives each layer the hardware that the design has for it, or refuses it. */
#ifndef SCE_NETWORKS_STAGES_H
#define SCE_NETWORKS_STAGES_H

#include "sce/networks/layer.h"

/* What calibration saw of some values. All 0 if it saw none. */
typedef struct {
    double largest, lowest, sum; /* The first and the last are of magnitudes. */
    double n_values;
} value_range;

/* Layers are planned in order. `in` and `out` are of the layer's input and result. */
stochsim_status plan_binary_layer(stochsim_network *network, size_t index, value_range in,
                                  stochsim_error *error);
stochsim_status plan_stream_layer(stochsim_network *network, size_t index, value_range out,
                                  stochsim_error *error);

#endif
