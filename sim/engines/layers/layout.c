#include "sim/engines/layers/layout.h"

enum { MOST_PAGE_WORDS = 1 << 20, MOST_VECTOR_UNITS = 16 };

static uint64_t in_whole_vectors(uint64_t n_words) {
    return divide_up(n_words, COLUMN_MULTIPLE) * COLUMN_MULTIPLE;
}

static uint32_t take(layout *places, uint64_t n_words) {
    uint64_t place = places->n_words;
    places->n_words += in_whole_vectors(n_words);
    return (uint32_t)place;
}

static uint32_t take_in_page(layout *places, uint64_t n_words) {
    uint64_t place = places->page_words;
    places->page_words = (uint32_t)MIN(place + in_whole_vectors(n_words), MOST_WORKSPACE_WORDS);
    return (uint32_t)place;
}

static uint32_t take_like(layout *places, tensor t) {
    return take(places, (uint64_t)t.n_rows * t.n_columns);
}

static tensor take_tensor(layout *places, stochsim_shape shape) {
    uint64_t n_columns = in_whole_vectors(count_positions(shape) * places->n_samples);
    tensor t = {0,
                shape.channels,
                (uint32_t)count_positions(shape),
                (uint32_t)n_columns,
                take(places, n_columns),
                .positions = 0};
    t.positions = take(places, n_columns);
    t.place = take_like(places, t);
    return t;
}

layer_stage stage_over(const layout *places, tensor t, layer_stage stage) {
    stage.n_rows = t.n_rows;
    stage.n_columns = t.n_columns;
    stage.n_live_columns = t.n_positions * places->n_samples;
    stage.n_positions = t.n_positions;
    stage.samples = t.samples;
    stage.positions = t.positions;
    stage.to = t.place;
    return stage;
}

static uint32_t weights_of(const run_plan *plan, const layer *l) {
    if (l->has_multipliers && plan->network->design.kind == DESIGN_UGEMM)
        return WEIGHTS_CONDITIONAL;
    if (!l->has_multipliers || !plan->sources.is_random)
        return WEIGHTS_STREAMED;
    return plan->sources.sharing == SHARED_BY_NONE ? WEIGHTS_DRAWN : WEIGHTS_RANDOM;
}

static void place_weights(const run_plan *plan, const layer *l, layout *places, layer_stage *s) {
    uint64_t n_codes = (uint64_t)s->n_rows * s->n_padded;
    s->codes = take(places, n_codes);
    if (s->weights == WEIGHTS_STREAMED) {
        s->sharing = l->has_multipliers ? s->sharing : SHARED_BY_LAYER;
        s->streams = take(places, n_codes);
        s->n_slots = s->sharing == SHARED_BY_LAYER      ? 1
                     : s->sharing == SHARED_BY_POSITION ? s->n_padded
                                                        : (uint32_t)n_codes;
        s->numbers = take_in_page(places, (uint64_t)s->n_slots * plan->network->design.bits);
    }
    if (s->weights == WEIGHTS_STREAMED && s->counting == COUNT_SIGNED)
        s->weight_signs = take(places, n_codes);
    if (s->counting == COUNT_SELECTED)
        s->selects = take_in_page(places, s->n_padded);
}

static void place_windows(const run_plan *plan, const layer *l, layout *places, placed_layer *p) {
    layer_stage *s = &p->stage;
    uint64_t n_words = (uint64_t)l->given.n_groups * s->n_columns * s->n_padded;
    s->group_rows = group_rows(l);
    s->weights = weights_of(plan, l);
    s->is_map_of_runs = places->n_samples % MOST_VECTOR_UNITS == 0;
    s->map = take(places, (uint64_t)l->n_taps * s->n_columns);
    s->padding = take_in_page(places, 1);
    s->windows = take(places, n_words);
    if (s->weights == WEIGHTS_CONDITIONAL || l->stage == STAGE_LARGEST)
        s->ones = take(places, n_words);
    if (s->counting == COUNT_SIGNED) {
        s->signs = take(places, n_words);
        s->negatives = take_like(places, p->out);
    }
    if (has_tables(s) && places->is_on_device)
        s->tables = take(places, n_words * TABLE_ENTRIES(s->bits));
    if (l->stage == STAGE_SUM)
        place_weights(plan, l, places, s);
}

static layer_stage stage_of(const batch *b, size_t index) {
    const run_plan *plan = b->plan;
    const stochsim_design *design = &plan->network->design;
    const layer *l = &plan->network->layers[index];
    return (layer_stage){.state_bits = state_bits_of(b, l),
                         .n_window_inputs = l->n_window_inputs,
                         .n_products = l->n_products,
                         .n_counted = l->n_counted,
                         .n_padded = l->n_padded,
                         .n_taps = l->n_taps,
                         .bits = design->bits,
                         .sharing = plan->sources.sharing,
                         .is_random = plan->sources.is_random,
                         .is_bipolar = l->is_bipolar,
                         .counting = l->counting,
                         .sobol_start = design->sobol_start,
                         .or_group = l->or_group,
                         .n_planes = bits_for(l->n_counted),
                         .n_upper_planes = bits_for(l->n_padded / CHUNK_PRODUCTS),
                         .accumulates = l->accumulates,
                         .adder = l->adder,
                         .is_temporal = design->has_temporal_relu,
                         .faulty = plan->faults.classes[index],
                         .fault_clears = plan->faults.clears,
                         .fault_toggles = plan->faults.toggles,
                         .is_stuck = plan->faults.is_stuck};
}

static void place_layer(const batch *b, size_t index, tensor in, layout *places) {
    const layer *l = &b->plan->network->layers[index];
    const result_sink *sink = &b->sinks[index];
    placed_layer *p = &places->layers[index];
    *p = (placed_layer){in, l->stage == STAGE_NONE ? in : take_tensor(places, l->out),
                        .is_counted = l->accumulates || sink->counts || sink->values};
    layer_stage *s = &p->stage;
    *s = stage_over(places, p->out, stage_of(b, index));
    s->from = in.place;
    s->from_columns = in.n_columns;
    s->lengths = places->lengths;
    if (l->stage == STAGE_SUM || l->stage == STAGE_RECTIFIER)
        s->state = l->accumulates ? p->out.place : take_like(places, p->out);
    if (l->stage == STAGE_SUM || l->stage == STAGE_LARGEST)
        place_windows(b->plan, l, places, p);
    if (p->is_counted)
        s->counts = take(places, b->n_lengths * s->n_rows * s->n_columns);
    if (p->is_counted && !l->accumulates)
        p->totals = take_like(places, p->out);
}

void lay_out(const batch *b, layout *places) {
    const run_plan *plan = b->plan;
    places->n_words = places->page_words = 0;
    places->lengths = take(places, b->n_lengths);
    tensor in = take_tensor(places, plan->network->layers[b->first].in);
    layer_stage *generators = &places->generators;
    *generators = stage_over(places, in, stage_of(b, b->first));
    generators->codes = take_like(places, in);
    generators->n_slots = plan->sources.is_random
                              ? 0
                              : (uint32_t)plan->sources.of_layer[b->first].n_slots[SIDE_INPUTS];
    generators->numbers =
        take_in_page(places, (uint64_t)generators->n_slots * generators->bits + 1);
    for (size_t i = b->first; i <= b->last; in = places->layers[i++].out)
        place_layer(b, i, in, places);
    places->n_pages = MIN(count_steps(b), MAX(MOST_PAGE_WORDS / places->page_words, 1));
    places->pages = take(places, (uint64_t)places->n_pages * places->page_words);
}
