/* Drivers have miscompiled kernels. So before a device first runs some kind of network, it runs a
 * few samples for a few cycles, and the CPU checks them. */
#ifndef SCE_NETWORKS_TRIAL_H
#define SCE_NETWORKS_TRIAL_H

#include "sce/networks/run/batches.h"

stochsim_status try_device(const network_job *job, arena *memory, stochsim_error *error);

#endif
