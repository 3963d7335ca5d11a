/* Sources that mark one cycle. In hardware each is a strobe from outside. */
#include "sim/sources/kind.h"

static bool depends_on_length(const number_source *source) {
    (void)source;
    return true;
}

static uint32_t mark_if(bool is_marked) {
    return (uint32_t)is_marked << (SOURCE_BITS - 1);
}

/* Where a signal's samples begin. */
static uint32_t mark_first_cycle(sequence *s) {
    return mark_if(s->cycle % s->length == 0);
}

/* When a ones counter that takes faults shows its total. A first option replaces the length. */
static uint32_t mark_last_cycle(sequence *s) {
    return mark_if(s->cycle + 1 == (s->source->options[0] ? s->source->options[0] : s->length));
}

static uint32_t give_cycle(sequence *s) {
    return s->cycle;
}

const source_kind FIRST_CYCLE_SOURCE = {{"first_cycle", ""},
                                        .is_ideal = true,
                                        .depends_on_length = depends_on_length,
                                        .next = mark_first_cycle};

const source_kind LAST_CYCLE_SOURCE = {{"last_cycle", ""},
                                       .is_ideal = true,
                                       .depends_on_length = depends_on_length,
                                       .next = mark_last_cycle};

const source_kind CYCLE_SOURCE = {{"cycle", ""}, .is_ideal = true, .next = give_cycle};
