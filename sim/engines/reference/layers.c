#include "sim/engines/reference/layers.h"

#include "sim/engines/layers/circuit_stage.h"

#include <string.h>

/* One step of a stream, a count or a number. */
typedef uint32_t cycles[STEP_CYCLES];

typedef struct {
    int64_t *states, *totals; /* By value. A maximum has a state for each of its inputs. */
    int64_t *ones;            /* Each input's ones so far, by group, position and input. */
    stochsim_simulation *circuit;
} stage_state;

typedef struct {
    const layer_batch *b;
    const layer_sources *sources;
    const layer_faults *faults;
    uint32_t bits;
    arena memory;
    sequence *sequences;
    uint32_t *numbers[STEP_CYCLES]; /* By cycle, then source. */
    uint32_t *sobol;                /* The numbers of conditional multipliers. */
    uint32_t *codes, step;
    stage_state *states;
    cycles *in, *out, *window;
    /* The stage that is being stepped. */
    size_t index;
    const planned_stage *planned;
    const layer_stage *s;
    uint64_t keys[N_DRAW_PURPOSES];
} scalar_run;

static unit_generator start_draws(const scalar_run *r, unsigned purpose, size_t position,
                                  size_t row, size_t part) {
    return unit_generator_start((stream_key){r->keys[purpose], (uint32_t)row, (uint32_t)position},
                                r->b->samples[0], (uint32_t)part);
}

static bool is_faulty(const scalar_run *r, unsigned fault_class) {
    return r->planned->faulty >> fault_class & 1U;
}

static uint32_t apply_hits(const scalar_run *r, uint32_t bits, uint32_t hits) {
    return (bits & ~(hits & r->faults->clears)) ^ (hits & r->faults->toggles);
}

/* Hits one bit of each cycle's number. */
static void fault_wire(const scalar_run *r, unsigned fault_class, unit_generator *g, uint32_t *wire,
                       unsigned bit) {
    uint32_t hits = is_faulty(r, fault_class) ? draw_chance_word(g, r->faults->rate) : 0;
    for (unsigned t = 0; hits && t < STEP_CYCLES; t++)
        wire[t] = apply_hits(r, wire[t], (hits >> (r->faults->is_stuck ? 0 : t) & 1U) << bit);
}

static int64_t fault_state(const scalar_run *r, unit_generator *g, int64_t state) {
    if (!is_faulty(r, DRAW_STATE_FAULTS))
        return state;
    unsigned n_bits = state_bits_at(r->s, longest_length(r->b));
    int64_t held =
        apply_hits(r, (uint32_t)state, draw_chance_word(g, r->faults->rate)) & low_bits(n_bits);
    if (r->s->accumulates)
        return held >> (n_bits - 1) ? held - (INT64_C(1) << n_bits) : held;
    return MIN(held, r->s->adder.top);
}

static void compare_with_random(const scalar_run *r, unit_generator g, uint32_t code,
                                uint32_t *stream) {
    cycles numbers = {0};
    for (unsigned bit = 0; bit < r->bits; bit++) {
        uint32_t drawn = unit_draw(&g);
        for (unsigned t = 0; t < STEP_CYCLES; t++)
            numbers[t] |= (drawn >> t & 1U) << bit;
    }
    for (unsigned t = 0; t < STEP_CYCLES; t++)
        stream[t] = (code & ~SIGN_BIT) > numbers[t];
}

static void compare_with_slot(const scalar_run *r, generator_side side, size_t slot, uint32_t code,
                              uint32_t *stream) {
    number_tap tap = tap_at(r->sources, r->s, side, slot);
    for (unsigned t = 0; t < STEP_CYCLES; t++)
        stream[t] = (code & ~SIGN_BIT) > tapped_number(tap, r->numbers[t], r->bits);
}

static void take_inputs(scalar_run *r) {
    const layer_sources *sources = r->sources;
    size_t n_positions = count_positions(r->s->shape.in);
    for (size_t i = 0; i < count_values(r->s->shape.in); i++) {
        size_t row = i / n_positions, position = i % n_positions;
        if (r->index == 0 && sources->is_random)
            compare_with_random(
                r,
                start_draws(r, DRAW_INPUT_NUMBERS,
                            sources->sharing[SIDE_INPUTS] == SHARED_BY_NONE ? position : 0,
                            sources->sharing[SIDE_INPUTS] == SHARED_BY_LAYER ? 0 : row, 0),
                r->codes[i], r->in[i]);
        else if (r->index == 0)
            compare_with_slot(r, SIDE_INPUTS, input_slot(sources, r->s->shape.in, i), r->codes[i],
                              r->in[i]);
        unit_generator g = start_draws(r, DRAW_INPUT_FAULTS, position, row, 0);
        fault_wire(r, DRAW_INPUT_FAULTS, &g, r->in[i], 0);
    }
}

static void fill_window(scalar_run *r, size_t group, size_t position) {
    const layer_stage *s = r->s;
    for (size_t i = 0; i < s->n_products; i++) {
        size_t tapped =
            i < s->shape.n_inputs ? tapped_value(&s->shape, group, position, i) : NOWHERE;
        if (tapped != NOWHERE)
            memcpy(r->window[i], r->in[tapped], sizeof(cycles));
        else
            compare_with_slot(r, SIDE_INPUTS, r->planned->sources->padding_slot,
                              i < s->shape.n_inputs ? s->padding_code : 1U << r->bits,
                              r->window[i]);
    }
}

static void make_weight(const scalar_run *r, size_t neuron, size_t i, int64_t ones,
                        uint32_t *stream) {
    const layer_sources *sources = r->sources;
    uint32_t code = r->planned->weights->words[neuron * r->s->n_padded + i];
    if (r->s->multiplier == MULTIPLIER_CONDITIONAL) {
        for (unsigned t = 0; t < STEP_CYCLES; ones += r->window[i][t++]) {
            int64_t n_steps = r->window[i][t] ? ones : (int64_t)r->step * STEP_CYCLES + t - ones;
            stream[t] = (code & ~SIGN_BIT) > (r->s->directions[0]
                                                  ? directed_number(r->s, i, (uint32_t)n_steps)
                                                  : r->sobol[n_steps % (1 << r->bits)]);
        }
    } else if (sources->is_random) {
        compare_with_random(
            r,
            start_draws(r, DRAW_WEIGHT_NUMBERS, 0,
                        sources->sharing[SIDE_WEIGHTS] == SHARED_BY_NONE ? neuron : 0,
                        sources->sharing[SIDE_WEIGHTS] == SHARED_BY_LAYER ? 0 : i),
            code, stream);
    } else {
        compare_with_slot(r, SIDE_WEIGHTS,
                          r->planned->sources->first_slot[SIDE_WEIGHTS] +
                              weight_slot(sources, r->s, neuron, i),
                          code, stream);
    }
}

static void multiply(const scalar_run *r, size_t neuron, size_t position, const int64_t *ones,
                     cycles *products) {
    unit_generator of_weights = {0}, of_products = {0};
    for (size_t i = 0; i < products_of(r->s, neuron); i++) {
        cycles weight;
        if (r->s->multiplier == MULTIPLIER_NONE) {
            memcpy(products[i], r->window[i], sizeof(cycles));
            continue;
        }
        if (i % BUNDLE_PRODUCTS == 0) {
            of_weights = start_draws(r, DRAW_WEIGHT_FAULTS, position, neuron, i);
            of_products = start_draws(r, DRAW_PRODUCT_FAULTS, position, neuron, i);
        }
        make_weight(r, neuron, i, ones[i], weight);
        fault_wire(r, DRAW_WEIGHT_FAULTS, &of_weights, weight, 0);
        for (unsigned t = 0; t < STEP_CYCLES; t++)
            products[i][t] =
                r->s->is_bipolar ? r->window[i][t] == weight[t] : r->window[i][t] && weight[t];
        fault_wire(r, DRAW_PRODUCT_FAULTS, &of_products, products[i], 0);
    }
}

static uint32_t approximate_count(const layer_stage *s, cycles *products, unsigned t) {
    uint32_t count = 0;
    for (size_t i = 0; i < s->n_counted; i += 2) {
        bool a = i < s->n_products ? products[i][t] : t % 2;
        bool b = i + 1 < s->n_products ? products[i + 1][t] : t / 2 % 2;
        count += 2U * (i % 4 ? a && b : a || b);
    }
    return count;
}

/* Whatever is negative is counted inverted, and adds 1 to the leak. */
static int64_t count_products(const scalar_run *r, size_t neuron, size_t position, cycles *products,
                              uint32_t *counts) {
    const layer_stage *s = r->s;
    const uint32_t *codes = r->planned->weights->words + neuron * s->n_padded;
    int64_t leak = s->adder.leak;
    cycles gates[2] = {{0}};
    for (size_t i = 0; i < products_of(s, neuron); i++) {
        size_t tapped = s->counting == COUNT_SIGNED
                            ? tapped_value(&s->shape, neuron / group_rows(&s->shape), position, i)
                            : NOWHERE;
        uint32_t is_negative = (codes[i] ^ (tapped == NOWHERE ? 0 : r->codes[tapped])) >> 31;
        leak += s->counting == COUNT_SIGNED && is_negative;
        for (unsigned t = 0; t < STEP_CYCLES; t++) {
            if (s->counting == COUNT_SPLIT_OR) {
                gates[is_negative][t] += products[i][t];
                if ((i + 1) % s->or_group == 0 || i + 1 == s->n_products) {
                    counts[t] +=
                        MIN(gates[0][t], s->or_limit) + s->or_limit - MIN(gates[1][t], s->or_limit);
                    gates[0][t] = gates[1][t] = 0;
                }
            } else if (s->counting != COUNT_SELECTED ||
                       i == mux_address(r->numbers[t][r->planned->sources->first_own],
                                        s->n_products)) {
                counts[t] += products[i][t] ^ is_negative;
            }
        }
    }
    for (unsigned t = 0; s->counting == COUNT_APPROXIMATE && t < STEP_CYCLES; t++)
        counts[t] = approximate_count(s, products, t);
    unit_generator g = start_draws(r, DRAW_COUNTER_FAULTS, position, neuron, 0);
    for (unsigned bit = 0; bit < bits_for(s->n_counted); bit++)
        fault_wire(r, DRAW_COUNTER_FAULTS, &g, counts, bit);
    return leak;
}

static bool step_adder(adder_rule rule, int64_t *state, uint32_t count) {
    int64_t next = *state + ((int64_t)count << rule.shift) - rule.leak;
    next = next < 0 ? 0 : MIN(next, rule.top);
    bool emits = (rule.reads_before ? *state : next) >= rule.threshold;
    *state = next - (emits ? rule.payout : 0);
    return emits;
}

static bool step_rectifier(const scalar_run *r, int64_t *state, bool x, unsigned t) {
    adder_rule rule = r->s->adder;
    bool is_high = *state >= rule.threshold, is_temporal = r->s->is_temporal;
    bool emits =
        is_temporal ? r->step * STEP_CYCLES + t < rule.threshold || (is_high && x) : !is_high || x;
    *state += is_temporal ? x : emits ? 1 : -1;
    *state = *state < 0 ? 0 : MIN(*state, rule.top);
    return emits;
}

static bool step_largest(const scalar_run *r, int64_t *lags, unit_generator *g, unsigned t) {
    bool emits = false;
    for (size_t i = 0; i < r->s->n_products; i++)
        emits |= !lags[i] && r->window[i][t];
    for (size_t i = 0; i < r->s->n_products; i++)
        lags[i] = fault_state(r, g, MIN(lags[i] + emits - r->window[i][t], r->s->adder.top));
    return emits;
}

/* An accumulator gives its total so far, and anything else a bit. */
static void step_value(scalar_run *r, size_t row, size_t position) {
    const layer_stage *s = r->s;
    const stage_state *own = &r->states[r->index];
    size_t n_positions = count_positions(s->shape.out), value = row * n_positions + position;
    int64_t leak = 0, *state = &own->states[value];
    cycles counts = {0}, *products = r->window + s->n_products;
    if (s->kind == STAGE_SUM) {
        multiply(r, row, position,
                 own->ones + (row / group_rows(&s->shape) * n_positions + position) * s->n_products,
                 products);
        leak = count_products(r, row, position, products, counts);
    }
    unit_generator first = start_draws(r, DRAW_STATE_FAULTS, position, row, 0), g = first;
    for (unsigned t = 0; t < STEP_CYCLES; t++, g = r->faults->is_stuck ? first : g) {
        uint32_t *out = &r->out[value][t];
        if (s->kind == STAGE_LARGEST) {
            *out = step_largest(r, own->states + value * s->n_products, &g, t);
            continue;
        }
        if (s->accumulates)
            *state += counts[t] - leak;
        else
            *out = s->kind == STAGE_SUM ? step_adder(s->adder, state, counts[t])
                                        : step_rectifier(r, state, r->in[value][t], t);
        *state = fault_state(r, &g, *state);
        *out = s->accumulates ? (uint32_t)*state : *out;
    }
}

static void step_windows(scalar_run *r) {
    const layer_stage *s = r->s;
    int64_t *ones = r->states[r->index].ones;
    for (size_t group = 0; group < s->shape.n_groups; group++) {
        for (size_t position = 0; position < count_positions(s->shape.out); position++) {
            fill_window(r, group, position);
            for (size_t row = group * group_rows(&s->shape);
                 row < (group + 1) * group_rows(&s->shape); row++)
                step_value(r, row, position);
            for (size_t i = 0; i < s->n_products; i++, ones++)
                for (unsigned t = 0; t < STEP_CYCLES; t++)
                    *ones += r->window[i][t];
        }
    }
}

static uint32_t word_of(const uint32_t *stream) {
    uint32_t word = 0;
    for (unsigned t = 0; t < STEP_CYCLES; t++)
        word |= stream[t] << t;
    return word;
}

static stochsim_status step_circuit(scalar_run *r, stochsim_error *error) {
    size_t n_values = count_values(r->s->shape.out);
    uint32_t *words = ARENA_ARRAY(&r->memory, uint32_t, n_values);
    if (!words)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_values; i++)
        words[i] = word_of(r->in[i]);
    TRY(step_circuit_stage(r->states[r->index].circuit, words, error));
    for (size_t i = 0; i < n_values; i++)
        for (unsigned t = 0; t < STEP_CYCLES; t++)
            r->out[i][t] = words[i] >> t & 1U;
    arena_release(&r->memory, words);
    return STOCHSIM_OK;
}

static void deliver(const scalar_run *r) {
    const layer_batch *b = r->b;
    const stage_results *to = &b->results[r->index];
    size_t first_length = 0;
    while (b->lengths[first_length] <= r->step * STEP_CYCLES)
        first_length++;
    for (size_t i = 0; i < count_values(r->s->shape.out); i++) {
        int64_t *total = &r->states[r->index].totals[i];
        if (to->streams)
            to->streams[i * count_steps(b) + r->step] = word_of(r->out[i]);
        for (size_t t = 0, next = first_length; t < STEP_CYCLES && next < b->n_lengths; t++) {
            *total = r->s->accumulates ? (int32_t)r->out[i][t] : *total + r->out[i][t];
            if (to->counts && b->lengths[next] == (size_t)r->step * STEP_CYCLES + t + 1)
                to->counts[next++ * to->length_stride + i] = (int32_t)*total;
        }
    }
}

static stochsim_status step_stage(scalar_run *r, stochsim_error *error) {
    r->planned = &r->b->plan.stages[r->index];
    const layer_stage *s = r->s = r->planned->hardware;
    for (unsigned purpose = 0; purpose < N_DRAW_PURPOSES; purpose++)
        r->keys[purpose] = key_of_draws(settings_of(r->b), r->planned->number, purpose, r->step);
    take_inputs(r);
    if (s->kind == STAGE_NONE)
        memcpy(r->out, r->in, count_values(s->shape.out) * sizeof(cycles));
    else if (s->kind == STAGE_CIRCUIT)
        TRY(step_circuit(r, error));
    else if (s->kind == STAGE_RECTIFIER)
        for (size_t i = 0; i < count_values(s->shape.out); i++)
            step_value(r, i / count_positions(s->shape.out), i % count_positions(s->shape.out));
    else
        step_windows(r);
    deliver(r);
    cycles *done = r->in;
    r->in = r->out;
    r->out = done;
    return report_cycles(
        r->b, s, cycles_of_work(r->planned, longest_length(r->b)) / count_steps(r->b), error);
}

static stochsim_status start_stages(scalar_run *r, stochsim_error *error) {
    const layer_batch *b = r->b;
    size_t most_values = 0, most_products = 0;
    for (size_t i = 0; i < b->plan.n_stages; i++) {
        const layer_stage *s = stage_at(b, i);
        size_t n_values = count_values(s->shape.out),
               n_states = n_values * (s->kind == STAGE_LARGEST ? s->n_products : 1);
        stage_state *own = &r->states[i];
        own->states = ARENA_ARRAY(&r->memory, int64_t, n_states);
        own->totals = ARENA_ARRAY(&r->memory, int64_t, n_values);
        own->ones = ARENA_ARRAY(&r->memory, int64_t,
                                s->shape.n_groups * count_positions(s->shape.out) * s->n_products);
        for (size_t k = 0; own->states && k < n_states; k++)
            own->states[k] = s->adder.start;
        if (s->kind == STAGE_CIRCUIT)
            TRY(start_circuit_stage(b, i, true, &own->circuit, error));
        most_values = MAX(most_values, MAX(n_values, count_values(s->shape.in)));
        most_products = MAX(most_products, s->n_products);
    }
    r->in = ARENA_ARRAY(&r->memory, cycles, most_values);
    r->out = ARENA_ARRAY(&r->memory, cycles, most_values);
    r->window = ARENA_ARRAY(&r->memory, cycles, 2 * most_products);
    return arena_status(&r->memory, error);
}

static stochsim_status list_sobol(scalar_run *r, uint32_t sobol_start, stochsim_error *error) {
    number_source sobol;
    sequence numbers;
    TRY(conditional_source(sobol_start, &sobol, error));
    TRY(sources_finish(&sobol, 1, error));
    sequences_start(&numbers, &sobol, 1, (sequence_origin){.length = 1});
    for (size_t i = 0; i < (size_t)1 << r->bits; i++)
        r->sobol[i] = sequence_next(&numbers) >> (SOURCE_BITS - r->bits);
    return STOCHSIM_OK;
}

static stochsim_status run(scalar_run *r, stochsim_error *error) {
    const layer_batch *b = r->b;
    size_t n_sources = r->sources->all.count, n_inputs = count_values(stage_at(b, 0)->shape.in);
    r->sequences = ARENA_ARRAY(&r->memory, sequence, n_sources);
    r->sobol = ARENA_ARRAY(&r->memory, uint32_t, (size_t)1 << r->bits);
    r->codes = ARENA_ARRAY(&r->memory, uint32_t, n_inputs);
    for (unsigned t = 0; t < STEP_CYCLES; t++)
        r->numbers[t] = ARENA_ARRAY(&r->memory, uint32_t, n_sources);
    TRY(start_stages(r, error));
    for (size_t i = 0; i < b->plan.n_stages; i++)
        if (stage_at(b, i)->multiplier == MULTIPLIER_CONDITIONAL)
            TRY(list_sobol(r, stage_at(b, i)->sobol_start, error));
    memcpy(r->sequences, b->starts, n_sources * sizeof *r->sequences);
    for (size_t i = 0; i < n_inputs; i++)
        r->codes[i] = sign_and_magnitude(b->codes[i]);
    for (r->step = 0; r->step < count_steps(b); r->step++) {
        for (size_t i = 0; i < n_sources; i++)
            for (unsigned t = 0; t < STEP_CYCLES && !r->sequences[i].source->kind->is_per_lane; t++)
                r->numbers[t][i] = sequence_next(&r->sequences[i]);
        for (r->index = 0; r->index < b->plan.n_stages; r->index++)
            TRY(step_stage(r, error));
    }
    return STOCHSIM_OK;
}

stochsim_status reference_run_layers(const layer_batch *b, stochsim_error *error) {
    scalar_run r = {.b = b,
                    .sources = sources_of(b),
                    .faults = &b->plan.conditions->faults,
                    .bits = stage_at(b, 0)->bits};
    r.states = ARENA_ARRAY(&r.memory, stage_state, b->plan.n_stages);
    stochsim_status status = r.states ? run(&r, error) : NO_MEMORY(error);
    for (size_t i = 0; r.states && i < b->plan.n_stages; i++)
        stochsim_simulation_free(r.states[i].circuit);
    arena_free(&r.memory);
    return status;
}
