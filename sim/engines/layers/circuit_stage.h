/* A user's circuit as a stage. It is an ordinary simulation, with a lane for each value of each
 * sample. */
#ifndef SIM_LAYERS_CIRCUIT_STAGE_H
#define SIM_LAYERS_CIRCUIT_STAGE_H

#include "sim/engines/layers/plan.h"

/* With `gives_stream`, the circuit's output is watched, for step_circuit_stage. Sets *simulation
 * even on failure; free it with stochsim_simulation_free. */
stochsim_status start_circuit_stage(const layer_batch *b, size_t index, bool gives_stream,
                                    stochsim_simulation **simulation, stochsim_error *error);
/* Replaces one step of each lane's input stream by that of its output. */
stochsim_status step_circuit_stage(stochsim_simulation *simulation, uint32_t *streams,
                                   stochsim_error *error);
/* Runs a plan whose one stage is a circuit. Each lane's input value is replaced by its output's. */
stochsim_status run_circuit_on_values(const layer_batch *b, double *values, stochsim_error *error);

#endif
