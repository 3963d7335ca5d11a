/* A network's fault sites. Each is one class of one layer, and is called LAYER.CLASS. */
#ifndef SCE_NETWORKS_FAULTS_H
#define SCE_NETWORKS_FAULTS_H

#include "sce/networks/network.h"
#include "sim/engines/layers/faults.h"

/* Sets *classes to an array with a word for each layer, and in it a bit for each class that the
 * settings' faults strike. */
stochsim_status select_faults(const stochsim_network *network, const settings *values,
                              arena *memory, unsigned **classes, stochsim_error *error);
stochsim_status check_is_unprotected(const settings *values, stochsim_error *error);

#endif
