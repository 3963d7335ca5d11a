/* A Fibonacci register that shifts right. Tap k is bit (width - k) of the state, and the XOR of
 * the taps enters at the top. */
#ifndef SIM_LFSR_H
#define SIM_LFSR_H

#include "sim/sources/source.h"

enum { LFSR_MIN_WIDTH = 3 };

uint32_t lfsr_default_taps(uint32_t width);
/* The bits of the state that the taps read. */
uint32_t lfsr_feedback_mask(const number_source *lfsr);
/* The state one cycle later. */
uint32_t lfsr_advance(const number_source *lfsr, uint32_t feedback_mask, uint32_t state);
/* Whether, with its taps and steps, it visits every state before it repeats. */
bool lfsr_has_full_period(const number_source *lfsr);

#endif
