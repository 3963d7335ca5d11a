/* Checks a newly compiled kernel against the CPU, since drivers have been seen to miscompile one
 * and report nothing. */
#ifndef SIM_OPENCL_KERNEL_CHECK_H
#define SIM_OPENCL_KERNEL_CHECK_H

#include "sim/engines/opencl/launcher.h"

stochsim_status check_kernel(launcher *l, compiled_kernel *kernel, const engine_pass *pass,
                             optimisation_off without, stochsim_error *error);

#endif
