#include "sim/sources/wiring.h"

#include "sim/sources/list.h"

#include <string.h>

const source_kind COPY_SOURCE = {.topic = {"copy", "an earlier source's register"}};

static bool is_same_register(const number_source *a, const number_source *b) {
    return a->kind == b->kind && !a->kind->is_per_lane && !a->kind->takes_numbers &&
           !source_varies_by_trial(a) && !a->is_outside && !b->is_outside &&
           memcmp(a->options, b->options, sizeof a->options) == 0;
}

/* Until now, a copy has held its register's place in the list. */
static void find_registers(number_source *sources, size_t n_sources) {
    uint32_t listed[MOST_LISTED_SOURCES];
    size_t n_listed = 0;
    for (uint32_t i = 0; i < n_sources && n_listed < MOST_LISTED_SOURCES; i++) {
        number_source *s = &sources[i];
        if (!s->is_listed)
            continue;
        size_t equal = s->copy_of ? s->copy_of - 1 : 0;
        while (!s->copy_of && equal < n_listed && !is_same_register(s, &sources[listed[equal]]))
            equal++;
        if (equal < n_listed) {
            s->copy_of = (uint32_t)(register_of(sources, listed[equal]) - sources) + 1;
            s->kind = &COPY_SOURCE;
            memset(s->options, 0, sizeof s->options);
        }
        listed[n_listed++] = i;
    }
}

void sources_link(number_source *sources, size_t n_sources) {
    find_registers(sources, n_sources);
    for (size_t i = 0; i < n_sources; i++)
        sources[i].n_bits_read = sources[i].n_bits_used;
    for (size_t i = 0; i < n_sources; i++) {
        number_source *own = &sources[register_of(sources, i) - sources];
        for (unsigned depth = 0; depth < sources[i].n_bits_read; depth++)
            own->n_bits_used = MAX(own->n_bits_used, wired_depth(&sources[i].wiring, depth) + 1);
    }
}

bus make_wiring_gates(netlist *net, const number_source *source, const bus *top_bits) {
    const source_wiring *wiring = &source->wiring;
    bus number = {.n_bits = source->n_bits_read};
    for (unsigned depth = 0; depth < number.n_bits; depth++) {
        unsigned from = wired_depth(wiring, depth);
        wire bit = from < top_bits->n_bits ? top_bits->bits[top_bits->n_bits - 1 - from] : WIRE_0;
        for (uint32_t i = 0; i < wiring->delay && bit != WIRE_0; i++)
            bit = netlist_delay(net, bit, false);
        number.bits[number.n_bits - 1 - depth] =
            wiring->inverted >> depth & 1U ? netlist_not(net, bit) : bit;
    }
    return number;
}
