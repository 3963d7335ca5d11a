#include "sce/search/known.h"

#include "sim/sources/kinds/lfsr/register.h"

#include <string.h>

/* The choice for one source, within a construction that has a number of forms. */
typedef struct {
    const search_space *space;
    const source_space *source;
    uint32_t index, form;
    uint32_t *choice;
} known_source;

static void set_part(const known_source *k, source_part part, uint32_t value) {
    size_t digit = k->source->firsts[part];
    if (count_digits(k->source, part))
        k->choice[digit] = value % k->space->digits.items[digit].base;
}

/* Equal registers become one, even where sharing is not varied. */
static void share_first(const known_source *k) {
    const source_space *first = k->space->sources.items;
    set_part(k, PART_SHARE, 1);
    for (source_part part = PART_SEED; part < PART_ORDER; part++)
        if (count_digits(first, part))
            set_part(k, part, k->choice[first->firsts[part]]);
}

static void set_order(const known_source *k, bool reverses, uint32_t rotation) {
    unsigned n_bits = k->source->n_bits;
    uint8_t order[SOURCE_BITS] = {0};
    for (unsigned depth = 0; depth < SOURCE_BITS; depth++)
        order[depth] = (uint8_t)depth;
    for (uint32_t depth = 0; depth < count_digits(k->source, PART_ORDER); depth++) {
        uint32_t rotated = (depth + rotation) % n_bits, place = depth;
        while (order[place] != (reverses ? n_bits - 1 - rotated : rotated))
            place++;
        k->choice[k->source->firsts[PART_ORDER] + depth] = place - depth;
        order[place] = order[depth];
    }
}

static void set_inverted(const known_source *k, uint32_t depths) {
    for (size_t depth = 0; depth < count_digits(k->source, PART_INVERT); depth++)
        k->choice[k->source->firsts[PART_INVERT] + depth] = depths >> depth & 1U;
}

/* Salehi's, which on a ramp is Hammersley's set. Further pairs are rotated. */
static void shared_and_reversed(const known_source *k) {
    share_first(k);
    set_order(k, k->index % 2, k->index / 2 * (k->source->n_bits / 2 + k->form));
}

/* Ichihara's circular shift. Form 0 is one source for all, which suits correlated circuits. */
static void shared_and_rotated(const known_source *k) {
    share_first(k);
    set_order(k, false, k->index * k->form);
}

/* Zaremba's set inverts every other bit of Hammersley's. */
static void shared_and_inverted(const known_source *k) {
    static const uint32_t MASKS[] = {0x55555555, 0xaaaaaaaa, UINT32_MAX};
    share_first(k);
    set_order(k, k->index % 2 && k->form < COUNT_OF(MASKS), 0);
    set_inverted(k, k->index % 2 ? MASKS[k->form % COUNT_OF(MASKS)] : 0);
}

/* Isolators between the readers of one register. */
static void shared_and_delayed(const known_source *k) {
    share_first(k);
    set_part(k, PART_DELAY, k->index * (k->form + 1));
}

static void successive_dimensions(const known_source *k) {
    set_part(k, PART_SHARE, 0);
    set_part(k, PART_DIMENSION, k->index + k->form);
}

/* Form 1 also reverses every other register, and form 2 gives each its own taps. */
static void evenly_spaced(const known_source *k) {
    enum { WIDEST_STEPPED = 16 };
    uint32_t width = k->source->n_bits, state = scatter(k->index, 0);
    if (count_digits(k->source, PART_SEED) && width <= WIDEST_STEPPED) {
        uint32_t taps = k->source->own.options[LFSR_TAPS];
        taps = taps ? taps : lfsr_default_taps(width);
        lfsr leap = {.width = width,
                     .taps = taps,
                     .steps = k->index * low_bits(width) / (uint32_t)k->space->sources.count,
                     .feedback_mask = lfsr_feedback_mask(width, taps)};
        state = lfsr_advance(leap, 1);
    }
    set_part(k, PART_SHARE, 0);
    set_part(k, PART_SEED, state - 1);
    set_order(k, k->form == 1 && k->index % 2, 0);
    if (k->form == 2)
        set_part(k, PART_TAPS, k->index);
}

static void as_given(const known_source *k) {
    (void)k;
}

bool known_choice(const search_space *space, size_t index, uint32_t *choice) {
    unsigned n_bits = space->sources.items->n_bits;
    const struct {
        void (*choose)(const known_source *k);
        size_t n_forms;
    } constructions[] = {{shared_and_reversed, n_bits},
                         {as_given, 1},
                         {evenly_spaced, 3},
                         {successive_dimensions, 8},
                         {shared_and_inverted, 6},
                         {shared_and_rotated, n_bits},
                         {shared_and_delayed, 8}};
    size_t which = 0;
    for (; which < COUNT_OF(constructions) && index >= constructions[which].n_forms; which++)
        index -= constructions[which].n_forms;
    if (which == COUNT_OF(constructions))
        return false;
    memcpy(choice, space->start.items, space->start.count * sizeof *choice);
    for (uint32_t i = 0; i < space->sources.count; i++)
        constructions[which].choose(&(known_source){.space = space,
                                                    .source = &space->sources.items[i],
                                                    .index = i,
                                                    .form = (uint32_t)index,
                                                    .choice = choice});
    return true;
}
