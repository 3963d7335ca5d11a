/* Warns of a run whose sources, sharing or length do not suit its design. */
#ifndef SCE_NETWORKS_REVIEW_H
#define SCE_NETWORKS_REVIEW_H

#include "sce/networks/run/plan.h"

stochsim_status review_run(const network_plan *plan, const stochsim_samples *samples,
                           stochsim_error *error);

#endif
