/* A Fibonacci register that shifts right. Tap k is bit (width - k) of the state, and the XOR of
 * the taps enters at the top. */
#ifndef SIM_LFSR_H
#define SIM_LFSR_H

#include "sim/sources/kind.h"

enum { LFSR_WIDTH, LFSR_TAPS, LFSR_SEED, LFSR_STEPS, LFSR_ZERO };
enum { LFSR_MIN_WIDTH = 3 };

extern const source_kind LFSR_SOURCE;

typedef struct {
    uint32_t width, taps, steps;
    bool has_zero;          /* The state 0 follows the state 1. */
    uint32_t feedback_mask; /* The bits of the state that the taps read. */
} lfsr;

uint32_t lfsr_default_taps(uint32_t width);
uint32_t lfsr_feedback_mask(uint32_t width, uint32_t taps);
/* The state one cycle later. */
uint32_t lfsr_advance(lfsr r, uint32_t state);
/* Whether, with its taps and steps, it visits every state before it repeats. */
bool lfsr_has_full_period(lfsr r);

/* A sequence keeps its feedback mask in its first word, and its next number in `state`. */
static inline lfsr lfsr_of(const sequence *s) {
    const uint32_t *options = s->source->options;
    return (lfsr){options[LFSR_WIDTH], options[LFSR_TAPS], options[LFSR_STEPS], options[LFSR_ZERO],
                  s->words[0]};
}

#endif
