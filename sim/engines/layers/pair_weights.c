#include "sim/engines/layers/pair_weights.h"

#include <string.h>

/* Up to this length two counts share a word. */
enum { MOST_NARROW_CYCLES = 4096 };
/* A CPU reads whole tiles, also past a place's last word. */
enum { SPARE_WORDS = 64 };

static uint32_t take(uint64_t *n_taken, uint64_t n_words) {
    uint64_t place = *n_taken;
    *n_taken += divide_up(n_words, LATTICE_WORDS) * LATTICE_WORDS;
    return (uint32_t)place;
}

static uint32_t in_each_half(const pair_layout *layout, uint32_t value) {
    return layout->is_narrow ? value * 0x10001U : value;
}

static void write_lists(const pair_weights *pairs, const lattice_lists *lists, uint32_t starts_at,
                        uint32_t lattices_at) {
    uint32_t *words = pairs->buffer->words, *to = words + lattices_at;
    for (size_t level = 0; lists->starts && level < pairs->layout.n_levels + 2; level++)
        words[starts_at + level] = lattices_at + lists->starts[level] * LATTICE_WORDS;
    EACH (l, lists->lattices) {
        *to++ = in_each_half(&pairs->layout, ~l->point & low_bits(l->shift));
        *to++ = in_each_half(&pairs->layout, low_bits(l->shift));
        *to++ = l->shift;
        *to++ = l->times;
    }
}

static void write_places(const pair_weights *pairs, const layer_sources *sources,
                         const layer_stage *s) {
    const window_shape *w = &s->shape;
    stochsim_shape padded = padded_input(w);
    uint32_t *words = pairs->buffer->words;
    for (uint32_t place = 0; place < s->n_products; place++) {
        uint32_t tap = place % w->n_taps, y = tap / w->window[1] * w->dilation[0],
                 x = tap % w->window[1] * w->dilation[1];
        uint32_t mask =
            s->multiplier == MULTIPLIER_CONDITIONAL
                ? mirror_bits(place)
                : tap_at(sources, s, SIDE_WEIGHTS, weight_slot(sources, s, 0, place)).inverted;
        words[pairs->layout.masks_at + place] =
            in_each_half(&pairs->layout, mask >> (SOURCE_BITS - s->bits));
        words[pairs->layout.offsets_at + place] =
            (place / w->n_taps * padded.height + y) * padded.width + x;
    }
}

/* The kernels read the inputs with their padding, so that must not be most of them. */
static bool has_modest_padding(const window_shape *w) {
    stochsim_shape padded = padded_input(w);
    return (double)padded.height * padded.width <=
           4.0 * (double)(count_positions(w->in) + w->n_taps);
}

stochsim_status pair_weights_start(pair_weights *pairs, const pair_table *table,
                                   const layer_sources *sources, const layer_stage *s,
                                   stochsim_error *error) {
    bool is_narrow = table->length <= MOST_NARROW_CYCLES;
    uint32_t n_rows = group_rows(&s->shape);
    *pairs = (pair_weights){
        .table = table,
        .layout = {.n_levels = table->n_levels,
                   .n_places = s->n_products,
                   .n_groups = s->shape.n_groups,
                   .group_rows = n_rows,
                   .n_words = (uint32_t)divide_up(n_rows, is_narrow ? 2 * PAIR_ITEM_WORDS
                                                                    : PAIR_ITEM_WORDS) *
                              PAIR_ITEM_WORDS,
                   .is_narrow = is_narrow,
                   .n_safe = is_narrow ? INT16_MAX / table->length : s->n_products}};
    pair_layout *layout = &pairs->layout;
    uint64_t n_words = 0;
    layout->added_at = take(&n_words, table->n_levels + 2);
    layout->all_at = take(&n_words, table->n_levels + 2);
    uint32_t added_at = take(&n_words, table->added.lattices.count * LATTICE_WORDS);
    uint32_t all_at = take(&n_words, table->all.lattices.count * LATTICE_WORDS);
    layout->masks_at = take(&n_words, s->n_products);
    layout->offsets_at = take(&n_words, s->n_products);
    layout->codes_at =
        take(&n_words, (uint64_t)s->shape.n_groups * s->n_products * layout->n_words + SPARE_WORDS);
    if (!has_modest_padding(&s->shape) || n_words > INT32_MAX ||
        (!table->all.starts && most_words_of_place(layout) > MOST_WORDS_OF_A_PLACE))
        return STOCHSIM_OK;
    pairs->buffer = weight_codes_new(n_words);
    if (!pairs->buffer)
        return NO_MEMORY(error);
    memset(pairs->buffer->words, 0, n_words * sizeof(uint32_t));
    write_lists(pairs, &table->added, layout->added_at, added_at);
    write_lists(pairs, &table->all, layout->all_at, all_at);
    write_places(pairs, sources, s);
    return STOCHSIM_OK;
}

static uint32_t in_a_half(uint32_t code) {
    return (code | code >> 16) & 0xffffU;
}

/* The rows are transposed a few at a time, which fill whole lines of the cache. */
static void pack_group(const pair_layout *layout, const uint32_t *restrict codes, size_t n_padded,
                       uint32_t *restrict packed) {
    enum { AT_A_TIME = 16 };
    size_t n_words = layout->n_words, n_lower = MIN(n_words, layout->group_rows),
           n_upper = layout->group_rows - n_lower;
    for (size_t first = 0; first < n_lower; first += AT_A_TIME) {
        size_t end = MIN(first + AT_A_TIME, n_lower), end_of_both = MIN(MAX(n_upper, first), end);
        for (size_t place = 0; place < layout->n_places; place++) {
            const uint32_t *lower = codes + place,
                           *upper = lower + (n_upper ? n_words * n_padded : 0);
            for (size_t i = first; i < end_of_both; i++)
                packed[place * n_words + i] =
                    in_a_half(lower[i * n_padded]) | in_a_half(upper[i * n_padded]) << 16;
            for (size_t i = end_of_both; i < end; i++)
                packed[place * n_words + i] = in_a_half(lower[i * n_padded]);
        }
    }
}

void pair_weights_set(pair_weights *pairs, const layer_stage *s, const weight_codes *codes) {
    const pair_layout *layout = &pairs->layout;
    for (size_t group = 0; group < layout->n_groups; group++)
        pack_group(layout, codes->words + group * layout->group_rows * s->n_padded, s->n_padded,
                   pairs->buffer->words + layout->codes_at +
                       group * layout->n_places * layout->n_words);
    pairs->buffer->version++;
}
