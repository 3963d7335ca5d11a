/* Prints a schedule as one OpenCL kernel, fused or in parts. Nothing that a user
 * typed goes into the source, and neither do seed, length or shared numbers. A fault rate only
 * chooses among a few ways to draw a mask.
 * kernels/simulate.cl is the frame around it, and describes the arguments. */
#ifndef SIM_OPENCL_KERNEL_H
#define SIM_OPENCL_KERNEL_H

#include "sim/engines/opencl/statements.h"

/* Whether the source also has the kernel of kernels/pixels.cl. */
bool has_pixel_kernel(const schedule *program, unsigned vector_units);
/* Returns text to free, or NULL when memory runs out. */
char *kernel_source(const engine_pass *pass, unsigned vector_units, optimisation_off without);
/* On one engine, passes with equal keys have equal sources. */
uint64_t kernel_key(const engine_pass *pass);

/* Of work items. A CPU's vectors are in the words themselves. */
static inline unsigned most_group_size(unsigned vector_units) {
    return vector_units > 1 ? 1 : 128;
}

#endif
