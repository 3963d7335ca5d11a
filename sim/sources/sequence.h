/* The numbers that all lanes share, made on the host one cycle at a time. */
#ifndef SIM_SEQUENCE_H
#define SIM_SEQUENCE_H

#include "sim/sources/generator.h"
#include "sim/sources/source.h"

typedef struct {
    const number_source *source;
    uint32_t cycle, length;
    uint32_t state; /* lfsr, sobol: the next number, as a state and as a fraction respectively */
    uint32_t feedback_mask;
    uint32_t directions[SOURCE_BITS]; /* sobol */
    unit_generator generator;
} sequence;

/* Sets sequences[i] to cycle 0 of sources[i], for a run of `length` cycles. */
void sequences_start(sequence *sequences, const number_source *sources, size_t n_sources,
                     stream_key key, uint32_t length, start_rule rule);
uint32_t sequence_next(sequence *s);
/* Goes to any cycle. Not for `shared` or `lfsr`, which can only be stepped. */
void sequence_seek(sequence *s, uint32_t cycle);
/* The cycles after which the numbers repeat, or infinity if that is long or never. */
double sequence_period(const sequence *s);

#endif
