/* Pair counts on the CPU, for a tile of neurons and a block of columns. It is part of items.c. */
#ifndef SIM_LAYERS_PAIR_TILES_H
#define SIM_LAYERS_PAIR_TILES_H

#include "kernels/layers/pairs.h"

#include <string.h>

/* Each array of words has `width` of them, a tile's, for each of its members. */
typedef struct {
    const pair_arguments *a;
    const uint *weights;
    const int16_t *levels;
    uint group, first_unit, first_column, n_columns;
    uint *starts;        /* By column, where its window starts. */
    word *sums;          /* By column, what the latest places have added. */
    word *lower, *upper; /* By column, the totals of each half. */
    word *rows;          /* By place and level. */
} pair_tile;

KERNEL void load_codes(const pair_tile *t, size_t width, uint place, word *magnitudes,
                       word *negatives) {
    UNROLL
    for (size_t v = 0; v < width; v++) {
        word codes;
        memcpy(&codes,
               t->weights + codes_start(&t->a->layout, t->group, place) + t->first_unit +
                   v * VECTOR_UNITS,
               sizeof codes);
        magnitudes[v] = magnitudes_of(codes);
        negatives[v] = negatives_of(&t->a->layout, codes);
    }
}

KERNEL void add_level(const uint *weights, const uint *starts, size_t width, const word *magnitudes,
                      uint mask, word *counts) {
    for (const uint *l = weights + starts[0], *end = weights + starts[1]; l < end;
         l += LATTICE_WORDS) {
        uint inverse = l[0], fixed = l[1], shift = l[2], times = l[3];
        if (RARELY(times > 1)) {
            UNROLL
            for (size_t v = 0; v < width; v++)
                counts[v] += count_below(magnitudes[v], mask, inverse, fixed, shift) * times;
            continue;
        }
        UNROLL
        for (size_t v = 0; v < width; v++)
            counts[v] += count_below(magnitudes[v], mask, inverse, fixed, shift);
    }
}

KERNEL void fill_rows(const pair_tile *t, size_t width, uint place, word *zero) {
    const uint *weights = t->weights, *starts = weights + t->a->layout.added_at;
    uint mask = weights[t->a->layout.masks_at + place], n_levels = t->a->layout.n_levels,
         has_negatives = t->a->zero_row;
    word magnitudes[PAIR_TILE_VECTORS], negatives[PAIR_TILE_VECTORS],
        counts[PAIR_TILE_VECTORS] = {0};
    load_codes(t, width, place, magnitudes, negatives);
    for (size_t level = 0; level <= n_levels; level++) {
        add_level(weights, starts + level, width, magnitudes, mask, counts);
        UNROLL
        for (size_t v = 0; v < width; v++) {
            word row = zero[level * width + v] = with_signs(counts[v], negatives[v]);
            if (has_negatives)
                (zero - level * width)[v] = -row;
        }
    }
}

KERNEL void add_rows(const pair_tile *t, size_t width, uint first_place, size_t n_places) {
    const int16_t *levels[PAIR_PLACES_AT_ONCE];
    const word *zeros[PAIR_PLACES_AT_ONCE];
    for (size_t i = 0; i < n_places; i++) {
        word *zero = t->rows + (i * t->a->n_rows + t->a->zero_row) * width;
        fill_rows(t, width, first_place + (uint)i, zero);
        zeros[i] = zero;
        levels[i] = t->levels + t->weights[t->a->layout.offsets_at + first_place + i];
    }
    word *sums = t->sums;
    for (const uint *start = t->starts, *end = start + t->n_columns; start < end;
         start++, sums += width) {
        word sum[PAIR_TILE_VECTORS];
        size_t window = *start;
        UNROLL
        for (size_t v = 0; v < width; v++)
            sum[v] = sums[v];
        UNROLL
        for (size_t i = 0; i < n_places; i++) {
            const word *row = zeros[i] + levels[i][window] * (ptrdiff_t)width;
            UNROLL
            for (size_t v = 0; v < width; v++)
                sum[v] += row[v];
        }
        UNROLL
        for (size_t v = 0; v < width; v++)
            sums[v] = sum[v];
    }
}

KERNEL void add_directly(const pair_tile *t, size_t width, uint place) {
    const pair_layout *layout = &t->a->layout;
    const int16_t *levels = t->levels + t->weights[layout->offsets_at + place];
    const uint *weights = t->weights, *starts = weights + layout->all_at;
    uint mask = weights[layout->masks_at + place];
    word magnitudes[PAIR_TILE_VECTORS], negatives[PAIR_TILE_VECTORS], *sums = t->sums;
    load_codes(t, width, place, magnitudes, negatives);
    for (const uint *start = t->starts, *end = start + t->n_columns; start < end;
         start++, sums += width) {
        int level = levels[*start];
        word counts[PAIR_TILE_VECTORS] = {0};
        if (!level)
            continue;
        add_level(weights, starts + __builtin_abs(level), width, magnitudes, mask, counts);
        UNROLL
        for (size_t v = 0; v < width; v++)
            sums[v] += with_signs(counts[v], negatives[v] ^ (level < 0 ? ~0U : 0));
    }
}

KERNEL void widen_sums(const pair_tile *t, size_t width, bool is_first) {
    word *sums = t->sums, *lower = t->lower, *upper = t->upper;
    bool is_narrow = t->a->layout.is_narrow;
    for (size_t i = 0, n = t->n_columns * width; i < n; i++) {
        word sum = sums[i];
        lower[i] = (is_first ? splat(0) : lower[i]) + (is_narrow ? lower_half(sum) : sum);
        upper[i] = (is_first ? splat(0) : upper[i]) + upper_half(sum);
        sums[i] = splat(0);
    }
}

KERNEL void count_tile(const pair_tile *t, size_t width, bool has_rows) {
    const pair_layout *layout = &t->a->layout;
    memset(t->sums, 0, t->n_columns * width * sizeof *t->sums);
    for (uint place = 0; place < layout->n_places;) {
        uint first = place, end = MIN(place + layout->n_safe, layout->n_places);
        if (end < layout->n_places)
            end -= layout->n_safe % PAIR_PLACES_AT_ONCE;
        for (; has_rows && place + PAIR_PLACES_AT_ONCE <= end; place += PAIR_PLACES_AT_ONCE)
            add_rows(t, width, place, PAIR_PLACES_AT_ONCE);
        for (; place < end; place++) {
            if (has_rows)
                add_rows(t, width, place, 1);
            else
                add_directly(t, width, place);
        }
        widen_sums(t, width, !first);
    }
}

/* A picture's counts are transposed a few columns at a time, which fill a line of the cache. */
static void deliver_half(const pair_tile *t, uint *memory, const uint *totals, size_t stride,
                         uint first_neuron) {
    enum { AT_A_TIME = 16 };
    const pair_arguments *a = t->a;
    size_t n_positions = a->n_positions, n_live = MIN(stride, a->layout.n_words - t->first_unit);
    n_live =
        first_neuron < a->layout.group_rows ? MIN(n_live, a->layout.group_rows - first_neuron) : 0;
    for (uint done = 0, n = 1; n_live && done < t->n_columns; done += n, totals += n * stride) {
        uint column = t->first_column + done;
        uint *counts = memory + count_start(a, t->group, column) + first_neuron * n_positions;
        n = MIN(MIN(t->n_columns - done, AT_A_TIME), a->n_positions - column % a->n_positions);
        if (n_positions == 1)
            memcpy(counts, totals, n_live * sizeof *counts);
        for (size_t neuron = 0; n_positions > 1 && neuron < n_live; neuron++)
            for (size_t i = 0; i < n; i++)
                counts[neuron * n_positions + i] = totals[i * stride + neuron];
    }
}

APART void run_pair_tile(pair_tile t, uint *memory, bool has_rows) {
    size_t width = divide_up(t.a->layout.n_words - t.first_unit, VECTOR_UNITS);
    for (uint i = 0; i < t.n_columns; i++)
        t.starts[i] = window_start(t.a, t.group, t.first_column + i);
    if (width == 1)
        count_tile(&t, 1, has_rows);
    else if (width == 2)
        count_tile(&t, 2, has_rows);
    else
        count_tile(&t, width = PAIR_TILE_VECTORS, has_rows);
    deliver_half(&t, memory, (const uint *)t.lower, width * VECTOR_UNITS, t.first_unit);
    if (t.a->layout.is_narrow)
        deliver_half(&t, memory, (const uint *)t.upper, width * VECTOR_UNITS,
                     t.a->layout.n_words + t.first_unit);
}

/* A part's rows are the tiles of all groups. */
static void run_pair_part(const host_launch *l, launch_part part, uint32_t *scratch) {
    enum { TILE_UNITS = PAIR_TILE_VECTORS * VECTOR_UNITS };
    const pair_arguments *a = &l->launch->arguments.add_pairs;
    uint n_tiles = (uint)divide_up(a->layout.n_words, TILE_UNITS),
         n_columns = part.end_column - part.first_column;
    uint in_a_block = (uint)divide_up(n_columns, divide_up(n_columns, l->block_size));
    size_t n_vectors = (size_t)l->block_size * PAIR_TILE_VECTORS;
    pair_tile t = {.a = a,
                   .weights = l->launch->weights->words,
                   .levels = (const int16_t *)(l->memory + a->levels_at),
                   .sums = (word *)scratch};
    t.lower = t.sums + n_vectors;
    t.upper = t.lower + n_vectors;
    t.starts = (uint *)(t.upper + n_vectors);
    t.rows = t.upper + n_vectors + l->block_size;
    for (t.first_column = part.first_column; t.first_column < part.end_column;
         t.first_column += in_a_block) {
        t.n_columns = MIN(in_a_block, part.end_column - t.first_column);
        for (uint row = part.first_row; row < part.end_row; row++) {
            t.group = row / n_tiles;
            t.first_unit = row % n_tiles * TILE_UNITS;
            run_pair_tile(t, l->memory, l->launch->kernel == ADD_PAIR_ROWS);
        }
    }
}

#endif
