/* The macros of kernels/fused.cl: a whole schedule as one loop, with all its state in registers. */
#ifndef SIM_OPENCL_FUSED_H
#define SIM_OPENCL_FUSED_H

#include "sim/engines/opencl/statements.h"

void print_fused(printer *p, optimisation_off without);

#endif
