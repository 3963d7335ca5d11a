/* Marks where a signal's samples begin. In hardware it is a strobe from outside. */
#include "sim/sources/kind.h"

static bool depends_on_length(const number_source *source) {
    (void)source;
    return true;
}

static uint32_t next_mark(sequence *s) {
    return (uint32_t)(s->cycle % s->length == 0) << (SOURCE_BITS - 1);
}

const source_kind FIRST_CYCLE_SOURCE = {{"first_cycle", ""},
                                        .is_ideal = true,
                                        .depends_on_length = depends_on_length,
                                        .next = next_mark};
