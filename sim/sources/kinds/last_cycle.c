/* Tells a ones counter that takes faults when to show its total. */
#include "sim/sources/kind.h"

static bool depends_on_length(const number_source *source) {
    (void)source;
    return true;
}

static uint32_t next_mark(sequence *s) {
    return (uint32_t)(s->cycle + 1 == s->length) << (SOURCE_BITS - 1);
}

const source_kind LAST_CYCLE_SOURCE = {{"last_cycle", ""},
                                       .is_ideal = true,
                                       .depends_on_length = depends_on_length,
                                       .next = next_mark};
