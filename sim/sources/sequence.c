#include "sim/sources/sequence.h"

#include <math.h>

static const number_source *source_at(const number_source *sources, size_t index,
                                      const sequence_origin *origin) {
    return index < origin->own_sources.count ? &origin->own_sources.items[index] : &sources[index];
}

static void start_originals(sequence *sequences, const number_source *sources, size_t n_sources,
                            sequence_origin origin) {
    for (uint32_t i = 0; i < n_sources; i++) {
        sequence *s = &sequences[i];
        *s = (sequence){source_at(sources, i, &origin), .length = origin.length};
        if (source_varies_by_trial(s->source))
            s->generator = unit_generator_start(origin.key, 0, stream_id(PURPOSE_SHARED, i));
        if (s->source->kind->start)
            s->source->kind->start(s);
    }
    /* Only strobes, which start alone, follow the first source that repeats another. */
    size_t n_together = 0;
    while (n_together < n_sources && !sources[n_together].original)
        n_together++;
    const source_kind *kind = NULL;
    for (size_t i = 0; n_together && (kind = source_kind_at(i)); i++)
        if (kind->start_together)
            kind->start_together(sequences, n_together, origin);
}

void sequences_start(sequence *sequences, const number_source *sources, size_t n_sources,
                     sequence_origin origin) {
    start_originals(sequences, sources, n_sources, origin);
    for (size_t i = 0; i < n_sources; i++) {
        sequence *s = &sequences[i];
        const number_source *own = source_at(sources, i, &origin);
        if (own->original)
            *s = sequences[own->original - 1];
        s->source = own;
        s->faults.key = origin.key;
        s->faults.rates = origin.rates;
        s->faults.upset = i == origin.upset.source ? origin.upset : (source_upset){0};
        /* A copy steps a register of its own, which is alike in every bit and every fault. */
        if (own->copy_of)
            *s = sequences[own->copy_of - 1];
        s->reader = own;
        s->wiring = is_wired(&own->wiring) ? &own->wiring : NULL;
    }
}

uint32_t next_through_wiring(sequence *s) {
    const source_wiring *wiring = s->wiring;
    bool waits = s->n_waited < wiring->delay;
    s->n_waited += waits;
    uint32_t given = waits ? 0 : next_of_register(s);
    uint32_t number = given & low_bits(SOURCE_BITS - wiring->n_ordered);
    for (unsigned depth = 0; depth < wiring->n_ordered; depth++)
        number |= (given << wiring->order[depth] & 1U << (SOURCE_BITS - 1)) >> depth;
    for (uint32_t rest = wiring->inverted; rest; rest &= rest - 1)
        number ^= 1U << (SOURCE_BITS - 1 - __builtin_ctz(rest));
    return number;
}

void sequence_seek(sequence *s, uint32_t cycle) {
    const source_kind *kind = s->source->kind;
    s->n_waited = s->wiring ? MIN(cycle, s->wiring->delay) : 0;
    cycle -= s->n_waited;
    if (s->source->faults) {
        while (s->faults.true_cycle < cycle)
            next_with_faults(s);
        return;
    }
    while (kind->is_only_stepped && s->cycle < cycle)
        next_of_register(s);
    if (kind->seek)
        kind->seek(s, cycle);
    s->cycle = cycle;
}

double sequence_period(const sequence *start, const char **why) {
    *why = NULL;
    return start->source->kind->period ? start->source->kind->period(start, why) : INFINITY;
}
