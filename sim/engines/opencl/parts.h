/* The functions and macros of kernels/parts.cl: a schedule that is too large for the registers, in
 * parts that each run for a block of cycles. */
#ifndef SIM_OPENCL_PARTS_H
#define SIM_OPENCL_PARTS_H

#include "sim/engines/opencl/statements.h"

/* False if memory runs out. */
bool print_parts(printer *p, unsigned most_registers);

#endif
