/* Start states for the registers that were given no seed.
 *
 * Registers with the same taps are phases of one sequence, so a few bits of some of them can XOR to
 * 0 in every cycle. Such a *dependence* biases a product of their streams by up to 2^-weight, where
 * the weight adds up, over the registers, the depth of the deepest bit that takes part. */
#ifndef SIM_LFSR_STARTS_H
#define SIM_LFSR_STARTS_H

#include "sim/sources/kind.h"

/* Sets the state of each register that has no seed. The length plays no part, so that a run stays
 * a prefix of a longer one. */
void lfsr_choose_starts(sequence *sequences, size_t n_sequences, sequence_origin origin);

/* The first register whose start the screen would not accept, or SIZE_MAX. */
size_t lfsr_find_dependent(const sequence *sequences, size_t n_sequences);

#endif
