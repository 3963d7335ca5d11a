#include "sim/engines/layers/steps.h"

#include "sim/engines/layers/circuit_stage.h"
#include "sim/engines/layers/transfers.h"

typedef struct {
    step_runner *runner;
    const layer_batch *b;
    stochsim_simulation **circuits; /* By stage. */
    uint32_t step, page_at;
    uint32_t first_length, n_lengths; /* The lengths that end in this step. */

    /* The stage that is being stepped, and the next launch on it. */
    const layer_stage *s;
    const placed_stage *p;
    layer_launch launch;
    bool has_matrices;
} stepper;

static void enter_stage(stepper *at, size_t index) {
    const planned_stage *planned = &at->b->plan.stages[index];
    const layer_faults *faults = &at->b->plan.conditions->faults;
    launch_frame *frame = &at->launch.frame;
    at->s = planned->hardware;
    at->p = &at->runner->places.stages[index];
    at->launch.weights = planned->weights;
    *frame = (launch_frame){.cycle = at->step * STEP_CYCLES,
                            .faulty = planned->faulty,
                            .fault_clears = faults->clears,
                            .fault_toggles = faults->toggles,
                            .is_stuck = faults->is_stuck};
    bool has_draws = planned->faulty || sources_of(at->b)->is_random;
    for (unsigned purpose = 0; has_draws && purpose < N_DRAW_PURPOSES; purpose++) {
        uint64_t key = key_of_draws(settings_of(at->b), planned->number, purpose, at->step);
        frame->keys[purpose][0] = (uint32_t)key;
        frame->keys[purpose][1] = (uint32_t)(key >> 32);
    }
}

/* Aims the next launches at the columns of a tensor. */
static void aim_at(stepper *at, tensor t) {
    launch_frame *frame = &at->launch.frame;
    frame->n_columns = t.n_columns;
    frame->first_column = 0;
    frame->end_column = t.n_positions * at->runner->places.n_samples;
    frame->samples_at = t.samples_at;
    frame->positions_at = t.positions_at;
}

/* The kernel's arguments must have been set. */
static void launch(stepper *at, layer_kernel kernel, uint32_t n_rows) {
    workspace *w = at->runner->space;
    at->launch.kernel = kernel;
    at->launch.n_rows = n_rows;
    at->launch.is_brief = at->has_matrices;
    w->calls->launch(w, &at->launch);
}

static count_layout counts_of(const stepper *at) {
    return (count_layout){.lengths_at = at->runner->places.lengths_at,
                          .first_length = at->first_length,
                          .n_lengths = at->n_lengths,
                          .counts_at = at->p->counts_at,
                          .n_rows = at->p->out.n_rows};
}

static void generate_inputs(stepper *at) {
    const step_layout *places = &at->runner->places;
    aim_at(at, at->p->in);
    at->launch.arguments.generate_inputs =
        (input_arguments){.codes_at = places->codes_at,
                          .streams_at = at->p->in.words_at,
                          .bits = at->s->bits,
                          .numbers_at = at->page_at + places->input_numbers.in_page,
                          .n_slots = places->input_numbers.n_slots,
                          .n_positions = at->p->in.n_positions,
                          .sharing = sources_of(at->b)->sharing[SIDE_INPUTS],
                          .is_random = sources_of(at->b)->is_random};
    launch(at, GENERATE_INPUTS, at->p->in.n_rows);
}

static void generate_weights(stepper *at) {
    const multiplier_layout *m = &at->p->multipliers;
    at->launch.frame.n_columns = at->launch.frame.end_column = at->s->n_padded;
    at->launch.arguments.generate_weights =
        (weight_arguments){.streams_at = m->streams_at,
                           .signs_at = at->step ? 0 : m->weight_signs_at,
                           .bits = m->bits,
                           .numbers_at = at->page_at + at->p->weight_numbers.in_page,
                           .n_slots = at->p->weight_numbers.n_slots,
                           .sharing = m->sharing,
                           .is_bipolar = m->is_bipolar};
    launch(at, GENERATE_WEIGHTS, at->p->out.n_rows);
    aim_at(at, at->p->out);
}

static void gather(stepper *at, uint32_t from_at, window_layout windows, uint32_t ones_at) {
    enum { MOST_VECTOR_UNITS = 16 };
    at->launch.arguments.gather_windows =
        (gather_arguments){.windows = windows,
                           .from_at = from_at,
                           .from_columns = at->p->in.n_columns,
                           .n_inputs = at->s->shape.n_inputs,
                           .n_taps = at->s->shape.n_taps,
                           .map_at = at->p->map_at,
                           .is_map_of_runs = at->runner->places.n_samples % MOST_VECTOR_UNITS == 0,
                           .padding_at = at->page_at + at->p->padding_in_page,
                           .ones_at = ones_at};
    launch(at, GATHER_WINDOWS, at->s->shape.n_groups * (windows.n_padded / BUNDLE_PRODUCTS));
}

static void count_negatives(stepper *at) {
    window_layout codes = at->p->windows;
    codes.streams_at = at->p->multipliers.input_codes_at;
    gather(at, at->runner->places.codes_at, codes, 0);
    at->launch.arguments.count_negatives =
        (negative_arguments){.codes = codes, .negatives_at = at->p->negatives_at};
    launch(at, COUNT_NEGATIVES, at->p->out.n_rows);
}

static layer_kernel choose_sum(const stepper *at) {
    uint32_t weights = at->p->multipliers.weights, counting = at->s->counting;
    bool is_exact = counting == COUNT_EXACT || counting == COUNT_SIGNED;
    if (at->launch.frame.faulty & FAULTS_IN_A_SUM || !is_exact || weights == WEIGHTS_DRAWN)
        return SUM_ANY;
    return has_tables(weights) ? SUM_TABLED : SUM_STREAMED;
}

static void add_as_matrices(stepper *at) {
    enum { WARPS_A_BLOCK = 4, WARP_SIDE = 32 };
    matrix_arguments m = at->p->matrices;
    uint32_t n_columns = at->p->out.n_columns;
    m.sum = at->launch.arguments.sum;
    at->launch.arguments.sum_as_matrices = m;
    launch(at, PACK_MATRICES,
           m.n_groups * (n_columns + m.n_packed_neurons) / MATRIX_ROWS * m.n_blocks *
               WARPS_A_BLOCK);
    launch(at, SUM_AS_MATRICES,
           m.n_groups * (n_columns / WARP_SIDE) * (m.n_packed_neurons / WARP_SIDE));
}

static void add_products(stepper *at) {
    const layer_stage *s = at->s;
    const placed_stage *p = at->p;
    at->launch.arguments.sum =
        (sum_arguments){.windows = p->windows,
                        .multipliers = p->multipliers,
                        .counter = {.counting = s->counting,
                                    .n_counted = s->n_counted,
                                    .n_planes = bits_for(s->n_counted),
                                    .n_upper_planes = bits_for(s->n_padded / BUNDLE_PRODUCTS),
                                    .or_group = s->or_group,
                                    .or_limit = s->or_limit,
                                    .selects_at = at->page_at + p->selects_in_page,
                                    .negatives_at = p->negatives_at},
                        .adder = s->adder,
                        .accumulates = s->accumulates,
                        .state_at = p->state_at,
                        .state_bits = state_bits_at(s, longest_length(at->b)),
                        .to_at = p->out.words_at,
                        .counts = counts_of(at)};
    if (p->matrices.packed_at)
        add_as_matrices(at);
    else
        launch(at, choose_sum(at), p->out.n_rows);
}

static void add_products_from_tables(stepper *at) {
    const placed_stage *p = at->p;
    launch_frame *frame = &at->launch.frame;
    for (uint32_t end = frame->end_column; frame->first_column < end;
         frame->first_column = frame->end_column) {
        frame->end_column = MIN(frame->first_column + p->multipliers.table_columns, end);
        at->launch.arguments.fill_tables =
            (table_arguments){.windows = p->windows, .multipliers = p->multipliers};
        launch(at, FILL_TABLES, at->s->shape.n_groups * at->s->n_padded);
        add_products(at);
    }
    aim_at(at, p->out);
}

static void step_sum(stepper *at) {
    const placed_stage *p = at->p;
    if (!at->step && at->s->counting == COUNT_SIGNED)
        count_negatives(at);
    gather(at, p->in.words_at, p->windows, p->multipliers.ones_at);
    if (p->multipliers.streams_at && (at->s->multiplier != MULTIPLIER_NONE || !at->step))
        generate_weights(at);
    if (p->multipliers.tables_at)
        add_products_from_tables(at);
    else
        add_products(at);
}

static void step_largest(stepper *at) {
    gather(at, at->p->in.words_at, at->p->windows, 0);
    at->launch.arguments.take_largest = (largest_arguments){.windows = at->p->windows,
                                                            .lags_at = at->p->lags_at,
                                                            .to_at = at->p->out.words_at,
                                                            .state_bits = at->s->state_bits,
                                                            .top = at->s->adder.top};
    launch(at, TAKE_LARGEST, at->p->out.n_rows);
}

static void step_rectifier(stepper *at) {
    at->launch.arguments.rectify = (rectifier_arguments){.from_at = at->p->in.words_at,
                                                         .to_at = at->p->out.words_at,
                                                         .state_at = at->p->state_at,
                                                         .state_bits = at->s->state_bits,
                                                         .top = at->s->adder.top,
                                                         .threshold = at->s->adder.threshold,
                                                         .is_temporal = at->s->is_temporal};
    launch(at, RECTIFY, at->p->out.n_rows);
}

static stochsim_status step_circuit(const stepper *at, size_t index, stochsim_error *error) {
    const step_layout *places = &at->runner->places;
    if (!at->step)
        TRY(start_circuit_stage(at->b, index, true, &at->circuits[index], error));
    arena memory = {0};
    uint32_t *words =
        ARENA_ARRAY(&memory, uint32_t, count_values(at->s->shape.in) * at->b->n_samples);
    if (!words)
        return NO_MEMORY(error);
    fetch_words(at->runner->space, at->b, places, at->p->in, words, 1);
    stochsim_status status = step_circuit_stage(at->circuits[index], words, error);
    send_words(at->runner->space, at->b, places, at->p->out, words);
    arena_free(&memory);
    return status;
}

static stochsim_status step_stage(stepper *at, size_t index, stochsim_error *error) {
    const layer_batch *b = at->b;
    enter_stage(at, index);
    const placed_stage *p = at->p;
    if (index == 0)
        generate_inputs(at);
    if (at->launch.frame.faulty >> DRAW_INPUT_FAULTS & 1U) {
        aim_at(at, p->in);
        at->launch.arguments.fault_inputs = (input_fault_arguments){p->in.words_at};
        launch(at, FAULT_INPUTS, p->in.n_rows);
    }
    aim_at(at, p->out);
    if (!at->step && p->state_at) {
        at->launch.arguments.fill_state = (fill_arguments){p->state_at, at->s->adder.start};
        launch(at, FILL_STATE, p->out.n_rows);
    }
    if (at->s->kind == STAGE_SUM)
        step_sum(at);
    else if (at->s->kind == STAGE_LARGEST)
        step_largest(at);
    else if (at->s->kind == STAGE_RECTIFIER)
        step_rectifier(at);
    else if (at->s->kind == STAGE_CIRCUIT)
        TRY(step_circuit(at, index, error));
    if (p->totals_at) {
        at->launch.arguments.tally = (tally_arguments){
            .from_at = p->out.words_at, .totals_at = p->totals_at, .counts = counts_of(at)};
        launch(at, TALLY, p->out.n_rows);
    }
    if (b->results[index].streams)
        fetch_words(at->runner->space, b, &at->runner->places, p->out,
                    b->results[index].streams + at->step, count_steps(b));
    return report_cycles(b, at->s, STEP_CYCLES, error);
}

static void send_pages(const stepper *at) {
    const step_layout *places = &at->runner->places;
    workspace *w = at->runner->space;
    size_t n_pages = MIN(places->n_pages, count_steps(at->b) - at->step);
    uint32_t *pages = w->calls->open(w, places->pages_at, n_pages * places->page_words);
    if (!at->step)
        restart_pages(&at->runner->writer, at->b);
    for (uint32_t i = 0; pages && i < n_pages; i++)
        write_page(&at->runner->writer, at->b, places, at->step + i,
                   pages + (size_t)i * places->page_words);
    w->calls->send(w, places->pages_at, n_pages * places->page_words);
}

static void find_lengths_that_end(stepper *at) {
    const layer_batch *b = at->b;
    at->first_length += at->n_lengths;
    at->n_lengths = 0;
    while (at->first_length + at->n_lengths < b->n_lengths &&
           b->lengths[at->first_length + at->n_lengths] <= (at->step + 1) * STEP_CYCLES)
        at->n_lengths++;
}

static stochsim_status take_steps(stepper *at, bool has_all_pages, stochsim_error *error) {
    /* A device's queue is kept this short, so that a run can be followed and cancelled. */
    const double most_queued_products = 3e12;
    enum { MOST_QUEUED_STEPS = 64 };
    const layer_batch *b = at->b;
    const step_layout *places = &at->runner->places;
    workspace *w = at->runner->space;
    double queued = 0;
    for (; at->step < count_steps(b) && w->status == STOCHSIM_OK; at->step++) {
        if (!has_all_pages && at->step % places->n_pages == 0)
            send_pages(at);
        at->page_at = places->pages_at + at->step % places->n_pages * places->page_words;
        find_lengths_that_end(at);
        for (size_t i = 0; i < b->plan.n_stages; i++) {
            TRY(step_stage(at, i, error));
            queued += work_of(at->s) * STEP_CYCLES * (double)b->n_samples;
        }
        if (queued > most_queued_products || (at->step + 1) % MOST_QUEUED_STEPS == 0) {
            w->calls->fetch(w, 0, 1);
            queued = 0;
        }
    }
    return STOCHSIM_OK;
}

stochsim_status run_steps(step_runner *runner, const layer_batch *b, stochsim_error *error) {
    workspace *w = runner->space;
    bool is_loaded =
        runner->loaded_stages == b->plan.stages && runner->loaded_length == longest_length(b);
    if (!is_loaded) {
        lay_out_steps(b, &runner->places);
        send_plan(w, b, &runner->places);
        runner->loaded_stages = b->plan.stages;
        runner->loaded_length = longest_length(b);
    }
    send_batch(w, b, &runner->places);
    arena memory = {0};
    stepper at = {.runner = runner,
                  .b = b,
                  .circuits = arena_alloc(&memory, b->plan.n_stages, sizeof(void *))};
    if (!at.circuits)
        return NO_MEMORY(error);
    for (size_t i = 0; i < b->plan.n_stages; i++)
        at.has_matrices |= runner->places.stages[i].matrices.packed_at != 0;
    stochsim_status status =
        take_steps(&at, is_loaded && runner->places.n_pages == count_steps(b), error);
    for (size_t i = 0; i < b->plan.n_stages; i++) {
        if (status == STOCHSIM_OK && b->results[i].counts)
            fetch_counts(w, b, &runner->places, i);
        stochsim_simulation_free(at.circuits[i]);
    }
    arena_free(&memory);
    TRY(workspace_status(w, error));
    return status;
}
