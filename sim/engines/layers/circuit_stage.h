/* A circuit of the user's as a layer. It is an ordinary simulation, with a lane for each value of
 * each sample. */
#ifndef SCE_NETWORKS_ACTIVATION_H
#define SCE_NETWORKS_ACTIVATION_H

#include "sim/engines/layers/batch.h"

/* Sets *simulation even on failure; free it with stochsim_simulation_free. */
stochsim_status start_activation(const batch *b, size_t index, stochsim_simulation **simulation,
                                 stochsim_error *error);
/* Replaces one step of each lane's input stream by its output's. */
stochsim_status step_activation(stochsim_simulation *simulation, uint32_t *streams,
                                stochsim_error *error);
/* In a binary design: from the batch's inputs to values, at its one length. */
stochsim_status count_activation(const batch *b, size_t index, double *values,
                                 stochsim_error *error);

#endif
