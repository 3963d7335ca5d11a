/* The workers of a layer job. Each takes batches in turn, and runs them in a workspace of its own.
 */
#ifndef SIM_LAYERS_WORKERS_H
#define SIM_LAYERS_WORKERS_H

#include "sim/engines/layers/job.h"
#include "sim/engines/layers/placement.h"

stochsim_status run_workers(stochsim_engine *engine, const layer_job *job,
                            layer_placement placement, stochsim_error *error);

/* Runs all the cycles of a batch, which must be like one of the job's outlines. */
stochsim_status run_layer_batch(layer_worker *worker, layer_batch b, stochsim_error *error);
/* The same for a plan whose one stage is a circuit. Each input value is replaced by the output. */
stochsim_status run_circuit_batch(layer_worker *worker, layer_batch b, double *values,
                                  stochsim_error *error);

#endif
