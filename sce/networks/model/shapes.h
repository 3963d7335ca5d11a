/* Checks a model's layers, copies them, and works out their shapes. */
#ifndef SCE_NETWORKS_SHAPES_H
#define SCE_NETWORKS_SHAPES_H

#include "sce/networks/network.h"

stochsim_status take_layers(stochsim_network *network, const stochsim_layer *layers,
                            size_t n_layers, stochsim_error *error);
/* Then the scales that the user gives, by layer. */
stochsim_status take_scales(stochsim_network *network, const stochsim_given_scales *scales,
                            stochsim_error *error);

#endif
