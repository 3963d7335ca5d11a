/* Where a plan's arrays lie in a workspace while it is stepped. A member whose name ends in _at is
 * an offset in words, and is 0 for an array that the stage does not have. */
#ifndef SIM_LAYERS_LAYOUT_H
#define SIM_LAYERS_LAYOUT_H

#include "sim/engines/layers/plan.h"

/* A column is position * n_samples + sample. */
typedef struct {
    uint32_t words_at, n_rows, n_positions, n_columns;
    uint32_t samples_at, positions_at; /* Each column's sample and position. */
} tensor;

/* The shared numbers of some generators, by bit and then by slot. */
typedef struct {
    uint32_t in_page, n_slots;
} number_planes;

/* kernels/layers/arguments.h explains the arrays. */
typedef struct {
    tensor in, out;
    window_layout windows;
    multiplier_layout multipliers;
    uint32_t map_at, lags_at, negatives_at, state_at, counts_at, totals_at;
    matrix_arguments
        matrices; /* `packed_at` is 0 unless tensor cores make the sum. `sum` is not set. */
    number_planes weight_numbers;
    uint32_t padding_in_page, selects_in_page;
} placed_stage;

/* A page holds the numbers that all samples share in one step. */
typedef struct {
    uint32_t n_samples;
    /* The words that a stage's tables may take. A CPU makes its tables as it goes, and has 0. */
    uint64_t most_table_words;
    bool has_tensor_cores;
    placed_stage *stages;
    uint32_t lengths_at, codes_at;
    number_planes input_numbers;
    uint32_t pages_at, page_words, n_pages;
    uint64_t n_words; /* The offsets are good only if this is within MOST_WORKSPACE_WORDS. */
} step_layout;

/* The first four members must be set. Of the batch it needs the plan, lengths and results. */
void lay_out_steps(const layer_batch *b, step_layout *places);

#endif
