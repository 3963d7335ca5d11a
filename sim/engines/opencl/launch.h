/* Cuts a pass into pieces, and keeps several of them under way: while the device runs some, the
 * host packs a later one and unpacks an earlier one. They finish in order. */
#ifndef SIM_OPENCL_LAUNCH_H
#define SIM_OPENCL_LAUNCH_H

#include "sim/engines/opencl/launcher.h"

/* Goes on from `delivered`, and keeps that up to date. If the pass has pixels, the device packs
 * them. */
stochsim_status launch_pass(launcher *l, compiled_kernel *kernel, const engine_pass *pass,
                            optimisation_off without, delivery *delivered, stochsim_error *error);
void launcher_free(launcher *l);

#endif
