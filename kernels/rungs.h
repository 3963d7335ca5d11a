/* The size of a ladder (ladder.h), which the host needs too. C11 and OpenCL C. */
#ifndef KERNELS_RUNGS_H
#define KERNELS_RUNGS_H

enum { DIGIT_BITS = 4, LADDER_RUNGS = 2 << DIGIT_BITS };

#endif
