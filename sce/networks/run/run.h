/* A network's run, from its options to its results. */
#ifndef SCE_NETWORKS_RUN_H
#define SCE_NETWORKS_RUN_H

#include "sce/networks/run/plan.h"

/* Checks their number and their lengths. */
stochsim_status check_samples(const stochsim_samples *samples, stochsim_error *error);
/* Checks the samples and the options, and gives the warnings. Says whether each length is a run of
 * its own. */
stochsim_status prepare_run(const stochsim_network *network, const stochsim_options *options,
                            const stochsim_samples *samples, bool *are_lengths_apart,
                            stochsim_error *error);
/* `numbers` are the samples' own, or NULL if they are consecutive. */
stochsim_status run_samples(stochsim_engine *engine, const stochsim_network *network,
                            const stochsim_options *options, const stochsim_samples *samples,
                            const uint32_t *numbers, const stochsim_layer_result *results,
                            size_t n_results, stochsim_error *error);

#endif
