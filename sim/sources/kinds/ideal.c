/* Ideal random numbers. */
#include "sim/sources/kind.h"

static bool always(const number_source *source) {
    (void)source;
    return true;
}

static uint32_t next_shared(sequence *s) {
    return unit_draw(&s->generator);
}

const source_kind RANDOM_SOURCE = {{"random", "ideal random numbers, independent in every lane"},
                                   .is_per_lane = true,
                                   .is_ideal = true};

const source_kind SHARED_SOURCE = {{"shared", "ideal random numbers that all lanes share"},
                                   .is_ideal = true,
                                   .n_independent = 1 << 16,
                                   .varies_by_trial = always,
                                   .next = next_shared,
                                   .is_only_stepped = true};
