/* The engine `reference` for layer plans: one sample, one cycle and one product at a time. It
 * shares no packing with the kernels, and is the tests' oracle. */
#ifndef SIM_REFERENCE_LAYERS_H
#define SIM_REFERENCE_LAYERS_H

#include "sim/engines/layers/plan.h"

/* The batch must have one sample. */
stochsim_status reference_run_layers(const layer_batch *b, stochsim_error *error);

#endif
