/* A network's run, from its options to its results. */
#ifndef SCE_NETWORKS_RUN_H
#define SCE_NETWORKS_RUN_H

#include "sce/networks/run/plan.h"

/* Checks their number and their lengths. */
stochsim_status check_samples(const stochsim_samples *samples, stochsim_error *error);
/* Checks the samples, takes the plans as network_plan_take does, and gives the warnings.
 * Hand *plan back even on failure. */
stochsim_status prepare_run(const stochsim_network *network, const stochsim_options *options,
                            const stochsim_samples *samples, network_plan **plan,
                            stochsim_error *error);
/* `numbers` are the samples' own, or NULL if they are consecutive. */
stochsim_status run_samples(stochsim_engine *engine, const network_plan *plan,
                            const stochsim_samples *samples, const uint32_t *numbers,
                            const stochsim_layer_result *results, size_t n_results,
                            stochsim_error *error);

#endif
