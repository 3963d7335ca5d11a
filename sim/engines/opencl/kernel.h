/* Prints a schedule as one OpenCL kernel, with all its state in registers. Nothing that a user
 * typed goes into the source, and neither do seed, length or shared numbers. A fault rate only
 * chooses among a few ways to draw a mask.
 * kernels/simulate.cl is the frame around it, and describes the arguments. */
#ifndef SIM_OPENCL_KERNEL_H
#define SIM_OPENCL_KERNEL_H

#include "sim/engines/planes.h"

/* The planes of the buffer `given`: the identities, where the unit's table starts, the inputs. */
enum { GIVEN_TABLE = N_ID_PLANES, GIVEN_INPUTS };

/* The planes of the buffer `carried`: three for each generator, then the state bits. */
static inline size_t carried_planes(const schedule *program) {
    return 3 * (program->generators.count - program->n_set_up_generators) +
           program->state_starts.count;
}

/* Returns text to free, or NULL when memory runs out. */
char *kernel_source(const schedule *program, unsigned vector_units, optimisation_off without);

#endif
