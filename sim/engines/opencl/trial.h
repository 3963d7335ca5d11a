/* Holds a newly compiled kernel against the CPU, since drivers have been seen to miscompile one and
 * report nothing. */
#ifndef SIM_OPENCL_TRIAL_H
#define SIM_OPENCL_TRIAL_H

#include "sim/engines/opencl/launcher.h"

stochsim_status try_kernel(launcher *l, compiled_kernel *kernel, const engine_pass *pass,
                           optimisation_off without, stochsim_error *error);

#endif
