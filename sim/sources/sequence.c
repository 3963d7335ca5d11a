#include "sim/sources/sequence.h"

#include <math.h>

static void start_originals(sequence *sequences, const number_source *sources, size_t n_sources,
                            sequence_origin origin) {
    for (uint32_t i = 0; i < n_sources; i++) {
        sequence *s = &sequences[i];
        *s = (sequence){&sources[i], .length = origin.length};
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
        if (sources[i].original)
            *s = sequences[sources[i].original - 1];
        s->source = &sources[i];
        s->faults.key = origin.key;
        s->faults.rates = origin.rates;
        s->faults.upset = i == origin.upset.source ? origin.upset : (source_upset){0};
    }
}

void sequence_seek(sequence *s, uint32_t cycle) {
    const source_kind *kind = s->source->kind;
    if (s->source->faults) {
        while (s->faults.true_cycle < cycle)
            next_with_faults(s);
        return;
    }
    while (kind->is_only_stepped && s->cycle < cycle)
        sequence_next(s);
    if (kind->seek)
        kind->seek(s, cycle);
    s->cycle = cycle;
}

double sequence_period(const sequence *start, const char **why) {
    *why = NULL;
    return start->source->kind->period ? start->source->kind->period(start, why) : INFINITY;
}
