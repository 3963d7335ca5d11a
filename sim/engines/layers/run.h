/* Runs a layer job where the engine does it best, and on the CPU if a device fails. */
#ifndef SIM_LAYERS_RUN_H
#define SIM_LAYERS_RUN_H

#include "sim/engines/layers/workers.h"

stochsim_status run_layer_job(stochsim_engine *engine, const layer_job *job, stochsim_error *error);

#endif
