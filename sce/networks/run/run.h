/* A network's run, from its options to its results. */
#ifndef SCE_NETWORKS_RUN_H
#define SCE_NETWORKS_RUN_H

#include "sim/engines/layers/batch.h"

/* Needs the plan's first three members. Checks the samples' lengths, and gives the warnings. */
stochsim_status plan_run(run_plan *plan, const stochsim_samples *samples, arena *memory,
                         stochsim_error *error);
/* `numbers` are the samples' own, or NULL if they are consecutive. */
stochsim_status run_samples(const run_plan *plan, const stochsim_samples *samples,
                            const uint32_t *numbers, const stochsim_layer_result *results,
                            size_t n_results, stochsim_error *error);

#endif
