#include "sim/engines/layers/steps.h"

#include "sim/engines/layers/circuit_stage.h"
#include "sim/engines/layers/transfers.h"

typedef struct {
    packed_runner *runner;
    const batch *b;
    stochsim_simulation **circuits; /* By layer. */
    uint32_t step, page, first_length, n_lengths;
} stepper;

static void launch(const stepper *at, layer_kernel kernel, const layer_stage *s, uint32_t n_rows) {
    workspace *w = at->runner->space;
    w->calls->launch(w, kernel, s, n_rows);
}

static layer_stage in_this_step(const stepper *at, size_t index, layer_stage s) {
    const run_plan *plan = at->b->plan;
    s.cycle = at->step * STEP_CYCLES;
    s.numbers += at->page;
    s.padding += at->page;
    s.selects += at->page;
    s.first_length = at->first_length;
    s.n_lengths = at->n_lengths;
    for (unsigned purpose = 0; purpose < N_DRAW_PURPOSES && (s.faulty || s.is_random); purpose++) {
        uint64_t key =
            key_of_draws(&plan->options->values, &plan->faults, index, purpose, at->step);
        s.keys[purpose][0] = (uint32_t)key;
        s.keys[purpose][1] = (uint32_t)(key >> 32);
    }
    return s;
}

static void gather(const stepper *at, const layer_stage *s) {
    launch(at, GATHER_WINDOWS, s, s->n_rows / s->group_rows * (s->n_padded / CHUNK_PRODUCTS));
}

static void count_negatives(const stepper *at, const layer_stage *s) {
    layer_stage of_codes = *s;
    of_codes.from = at->runner->places.generators.codes;
    of_codes.windows = s->signs;
    gather(at, &of_codes);
    launch(at, COUNT_NEGATIVES, s, s->n_rows);
}

static void sum(const stepper *at, const layer *l, const layer_stage *s) {
    const unsigned in_the_sum = (1U << (DRAW_STATE_FAULTS + 1)) - (1U << DRAW_WEIGHT_FAULTS);
    bool is_plain =
        !(s->faulty & in_the_sum) && s->counting <= COUNT_SIGNED && s->weights != WEIGHTS_DRAWN;
    if (!at->step && s->counting == COUNT_SIGNED)
        count_negatives(at, s);
    gather(at, s);
    if (s->weights == WEIGHTS_STREAMED && (l->has_multipliers || !at->step)) {
        layer_stage of_weights = *s;
        of_weights.n_columns = of_weights.n_live_columns = s->n_padded;
        launch(at, GENERATE_WEIGHTS, &of_weights, s->n_rows);
    }
    if (has_tables(s))
        launch(at, FILL_TABLES, s, s->n_rows / s->group_rows * s->n_padded);
    launch(at, !is_plain ? SUM_ANY : has_tables(s) ? SUM_TABLED : SUM_STREAMED, s, s->n_rows);
}

static stochsim_status run_circuit(const stepper *at, size_t index, stochsim_error *error) {
    const layout *places = &at->runner->places;
    const placed_layer *p = &places->layers[index];
    if (!at->step)
        TRY(start_activation(at->b, index, &at->circuits[index], error));
    arena memory = {0};
    uint32_t *words =
        ARENA_ARRAY(&memory, uint32_t, at->b->n_samples * p->in.n_rows * p->in.n_positions);
    if (!words)
        return NO_MEMORY(error);
    fetch_words(at->runner->space, at->b, places, p->in, words, 1);
    stochsim_status status = step_activation(at->circuits[index], words, error);
    send_words(at->runner->space, at->b, places, p->out, words);
    arena_free(&memory);
    return status;
}

static stochsim_status step_layer(const stepper *at, size_t index, stochsim_error *error) {
    const batch *b = at->b;
    const layer *l = &b->plan->network->layers[index];
    const layout *places = &at->runner->places;
    const placed_layer *p = &places->layers[index];
    layer_stage s = in_this_step(at, index, p->stage), on_inputs = stage_over(places, p->in, s);
    if (s.faulty >> DRAW_INPUT_FAULTS & 1U)
        launch(at, SPOIL_INPUTS, &on_inputs, on_inputs.n_rows);
    if (!at->step && s.state)
        launch(at, FILL_STATE, &s, s.n_rows);
    if (l->stage == STAGE_SUM) {
        sum(at, l, &s);
    } else if (l->stage == STAGE_LARGEST) {
        gather(at, &s);
        launch(at, TAKE_LARGEST, &s, s.n_rows);
    } else if (l->stage == STAGE_RECTIFIER) {
        launch(at, RECTIFY, &s, s.n_rows);
    } else if (l->stage == STAGE_CIRCUIT) {
        TRY(run_circuit(at, index, error));
    }
    s.from = p->out.place;
    s.state = p->totals;
    if (p->totals)
        launch(at, TALLY, &s, s.n_rows);
    if (b->sinks[index].streams)
        fetch_words(at->runner->space, b, places, p->out, b->sinks[index].streams + at->step,
                    count_steps(b));
    return b->goes_on(b->context, work_of(l) * STEP_CYCLES * (double)b->n_samples)
               ? STOCHSIM_OK
               : CANCELLED(error);
}

static void send_pages(const stepper *at) {
    const layout *places = &at->runner->places;
    workspace *w = at->runner->space;
    size_t n_pages = MIN(places->n_pages, count_steps(at->b) - at->step);
    uint32_t *pages = w->calls->open(w, places->pages, n_pages * places->page_words);
    if (!at->step)
        restart_pages(&at->runner->writer, at->b);
    for (uint32_t i = 0; pages && i < n_pages; i++)
        write_page(&at->runner->writer, at->b, places, at->step + i,
                   pages + (size_t)i * places->page_words);
    w->calls->send(w, places->pages, n_pages * places->page_words);
}

static stochsim_status run_steps(stepper *at, bool has_pages, stochsim_error *error) {
    /* A device's queue is kept this short, so that a run can be followed and cancelled. */
    const double most_queued_products = 3e12;
    enum { MOST_QUEUED_STEPS = 64 };
    const batch *b = at->b;
    const layout *places = &at->runner->places;
    workspace *w = at->runner->space;
    double queued = 0;
    for (; at->step < count_steps(b) && w->status == STOCHSIM_OK; at->step++) {
        if (!has_pages && at->step % places->n_pages == 0)
            send_pages(at);
        at->page = places->pages + at->step % places->n_pages * places->page_words;
        at->first_length += at->n_lengths;
        for (at->n_lengths = 0;
             at->first_length + at->n_lengths < b->n_lengths &&
             b->lengths[at->first_length + at->n_lengths] <= (at->step + 1) * STEP_CYCLES;)
            at->n_lengths++;
        layer_stage generators = in_this_step(at, b->first, places->generators);
        launch(at, GENERATE_INPUTS, &generators, generators.n_rows);
        for (size_t i = b->first; i <= b->last; i++) {
            TRY(step_layer(at, i, error));
            queued += work_of(&b->plan->network->layers[i]) * STEP_CYCLES * (double)b->n_samples;
        }
        if (queued > most_queued_products || (at->step + 1) % MOST_QUEUED_STEPS == 0) {
            w->calls->fetch(w, 0, 1);
            queued = 0;
        }
    }
    return STOCHSIM_OK;
}

stochsim_status run_packed(packed_runner *runner, const batch *b, stochsim_error *error) {
    workspace *w = runner->space;
    bool is_loaded = runner->lengths == b->lengths && runner->first == b->first;
    if (!is_loaded) {
        lay_out(b, &runner->places);
        send_segment(w, b, &runner->places);
        runner->lengths = b->lengths;
        runner->first = b->first;
    }
    send_batch(w, b, &runner->places);
    arena memory = {0};
    stepper at = {runner, b, .circuits = arena_alloc(&memory, b->last + 1, sizeof(void *))};
    if (!at.circuits)
        return NO_MEMORY(error);
    stochsim_status status =
        run_steps(&at, is_loaded && runner->places.n_pages == count_steps(b), error);
    for (size_t i = b->first; i <= b->last; i++) {
        if (status == STOCHSIM_OK && runner->places.layers[i].is_counted)
            fetch_counts(w, b, &runner->places, i);
        stochsim_simulation_free(at.circuits[i]);
    }
    arena_free(&memory);
    return w->status == STOCHSIM_OK ? status : FAIL(error, w->status, "%s", w->failure.message);
}
