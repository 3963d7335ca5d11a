/* The numbers that all lanes share, made on the host one cycle at a time. */
#ifndef SIM_SEQUENCE_H
#define SIM_SEQUENCE_H

#include "sim/sources/faults.h"
#include "sim/sources/source.h"

/* Sets sequences[i] to cycle 0 of sources[i]. */
void sequences_start(sequence *sequences, const number_source *sources, size_t n_sources,
                     sequence_origin origin);

static inline uint32_t next_of_register(sequence *s) {
    if (s->source->faults)
        return next_with_faults(s);
    uint32_t number = s->source->kind->next(s);
    s->cycle++;
    return number;
}

uint32_t next_through_wiring(sequence *s);

/* Not for a source that is drawn in each lane. */
static inline uint32_t sequence_next(sequence *s) {
    return s->wiring ? next_through_wiring(s) : next_of_register(s);
}

/* Goes to any cycle. One that has faults, or is only stepped, can only go forwards, and takes its
 * time. */
void sequence_seek(sequence *s, uint32_t cycle);
/* The cycles after which the numbers repeat, or infinity. *why is set to a reason or to NULL. */
double sequence_period(const sequence *start, const char **why);

#endif
