/* The layers' results share a few buffers, so that a deep network needs little more memory than its
 * widest part. */
#ifndef SCE_NETWORKS_BUFFERS_H
#define SCE_NETWORKS_BUFFERS_H

#include "sce/networks/network.h"

/* Gives each layer a buffer that no later layer still reads. A layer that changes each value by
 * itself takes that of its input, if it can. */
stochsim_status assign_buffers(stochsim_network *network, stochsim_error *error);
/* The values of all the buffers, for one sample. */
size_t values_in_buffers(const stochsim_network *network);
/* By layer, room for the results of so many samples. Check memory->failed afterwards. */
double **make_buffers(const stochsim_network *network, size_t n_samples, arena *memory);

#endif
