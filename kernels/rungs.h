/* What the host knows of a ladder (ladder.h). C11 and OpenCL C. */
#ifndef KERNELS_RUNGS_H
#define KERNELS_RUNGS_H

enum { DIGIT_BITS = 4, LADDER_RUNGS = 2 << DIGIT_BITS };

/* Where a word of the shared table has the byte that names a ladder's rung for each digit. */
#define HIGH_RUNG_SHIFT(ladder) (16 * (ladder))
#define LOW_RUNG_SHIFT(ladder) (16 * (ladder) + 8)

#endif
