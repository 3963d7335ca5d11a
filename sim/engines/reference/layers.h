/* The engine `reference` for networks: one sample, one cycle and one product at a time. It shares
 * no packing with the kernels, and is the tests' oracle. */
#ifndef SCE_NETWORKS_SCALAR_H
#define SCE_NETWORKS_SCALAR_H

#include "sim/engines/layers/batch.h"

/* For a batch of one sample. */
stochsim_status run_scalar(const batch *b, stochsim_error *error);

#endif
