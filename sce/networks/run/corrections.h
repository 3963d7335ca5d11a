/* Bias correction takes each output's mean error on the calibration samples off its bias. The
 * layers are measured in order, each on the corrected results of those before it, so a correction
 * also mends what an activation has made of earlier noise. */
#ifndef SCE_NETWORKS_CORRECTIONS_H
#define SCE_NETWORKS_CORRECTIONS_H

#include "sce/networks/run/plan.h"

/* Gives the plan its corrections, if it should have any. With no engine it makes one where it needs
 * one. `samples` may be NULL; only its `progress` is used, so that the caller can cancel. */
stochsim_status correct_plan(stochsim_engine *engine, network_plan *plan,
                             const stochsim_samples *samples, stochsim_error *error);

#endif
