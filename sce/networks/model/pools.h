/* The pools of the floating-point model. */
#ifndef SCE_NETWORKS_POOLS_H
#define SCE_NETWORKS_POOLS_H

#include "sce/networks/network.h"

/* For one sample. */
void apply_pool(const layer *l, const double *in, double *out);

#endif
