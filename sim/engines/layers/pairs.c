#include "sim/engines/layers/pairs.h"

#include <string.h>

/* A device fills and adds so many words of rows at a time. */
enum { SLAB_WORDS = 1 << 24 };

/* An odd number of the cache's lines, so that the samples fall into different sets. */
static uint64_t levels_in_a_sample(const window_shape *w) {
    enum { LINE_LEVELS = 32 };
    uint64_t n_levels = count_values(padded_input(w));
    return n_levels < LINE_LEVELS ? n_levels : (divide_up(n_levels, LINE_LEVELS) | 1) * LINE_LEVELS;
}

static uint64_t words_of_levels(const window_shape *w, size_t n_samples) {
    return in_whole_vectors(divide_up(n_samples * levels_in_a_sample(w), 2));
}

static bool can_have_rows(const pair_layout *layout) {
    return most_words_of_place(layout) <= MOST_WORDS_OF_A_PLACE;
}

static uint64_t words_of_rows(const pair_layout *layout, layer_placement placement) {
    if (!placement.is_on_device || !can_have_rows(layout))
        return 0;
    uint64_t of_place = most_words_of_place(layout);
    return MAX(MIN(of_place * layout->n_places * layout->n_groups,
                   MIN(SLAB_WORDS, placement.most_words / 4)),
               of_place);
}

uint64_t pair_workspace_words(const planned_stage *planned, layer_placement placement,
                              size_t n_samples) {
    const window_shape *w = &planned->hardware->shape;
    return words_of_levels(w, n_samples) + in_whole_vectors(n_samples * count_values(w->out)) +
           words_of_rows(&planned->pairs.layout, placement);
}

/* In additions of one row. */
static double rows_worth_of_filling(const pair_table *table) {
    return (double)table->added.lattices.count + table->n_levels;
}

static double words_of_weights(const pair_layout *layout) {
    return (double)layout->n_groups * layout->n_places * layout->n_words;
}

double cost_of_filling(const planned_stage *planned) {
    return words_of_weights(&planned->pairs.layout) * rows_worth_of_filling(planned->pairs.table);
}

double cost_of_adding(const planned_stage *planned) {
    return words_of_weights(&planned->pairs.layout) *
           (double)count_positions(planned->hardware->shape.out);
}

static bool do_rows_pay(const layer_batch *b, layer_placement placement, size_t n_columns) {
    const pair_weights *pairs = &b->plan.stages->pairs;
    const pair_table *table = pairs->table;
    if (!table->all.starts || !can_have_rows(&pairs->layout))
        return !table->all.starts;
    if (b->pair_way != PAIRS_AS_PAYS)
        return b->pair_way == PAIRS_BY_ROWS;
    /* A device's rows wait for its memory and take more launches, so its arithmetic is cheap beside
     * them. */
    double of_a_lattice = placement.is_on_device ? 0.06 : 1.2;
    double saved = of_a_lattice * (double)table->all.lattices.count / table->n_levels;
    return saved * (double)n_columns > rows_worth_of_filling(table);
}

ALSO_FOR_AVX2 static bool has_negatives(const int32_t *codes, size_t n_codes) {
    int32_t any = 0;
    for (size_t i = 0; i < n_codes; i++)
        any |= codes[i];
    return any < 0;
}

/* Without a table, each level is its code. */
ALSO_FOR_AVX2 static void look_up_levels(const int16_t *restrict of_zero,
                                         const int32_t *restrict codes, size_t n_codes,
                                         int16_t *restrict levels) {
    for (size_t i = 0; !of_zero && i < n_codes; i++)
        levels[i] = (int16_t)codes[i];
    for (size_t i = 0; of_zero && i < n_codes; i++)
        levels[i] = of_zero[codes[i]];
}

static void write_levels(const pair_table *table, const layer_stage *s, const int32_t *codes,
                         int16_t *levels) {
    const window_shape *w = &s->shape;
    stochsim_shape padded = padded_input(w);
    size_t one = (size_t)1 << s->bits;
    const int16_t *of_zero =
        table->n_slots == 1 && table->n_levels == one ? NULL : table->levels + one;
    if (table->n_slots == 1 && !has_padding(w)) {
        look_up_levels(of_zero, codes, count_values(w->in), levels);
        return;
    }
    if (has_padding(w))
        memset(levels, 0, count_values(padded) * sizeof *levels);
    size_t n_runs = has_padding(w) ? w->in.height : 1, in_a_run = count_positions(w->in) / n_runs;
    levels += (size_t)w->padding[0] * padded.width + w->padding[1];
    for (size_t channel = 0, place = 0; channel < w->in.channels;
         channel++, levels += count_positions(padded)) {
        if (table->n_slots > 1)
            of_zero = table->levels + (place & (table->n_slots - 1)) * (2 * one + 1) + one;
        place = place + 1 < s->n_products ? place + 1 : 0;
        for (size_t y = 0; y < n_runs; y++, codes += in_a_run)
            look_up_levels(of_zero, codes, in_a_run, levels + y * padded.width);
    }
}

static void send_levels(workspace *w, const layer_batch *b, pair_arguments *a) {
    const layer_stage *s = stage_at(b, 0);
    size_t n_words = words_of_levels(&s->shape, b->n_samples), n_codes = count_values(s->shape.in);
    int16_t *levels = (int16_t *)w->calls->open(w, a->levels_at, n_words);
    for (size_t i = 0; levels && i < b->n_samples; i++) {
        write_levels(b->plan.stages->pairs.table, s, b->codes + i * n_codes,
                     levels + i * a->sample_stride);
        if (!a->zero_row && has_negatives(b->codes + i * n_codes, n_codes))
            a->zero_row = a->layout.n_levels;
    }
    a->n_rows = a->zero_row + 1 + a->layout.n_levels;
    w->calls->send(w, a->levels_at, n_words);
}

static pair_arguments arguments_of(const layer_batch *b) {
    const window_shape *w = &stage_at(b, 0)->shape;
    const pair_layout *layout = &b->plan.stages->pairs.layout;
    stochsim_shape padded = padded_input(w);
    uint32_t counts_at = (uint32_t)words_of_levels(w, b->n_samples);
    return (pair_arguments){
        .layout = *layout,
        .sample_stride = (uint32_t)levels_in_a_sample(w),
        .group_stride = (uint32_t)(count_values(padded) / w->n_groups),
        .row_stride = w->stride[0] * padded.width,
        .column_stride = w->stride[1],
        .out_width = w->out.width,
        .n_positions = (uint32_t)count_positions(w->out),
        .counts_at = counts_at,
        .rows_at = counts_at + (uint32_t)in_whole_vectors(b->n_samples * count_values(w->out)),
        .end_group = layout->n_groups,
        .end_place = layout->n_places};
}

static void launch(workspace *w, layer_launch *l, layer_kernel kernel, uint32_t n_in_group) {
    const pair_arguments *a = &l->arguments.add_pairs;
    l->kernel = kernel;
    l->n_rows = (a->end_group - a->first_group) * n_in_group;
    w->calls->launch(w, l);
}

/* A slab is several whole groups, or some places of one. */
static void add_in_slabs(workspace *w, layer_launch *l, uint64_t n_row_words) {
    pair_arguments *a = &l->arguments.add_pairs;
    uint32_t n_places = a->layout.n_places,
             n_fitting = (uint32_t)(n_row_words / a->n_rows / a->layout.n_words);
    uint32_t in_a_slab = (uint32_t)divide_up(n_places, divide_up(n_places, n_fitting));
    for (a->first_group = 0; a->first_group < a->layout.n_groups; a->first_group = a->end_group) {
        a->end_group = MIN(a->first_group + MAX(n_fitting / n_places, 1), a->layout.n_groups);
        for (a->first_place = 0; a->first_place < n_places; a->first_place = a->end_place) {
            a->end_place = MIN(a->first_place + in_a_slab, n_places);
            launch(w, l, FILL_PAIR_ROWS, a->end_place - a->first_place);
            launch(w, l, ADD_PAIR_ROWS, l->frame.end_column);
        }
    }
}

stochsim_status run_pairs(workspace *w, layer_placement placement, const layer_batch *b,
                          stochsim_error *error) {
    const layer_stage *s = stage_at(b, 0);
    size_t n_columns = b->n_samples * count_positions(s->shape.out),
           n_counts = b->n_samples * count_values(s->shape.out);
    layer_launch l = {.frame.end_column = (uint32_t)n_columns,
                      .weights = b->plan.stages->pairs.buffer,
                      .arguments.add_pairs = arguments_of(b)};
    pair_arguments *a = &l.arguments.add_pairs;
    send_levels(w, b, a);
    bool has_rows = do_rows_pay(b, placement, n_columns);
    if (has_rows && placement.is_on_device)
        add_in_slabs(w, &l, words_of_rows(&a->layout, placement));
    else
        launch(w, &l, has_rows ? ADD_PAIR_ROWS : ADD_PAIRS, l.frame.end_column);
    const uint32_t *counts = w->calls->fetch(w, a->counts_at, n_counts);
    if (counts && b->results->counts)
        memcpy(b->results->counts, counts, n_counts * sizeof *counts);
    TRY(workspace_status(w, error));
    return report_cycles(b, s, cycles_of_work(b->plan.stages, longest_length(b)), error);
}
