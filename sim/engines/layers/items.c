#include "sim/engines/layers/items.h"

#ifndef VECTOR_UNITS
#define VECTOR_UNITS 4
#define PATH baseline
#endif
#define WAYS 1

/* clang-format off */
#include "kernels/word_c.h"
#include "kernels/logic.h"
#include "kernels/random.h"
#include "kernels/rate.h"
#include "kernels/chance.h"
#include "kernels/layers/lanes_c.h"
#include "kernels/layers/item.h"
#include "kernels/layers/streams.h"
#include "kernels/layers/adders.h"
#include "kernels/layers/tables.h"
#include "kernels/layers/sums.h"
#include "sim/engines/layers/pair_tiles.h"
/* clang-format on */

/* An odd number of vectors, so that neighbours fall into different sets of the cache. */
typedef struct {
    low_count low;
    upper_count upper;
    word spare;
} neuron_count;

_Static_assert(sizeof(neuron_count) == NEURON_SCRATCH_VECTORS * sizeof(word), "see items.h");

/* Copies that no store can change, so that their members stay in registers. */
#define OWN_COPIES(it, a)                    \
    const launch_frame frame = *(it).frame;  \
    const __typeof__(*(a)) arguments = *(a); \
    (it).frame = &frame;                     \
    (a) = &arguments

APART void use_sound_counts(work_item it, const sum_arguments *a, uint neuron, uint n_live,
                            step_counts *counts) {
    use_counts(it, a, false, neuron, n_live, counts);
}

APART void use_any_counts(work_item it, const sum_arguments *a, uint neuron, uint n_live,
                          step_counts *counts) {
    use_counts(it, a, true, neuron, n_live, counts);
}

APART void sum_streamed(work_item it, const sum_arguments *a, neuron_block all) {
    OWN_COPIES(it, a);
    for (uint done = 0; done < all.n_live; done += NEURONS) {
        neuron_block block = {all.group, all.first + done, MIN(all.n_live - done, NEURONS)};
        low_count low[NEURONS];
        upper_count upper[NEURONS];
        step_counts counts[NEURONS];
        UNROLL
        for (uint n = 0; n < NEURONS; n++)
            start_count(a, &low[n], &upper[n]);
        count_streamed(it, a, block, low, upper);
        UNROLL
        for (uint n = 0; n < NEURONS; n++)
            end_count(a, &low[n], &upper[n], &counts[n]);
        use_sound_counts(it, a, block.first, block.n_live, counts);
    }
}

APART void fill_tables(work_item it, const sum_arguments *a, uint group, uint first, uint *tables) {
    OWN_COPIES(it, a);
    for (size_t i = 0; i < BUNDLE_PRODUCTS; i++)
        fill_table(it, &a->windows, &a->multipliers, group, first + (uint)i,
                   tables + i * TABLE_ENTRIES(a->multipliers.bits) * VECTOR_UNITS);
}

APART void add_tabled_bundle(work_item it, const sum_arguments *a, bundle c, uint n_live,
                             neuron_count *counts) {
    OWN_COPIES(it, a);
    for (neuron_count *count = counts; count < counts + n_live; count++, c.neuron++) {
        __builtin_prefetch(it.weights + (size_t)(c.neuron + 8) * a->windows.n_padded + c.first);
        low_count low = count->low;
        word carry = add_tabled(it, a, c, &low);
        UNROLL
        for (uint k = 0; k < LOW_PLANES; k++)
            count->low.planes[k] = low.planes[k];
        carry_up(&count->upper, 1, c.first / BUNDLE_PRODUCTS, &carry);
    }
}

APART void add_any_bundle(work_item it, const sum_arguments *a, bundle c, uint n_live,
                          neuron_count *counts) {
    OWN_COPIES(it, a);
    for (neuron_count *count = counts; count < counts + n_live; count++, c.neuron++) {
        word carry = add_any(it, a, c, &count->low);
        carry_up(&count->upper, 1, c.first / BUNDLE_PRODUCTS, &carry);
    }
}

/* All neurons take one bundle before any takes the next, so its tables stay in the first cache. */
static void sum_by_bundles(work_item it, const sum_arguments *a, bool is_any, neuron_block block,
                           uint *scratch) {
    neuron_count *running = (neuron_count *)scratch;
    uint *tables = (uint *)(running + block.n_live);
    for (uint n = 0; n < block.n_live; n++)
        start_count(a, &running[n].low, &running[n].upper);
    for (uint first = 0; first < a->windows.n_padded; first += BUNDLE_PRODUCTS) {
        if (has_tables(a->multipliers.weights))
            fill_tables(it, a, block.group, first, tables);
        (is_any ? add_any_bundle : add_tabled_bundle)(
            it, a, (bundle){block.group, block.first, first, tables}, block.n_live, running);
    }
    for (uint done = 0; done < block.n_live; done += ADDERS) {
        uint n_live = MIN(block.n_live - done, ADDERS);
        step_counts counts[ADDERS];
        for (uint n = 0; n < ADDERS; n++) {
            const neuron_count *count = &running[done + (n < n_live ? n : 0)];
            end_count(a, &count->low, &count->upper, &counts[n]);
            if (a->counter.counting == COUNT_SPLIT_OR && n < n_live)
                end_split_or(it, a, block.first + done + n, &counts[n]);
        }
        (is_any ? use_any_counts : use_sound_counts)(it, a, block.first + done, n_live, counts);
    }
}

#define DEFINE_ROWS(name, function, type)                                                   \
    APART void rows_of_##name(work_item it, const layer_launch *launch, launch_part part) { \
        const type *a = &launch->arguments.function;                                        \
        OWN_COPIES(it, a);                                                                  \
        for (uint row = part.first_row; row < part.end_row; row++)                          \
            for (it.column = part.first_column; it.column < part.end_column;                \
                 it.column += VECTOR_UNITS)                                                 \
                function(it, a, row);                                                       \
    }
EACH_ROW_KERNEL(DEFINE_ROWS)

#define JOIN(a, b) a##b
#define RUNNER_OF(path) JOIN(run_part_, path)

void RUNNER_OF(PATH)(const host_launch *l, launch_part part, uint32_t *scratch) {
#define LIST_ROWS(name, function, type) rows_of_##name,
    static void (*const ROWS_OF[])(work_item, const layer_launch *,
                                   launch_part) = {EACH_ROW_KERNEL(LIST_ROWS)};
    const layer_launch *launch = l->launch;
    const sum_arguments *a = &launch->arguments.sum;
    if (is_of_pairs(launch->kernel)) {
        run_pair_part(l, part, scratch);
        return;
    }
    work_item it = {.frame = &launch->frame,
                    .memory = l->memory,
                    .weights = launch->weights ? launch->weights->words : NULL,
                    .rate = l->rate};
    if (launch->kernel < COUNT_OF(ROWS_OF)) {
        ROWS_OF[launch->kernel](it, launch, part);
        return;
    }
    for (it.column = part.first_column; it.column < part.end_column; it.column += VECTOR_UNITS) {
        for (uint row = part.first_row; row < part.end_row; row++) {
            neuron_block block = block_at(&a->windows, row, l->block_size);
            if (launch->kernel == SUM_STREAMED)
                sum_streamed(it, a, block);
            else
                sum_by_bundles(it, a, launch->kernel == SUM_ANY, block, scratch);
        }
    }
}
