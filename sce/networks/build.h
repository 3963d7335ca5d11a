/* Makes a network: first its shapes, then its calibration, and then its stages. */
#ifndef SCE_NETWORKS_BUILD_H
#define SCE_NETWORKS_BUILD_H

#include "sce/networks/network.h"

/* As stochsim_network_new, for one dense or convolutional layer with no weights and no biases. Its
 * scales are 1 and its codes stand for 0. It has no model, so only its plan may be run. */
stochsim_status network_of_bare_layer(const stochsim_design *design, stochsim_shape input,
                                      const stochsim_layer *shape, stochsim_network **network,
                                      stochsim_error *error);

#endif
