#include "sim/sources/faults.h"

#include <math.h>

source_index index_of_source(const number_source *source, uint32_t length) {
    const source_kind *kind = source->kind;
    source_index index = {0};
    if (!kind->has_index)
        return index;
    for (size_t i = 0; i < MOST_SOURCE_OPTIONS; i++)
        index.first += kind->options[i].is_first_index ? source->options[i] : 0;
    double period = kind->period
                        ? kind->period(&(sequence){source, .length = length}, &(const char *){NULL})
                        : INFINITY;
    index.n_bits = MAX(bits_for(index.first + (uint32_t)MIN(period, length) - 1), 1);
    index.modulus = (uint32_t)MIN(period, 1U << index.n_bits);
    return index;
}

/* A register's bits are the lanes of one mask, and its cycle is the unit. */
static uint32_t draw(const sequence *s, unsigned which, stream_purpose purpose, size_t rate) {
    uint32_t hits = 0;
    for (size_t m = 0; m < MOST_MULTIPLES; m++) {
        const source_faults *faults = s->source->faults;
        if (!faults->bits[m][which])
            continue;
        unit_generator g = unit_generator_start(s->faults.key, s->faults.true_cycle,
                                                stream_id(purpose, faults->number + which));
        hits |=
            faults->bits[m][which] &
            draw_chance_word(&g, s->faults.rates + (m * RATES_OF_A_MULTIPLE + rate) * RATE_WORDS);
    }
    return hits;
}

static uint32_t next_hits(const sequence *s, unsigned which) {
    const source_faults *faults = s->source->faults;
    uint32_t cycle = s->faults.true_cycle, before = s->faults.hits[which];
    if (faults->is_upset)
        return faults->is_stuck || cycle == s->faults.upset.cycle ? s->faults.upset.bits[which] : 0;
    if (faults->is_stuck)
        return cycle ? before : draw(s, which, PURPOSE_STUCK, RATE_FAULT);
    if (!faults->is_burst)
        return draw(s, which, PURPOSE_FAULT, RATE_FAULT);
    if (!cycle)
        return draw(s, which, PURPOSE_BURST_START, RATE_FAULT);
    return (before & ~draw(s, which, PURPOSE_BURST_LEAVE, RATE_BURST_LEAVE)) |
           (~before & draw(s, which, PURPOSE_BURST_ENTER, RATE_BURST_ENTER));
}

static uint32_t inject_faults(sequence *s, unsigned which, uint32_t value) {
    uint32_t hits = s->faults.hits[which] = next_hits(s, which);
    return (value & ~(hits & s->source->faults->clears)) ^ (hits & s->source->faults->toggles);
}

uint32_t next_with_faults(sequence *s) {
    const source_index *index = &s->source->faults->index;
    uint32_t number = s->source->kind->next(s), counted = index->first + ++s->cycle;
    s->state = inject_faults(s, SOURCE_STATE, s->state);
    if (index->n_bits)
        s->cycle =
            inject_faults(s, SOURCE_INDEX, counted < index->modulus ? counted : 0) - index->first;
    s->faults.true_cycle++;
    return number;
}
