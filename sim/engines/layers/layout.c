#include "sim/engines/layers/layout.h"

#include "sim/engines/layers/workspace.h"

enum { MOST_PAGE_WORDS = 1 << 20 };

static uint32_t take(step_layout *places, uint64_t n_words) {
    uint64_t place = places->n_words;
    places->n_words += in_whole_vectors(n_words);
    return (uint32_t)place;
}

static uint32_t take_in_page(step_layout *places, uint64_t n_words) {
    uint64_t place = places->page_words;
    places->page_words = (uint32_t)MIN(place + in_whole_vectors(n_words), MOST_WORKSPACE_WORDS);
    return (uint32_t)place;
}

static uint32_t take_like(step_layout *places, tensor t) {
    return take(places, (uint64_t)t.n_rows * t.n_columns);
}

static tensor take_tensor(step_layout *places, stochsim_shape shape) {
    uint64_t n_columns = in_whole_vectors(count_positions(shape) * places->n_samples);
    tensor t = {.n_rows = shape.channels,
                .n_positions = (uint32_t)count_positions(shape),
                .n_columns = (uint32_t)n_columns};
    t.samples_at = take(places, n_columns);
    t.positions_at = take(places, n_columns);
    t.words_at = take_like(places, t);
    return t;
}

static multiplier_layout choose_multipliers(const layer_sources *sources, const layer_stage *s) {
    multiplier_layout m = {.weights = WEIGHTS_STREAMED,
                           .bits = s->bits,
                           .is_bipolar = s->is_bipolar,
                           .sharing = s->multiplier == MULTIPLIER_NONE
                                          ? SHARED_BY_LAYER
                                          : sources->sharing[SIDE_WEIGHTS],
                           .sobol_start = s->sobol_start};
    for (size_t i = 0; i < N_OWN_DIRECTIONS; i++)
        m.directions[i] = s->directions[i];
    if (s->multiplier == MULTIPLIER_CONDITIONAL)
        m.weights = WEIGHTS_CONDITIONAL;
    else if (s->multiplier == MULTIPLIER_GATE && sources->is_random)
        m.weights = m.sharing == SHARED_BY_NONE ? WEIGHTS_DRAWN : WEIGHTS_RANDOM;
    return m;
}

static void place_weight_streams(const layer_stage *s, step_layout *places, placed_stage *p) {
    multiplier_layout *m = &p->multipliers;
    uint64_t n_codes = (uint64_t)p->out.n_rows * s->n_padded, n_slots = 1;
    if (m->sharing != SHARED_BY_LAYER)
        n_slots = m->sharing == SHARED_BY_POSITION ? s->n_padded : n_codes;
    m->streams_at = take(places, n_codes);
    p->weight_numbers = (number_planes){.in_page = take_in_page(places, n_slots * s->bits),
                                        .n_slots = (uint32_t)n_slots};
    if (s->counting == COUNT_SIGNED)
        m->weight_signs_at = take(places, n_codes);
}

/* Tables are many times as large as the windows. If they do not fit, they cover some columns at a
 * time. */
static void place_tables(const layer_stage *s, step_layout *places, placed_stage *p) {
    uint64_t a_column = (uint64_t)s->shape.n_groups * s->n_padded * TABLE_ENTRIES(s->bits);
    uint64_t n_fitting = places->most_table_words / a_column / COLUMN_MULTIPLE * COLUMN_MULTIPLE;
    uint64_t n_columns = MIN(MAX(n_fitting, COLUMN_MULTIPLE), p->out.n_columns);
    p->multipliers.table_columns = (uint32_t)n_columns;
    p->multipliers.tables_at = take(places, n_columns * a_column);
}

static uint64_t words_in_windows(const layer_stage *s, const placed_stage *p) {
    return (uint64_t)s->shape.n_groups * p->out.n_columns * s->n_padded;
}

static void place_windows(const layer_stage *s, step_layout *places, placed_stage *p) {
    p->map_at = take(places, (uint64_t)s->shape.n_taps * p->out.n_columns);
    p->padding_in_page = take_in_page(places, 1);
    p->windows = (window_layout){.streams_at = take(places, words_in_windows(s, p)),
                                 .n_products = s->n_products,
                                 .n_padded = s->n_padded,
                                 .group_rows = group_rows(&s->shape),
                                 .n_chunks = s->n_chunks,
                                 .n_last_products = s->n_last_products};
}

static void place_sum(const layer_batch *b, const layer_stage *s, step_layout *places,
                      placed_stage *p) {
    multiplier_layout *m = &p->multipliers;
    *m = choose_multipliers(sources_of(b), s);
    if (m->weights == WEIGHTS_CONDITIONAL)
        m->ones_at = take(places, words_in_windows(s, p));
    if (s->counting == COUNT_SIGNED) {
        m->input_codes_at = take(places, words_in_windows(s, p));
        p->negatives_at = take_like(places, p->out);
    }
    if (has_tables(m->weights) && places->most_table_words)
        place_tables(s, places, p);
    if (m->weights == WEIGHTS_STREAMED)
        place_weight_streams(s, places, p);
    if (s->counting == COUNT_SELECTED)
        p->selects_in_page = take_in_page(places, s->n_padded);
}

/* Tensor cores take whole blocks of inputs and of neurons, so those must be mostly full. */
static void place_matrices(const planned_stage *planned, step_layout *places, placed_stage *p) {
    const layer_stage *s = planned->hardware;
    if (!places->has_tensor_cores || planned->faulty & FAULTS_IN_A_SUM ||
        s->multiplier != MULTIPLIER_GATE || !s->is_bipolar ||
        p->multipliers.weights != WEIGHTS_STREAMED || s->counting != COUNT_EXACT ||
        s->accumulates || s->n_products < MATRIX_INPUTS / 2 || group_rows(&s->shape) < MATRIX_ROWS)
        return;
    matrix_arguments *m = &p->matrices;
    m->n_groups = s->shape.n_groups;
    m->n_blocks = (uint32_t)divide_up(s->n_padded, MATRIX_INPUTS);
    m->n_packed_neurons = (uint32_t)in_whole_vectors(group_rows(&s->shape));
    m->packed_at = take(places, (uint64_t)m->n_groups * (p->out.n_columns + m->n_packed_neurons) *
                                    m->n_blocks * MATRIX_INPUTS);
}

static void place_stage(const layer_batch *b, size_t index, tensor in, step_layout *places) {
    const layer_stage *s = stage_at(b, index);
    placed_stage *p = &places->stages[index];
    *p = (placed_stage){.in = in,
                        .out = s->kind == STAGE_NONE ? in : take_tensor(places, s->shape.out)};
    if (s->kind == STAGE_SUM || s->kind == STAGE_RECTIFIER)
        p->state_at = s->accumulates ? p->out.words_at : take_like(places, p->out);
    if (s->kind == STAGE_SUM || s->kind == STAGE_LARGEST)
        place_windows(s, places, p);
    if (s->kind == STAGE_SUM) {
        place_sum(b, s, places, p);
        place_matrices(&b->plan.stages[index], places, p);
    }
    if (s->kind == STAGE_LARGEST)
        p->lags_at = take(places, words_in_windows(s, p));
    if (s->accumulates || b->results[index].counts)
        p->counts_at = take(places, b->n_lengths * p->out.n_rows * p->out.n_columns);
    if (p->counts_at && !s->accumulates)
        p->totals_at = take_like(places, p->out);
}

void lay_out_steps(const layer_batch *b, step_layout *places) {
    const layer_stage *first = stage_at(b, 0);
    size_t n_slots = sources_of(b)->is_random ? 0 : b->plan.stages->sources->n_slots[SIDE_INPUTS];
    places->n_words = places->page_words = 0;
    places->lengths_at = take(places, b->n_lengths);
    tensor in = take_tensor(places, first->shape.in);
    places->codes_at = take_like(places, in);
    places->input_numbers = (number_planes){
        .in_page = take_in_page(places, n_slots * first->bits + 1), .n_slots = (uint32_t)n_slots};
    for (size_t i = 0; i < b->plan.n_stages; in = places->stages[i++].out)
        place_stage(b, i, in, places);
    places->n_pages = MIN(count_steps(b), MAX(MOST_PAGE_WORDS / places->page_words, 1));
    places->pages_at = take(places, (uint64_t)places->n_pages * places->page_words);
}
