/* The cost of the arithmetic between the layers of a binary design. */
#ifndef SCE_NETWORKS_BINARY_COST_H
#define SCE_NETWORKS_BINARY_COST_H

#include "sce/networks/hardware/meter.h"
#include "sce/networks/network.h"

/* Adds the gates of a layer that works on numbers, or those that make numbers of a layer's counts.
 */
stochsim_status add_binary_cost(const stochsim_network *network, size_t index, uint32_t length,
                                cost_meter *meter, stochsim_error *error);

#endif
