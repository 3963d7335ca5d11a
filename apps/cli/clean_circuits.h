/* The user's own circuits among the stages of --clean. Both functions die on failure. */
#ifndef APPS_CLEAN_CIRCUITS_H
#define APPS_CLEAN_CIRCUITS_H

#include "apps/cli/choices.h"

/* Returns an experiment with the choices at hand and all their stages. Free it. */
stochsim_experiment *experiment_of_choices(const run_choices *c);
/* Returns the digest of the circuit, extended by those of the user's stages in that experiment. */
uint64_t digest_with_stages(const run_choices *c, const stochsim_experiment *e);

#endif
