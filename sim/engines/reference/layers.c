#include "sim/engines/reference/layers.h"

#include "sim/engines/layers/circuit_stage.h"

#include <string.h>

/* One step of a stream, a count or a number. */
typedef uint32_t cycles[STEP_CYCLES];

typedef struct {
    int64_t *states, *totals; /* By value; a maximum has a state for each input of each. */
    int64_t *ones;            /* uMUL's, by group, position and input. */
    stochsim_simulation *circuit;
} layer_state;

typedef struct {
    const batch *b;
    const stochsim_design *design;
    const source_plan *sources;
    const fault_plan *faults;
    arena memory;
    sequence *sequences;
    uint32_t *numbers[STEP_CYCLES]; /* By cycle, then source. */
    uint32_t *sobol, *codes, step;
    layer_state *states;
    cycles *in, *out, *window;
    /* The layer that is being stepped. */
    size_t index;
    const layer *l;
    uint64_t keys[N_DRAW_PURPOSES];
} machine;

static unit_generator start_draws(const machine *m, unsigned purpose, size_t position, size_t row,
                                  size_t part) {
    return unit_generator_start((stream_key){m->keys[purpose], (uint32_t)row, (uint32_t)position},
                                m->b->samples[0], (uint32_t)part);
}

static bool is_faulty(const machine *m, unsigned fault_class) {
    return m->faults->classes[m->index] >> fault_class & 1U;
}

static uint32_t spoil(const machine *m, uint32_t bits, uint32_t hits) {
    return (bits & ~(hits & m->faults->clears)) ^ (hits & m->faults->toggles);
}

/* Hits one bit of each cycle's number. */
static void spoil_wire(const machine *m, unsigned fault_class, unit_generator *g, uint32_t *wire,
                       unsigned bit) {
    uint32_t hits = is_faulty(m, fault_class) ? draw_chance_word(g, m->faults->rate) : 0;
    for (unsigned t = 0; hits && t < STEP_CYCLES; t++)
        wire[t] = spoil(m, wire[t], (hits >> (m->faults->is_stuck ? 0 : t) & 1U) << bit);
}

static int64_t spoil_state(const machine *m, unit_generator *g, int64_t state) {
    if (!is_faulty(m, DRAW_STATE_FAULTS))
        return state;
    unsigned n_bits = state_bits_of(m->b, m->l);
    int64_t held =
        spoil(m, (uint32_t)state, draw_chance_word(g, m->faults->rate)) & low_bits(n_bits);
    if (m->l->accumulates)
        return held >> (n_bits - 1) ? held - (INT64_C(1) << n_bits) : held;
    return MIN(held, m->l->adder.top);
}

static void compare_with_random(const machine *m, unit_generator g, uint32_t code,
                                uint32_t *stream) {
    cycles numbers = {0};
    for (unsigned bit = 0; bit < m->design->bits; bit++) {
        uint32_t drawn = unit_draw(&g);
        for (unsigned t = 0; t < STEP_CYCLES; t++)
            numbers[t] |= (drawn >> t & 1U) << bit;
    }
    for (unsigned t = 0; t < STEP_CYCLES; t++)
        stream[t] = (code & ~SIGN_BIT) > numbers[t];
}

static void compare_with_slot(const machine *m, generator_side side, size_t slot, uint32_t code,
                              uint32_t *stream) {
    number_tap tap = tap_at(m->sources, side, slot);
    for (unsigned t = 0; t < STEP_CYCLES; t++)
        stream[t] = (code & ~SIGN_BIT) > tapped_number(tap, m->numbers[t], m->design->bits);
}

static void take_inputs(machine *m) {
    const source_plan *sources = m->sources;
    size_t n_positions = count_positions(m->l->in);
    for (size_t i = 0; i < count_values(m->l->in); i++) {
        size_t row = i / n_positions, position = i % n_positions;
        if (m->index == m->b->first && sources->is_random)
            compare_with_random(m,
                                start_draws(m, DRAW_INPUT_NUMBERS,
                                            sources->sharing == SHARED_BY_NONE ? position : 0,
                                            sources->sharing == SHARED_BY_LAYER ? 0 : row, 0),
                                m->codes[i], m->in[i]);
        else if (m->index == m->b->first)
            compare_with_slot(m, SIDE_INPUTS, input_slot(sources, m->l->in, i), m->codes[i],
                              m->in[i]);
        unit_generator g = start_draws(m, DRAW_INPUT_FAULTS, position, row, 0);
        spoil_wire(m, DRAW_INPUT_FAULTS, &g, m->in[i], 0);
    }
}

static void fill_window(machine *m, size_t group, size_t position) {
    const layer *l = m->l;
    for (size_t i = 0; i < l->n_products; i++) {
        size_t tapped = i < l->n_window_inputs ? tapped_value(l, group, position, i) : NOWHERE;
        if (tapped != NOWHERE)
            memcpy(m->window[i], m->in[tapped], sizeof(cycles));
        else
            compare_with_slot(m, SIDE_INPUTS, m->sources->of_layer[m->index].padding_slot,
                              i < l->n_window_inputs ? l->padding_code : 1U << m->design->bits,
                              m->window[i]);
    }
}

static void make_weight(const machine *m, size_t neuron, size_t i, int64_t ones, uint32_t *stream) {
    const source_plan *sources = m->sources;
    uint32_t code = m->faults->codes[m->index][neuron * m->l->n_padded + i];
    if (m->design->kind == DESIGN_UGEMM) {
        for (unsigned t = 0; t < STEP_CYCLES; ones += m->window[i][t++]) {
            int64_t n_steps = m->window[i][t] ? ones : (int64_t)m->step * STEP_CYCLES + t - ones;
            stream[t] = code > m->sobol[n_steps % (1 << m->design->bits)];
        }
    } else if (sources->is_random) {
        compare_with_random(m,
                            start_draws(m, DRAW_WEIGHT_NUMBERS, 0,
                                        sources->sharing == SHARED_BY_NONE ? neuron : 0,
                                        sources->sharing == SHARED_BY_LAYER ? 0 : i),
                            code, stream);
    } else {
        compare_with_slot(m, SIDE_WEIGHTS,
                          sources->of_layer[m->index].first_slot[SIDE_WEIGHTS] +
                              weight_slot(sources, m->l, neuron, i),
                          code, stream);
    }
}

static void multiply(const machine *m, size_t neuron, size_t position, const int64_t *ones,
                     cycles *products) {
    unit_generator of_weights = {0}, of_products = {0};
    for (size_t i = 0; i < m->l->n_products; i++) {
        cycles weight;
        if (!m->l->has_multipliers) {
            memcpy(products[i], m->window[i], sizeof(cycles));
            continue;
        }
        if (i % CHUNK_PRODUCTS == 0) {
            of_weights = start_draws(m, DRAW_WEIGHT_FAULTS, position, neuron, i);
            of_products = start_draws(m, DRAW_PRODUCT_FAULTS, position, neuron, i);
        }
        make_weight(m, neuron, i, ones[i], weight);
        spoil_wire(m, DRAW_WEIGHT_FAULTS, &of_weights, weight, 0);
        for (unsigned t = 0; t < STEP_CYCLES; t++)
            products[i][t] =
                m->l->is_bipolar ? m->window[i][t] == weight[t] : m->window[i][t] && weight[t];
        spoil_wire(m, DRAW_PRODUCT_FAULTS, &of_products, products[i], 0);
    }
}

static uint32_t approximate_count(const layer *l, cycles *products, unsigned t) {
    uint32_t count = 0;
    for (size_t i = 0; i < l->n_counted; i += 2) {
        bool a = i < l->n_products ? products[i][t] : t % 2;
        bool b = i + 1 < l->n_products ? products[i + 1][t] : t / 2 % 2;
        count += 2U * (i % 4 ? a && b : a || b);
    }
    return count;
}

/* Whatever is negative is counted inverted, and adds 1 to the leak. */
static int64_t count_products(const machine *m, size_t neuron, size_t position, cycles *products,
                              uint32_t *counts) {
    const layer *l = m->l;
    const uint32_t *codes = m->faults->codes[m->index] + neuron * l->n_padded;
    int64_t leak = l->adder.leak;
    cycles gates[2] = {{0}};
    for (size_t i = 0; i < l->n_products; i++) {
        size_t tapped = l->counting == COUNT_SIGNED
                            ? tapped_value(l, neuron / group_rows(l), position, i)
                            : NOWHERE;
        uint32_t is_negative = (codes[i] ^ (tapped == NOWHERE ? 0 : m->codes[tapped])) >> 31;
        leak += l->counting == COUNT_SIGNED && is_negative;
        for (unsigned t = 0; t < STEP_CYCLES; t++) {
            if (l->counting == COUNT_SPLIT_OR) {
                gates[is_negative][t] |= products[i][t];
                if ((i + 1) % l->or_group == 0 || i + 1 == l->n_products) {
                    counts[t] += gates[0][t] + !gates[1][t];
                    gates[0][t] = gates[1][t] = 0;
                }
            } else if (l->counting != COUNT_SELECTED ||
                       i == mux_address(m->numbers[t][m->sources->of_layer[m->index].first_own],
                                        l->n_products)) {
                counts[t] += products[i][t] ^ is_negative;
            }
        }
    }
    for (unsigned t = 0; l->counting == COUNT_APPROXIMATE && t < STEP_CYCLES; t++)
        counts[t] = approximate_count(l, products, t);
    unit_generator g = start_draws(m, DRAW_COUNTER_FAULTS, position, neuron, 0);
    for (unsigned bit = 0; bit < bits_for(l->n_counted); bit++)
        spoil_wire(m, DRAW_COUNTER_FAULTS, &g, counts, bit);
    return leak;
}

static bool step_adder(adder_rule rule, int64_t *state, uint32_t count) {
    int64_t next = *state + ((int64_t)count << rule.shift) - rule.leak;
    next = next < 0 ? 0 : MIN(next, rule.top);
    bool emits = (rule.reads_before ? *state : next) >= rule.threshold;
    *state = next - (emits ? rule.payout : 0);
    return emits;
}

static bool step_rectifier(const machine *m, int64_t *state, bool x, unsigned t) {
    adder_rule rule = m->l->adder;
    bool is_high = *state >= rule.threshold, is_temporal = m->design->has_temporal_relu;
    bool emits =
        is_temporal ? m->step * STEP_CYCLES + t < rule.threshold || (is_high && x) : !is_high || x;
    *state += is_temporal ? x : emits ? 1 : -1;
    *state = *state < 0 ? 0 : MIN(*state, rule.top);
    return emits;
}

static bool step_largest(const machine *m, int64_t *lags, unit_generator *g, unsigned t) {
    bool emits = false;
    for (size_t i = 0; i < m->l->n_products; i++)
        emits |= !lags[i] && m->window[i][t];
    for (size_t i = 0; i < m->l->n_products; i++)
        lags[i] = spoil_state(m, g, MIN(lags[i] + emits - m->window[i][t], m->l->adder.top));
    return emits;
}

/* An accumulator gives its total so far, and anything else a bit. */
static void step_value(machine *m, size_t row, size_t position) {
    const layer *l = m->l;
    const layer_state *own = &m->states[m->index];
    size_t n_positions = count_positions(l->out), value = row * n_positions + position;
    int64_t leak = 0, *state = &own->states[value];
    cycles counts = {0}, *products = m->window + l->n_products;
    if (l->stage == STAGE_SUM) {
        multiply(m, row, position,
                 own->ones + (row / group_rows(l) * n_positions + position) * l->n_products,
                 products);
        leak = count_products(m, row, position, products, counts);
    }
    unit_generator first = start_draws(m, DRAW_STATE_FAULTS, position, row, 0), g = first;
    for (unsigned t = 0; t < STEP_CYCLES; t++, g = m->faults->is_stuck ? first : g) {
        uint32_t *out = &m->out[value][t];
        if (l->stage == STAGE_LARGEST) {
            *out = step_largest(m, own->states + value * l->n_products, &g, t);
            continue;
        }
        if (l->accumulates)
            *state += counts[t] - leak;
        else
            *out = l->stage == STAGE_SUM ? step_adder(l->adder, state, counts[t])
                                         : step_rectifier(m, state, m->in[value][t], t);
        *state = spoil_state(m, &g, *state);
        *out = l->accumulates ? (uint32_t)*state : *out;
    }
}

static void step_windows(machine *m) {
    const layer *l = m->l;
    int64_t *ones = m->states[m->index].ones;
    for (size_t group = 0; group < l->given.n_groups; group++) {
        for (size_t position = 0; position < count_positions(l->out); position++) {
            fill_window(m, group, position);
            for (size_t row = group * group_rows(l); row < (group + 1) * group_rows(l); row++)
                step_value(m, row, position);
            for (size_t i = 0; i < l->n_products; i++, ones++)
                for (unsigned t = 0; t < STEP_CYCLES; t++)
                    *ones += m->window[i][t];
        }
    }
}

static uint32_t word_of(const uint32_t *stream) {
    uint32_t word = 0;
    for (unsigned t = 0; t < STEP_CYCLES; t++)
        word |= stream[t] << t;
    return word;
}

static stochsim_status step_circuit(machine *m, stochsim_error *error) {
    size_t n_values = count_values(m->l->out);
    uint32_t *words = ARENA_ARRAY(&m->memory, uint32_t, n_values);
    if (!words)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_values; i++)
        words[i] = word_of(m->in[i]);
    TRY(step_activation(m->states[m->index].circuit, words, error));
    for (size_t i = 0; i < n_values; i++)
        for (unsigned t = 0; t < STEP_CYCLES; t++)
            m->out[i][t] = words[i] >> t & 1U;
    arena_release(&m->memory, words);
    return STOCHSIM_OK;
}

static void deliver(const machine *m) {
    const batch *b = m->b;
    const result_sink *sink = &b->sinks[m->index];
    size_t first_length = 0;
    while (b->lengths[first_length] <= m->step * STEP_CYCLES)
        first_length++;
    for (size_t i = 0; i < count_values(m->l->out); i++) {
        int64_t *total = &m->states[m->index].totals[i];
        if (sink->streams)
            sink->streams[i * count_steps(b) + m->step] = word_of(m->out[i]);
        for (size_t t = 0, next = first_length; t < STEP_CYCLES && next < b->n_lengths; t++) {
            *total = m->l->accumulates ? (int32_t)m->out[i][t] : *total + m->out[i][t];
            if (b->lengths[next] != (size_t)m->step * STEP_CYCLES + t + 1)
                continue;
            count_meaning meaning = meaning_of(b->plan->network, m->l,
                                               i / count_positions(m->l->out), b->lengths[next]);
            if (sink->counts)
                sink->counts[next * sink->length_stride + i] = (int32_t)*total;
            if (sink->values)
                sink->values[next * sink->length_stride + i] =
                    meaning.base + meaning.gain * (double)*total;
            next++;
        }
    }
}

static stochsim_status step_layer(machine *m, stochsim_error *error) {
    const layer *l = m->l = &m->b->plan->network->layers[m->index];
    for (unsigned purpose = 0; purpose < N_DRAW_PURPOSES; purpose++)
        m->keys[purpose] =
            key_of_draws(&m->b->plan->options->values, m->faults, m->index, purpose, m->step);
    take_inputs(m);
    if (l->stage == STAGE_NONE)
        memcpy(m->out, m->in, count_values(l->out) * sizeof(cycles));
    else if (l->stage == STAGE_CIRCUIT)
        TRY(step_circuit(m, error));
    else if (l->stage == STAGE_RECTIFIER)
        for (size_t i = 0; i < count_values(l->out); i++)
            step_value(m, i / count_positions(l->out), i % count_positions(l->out));
    else
        step_windows(m);
    if (has_own_result(m->b, m->index))
        deliver(m);
    cycles *done = m->in;
    m->in = m->out;
    m->out = done;
    return m->b->goes_on(m->b->context, work_of(l) * STEP_CYCLES) ? STOCHSIM_OK : CANCELLED(error);
}

static stochsim_status start_layers(machine *m, stochsim_error *error) {
    const batch *b = m->b;
    size_t most_values = 0, most_products = 0;
    for (size_t i = b->first; i <= b->last; i++) {
        const layer *l = &b->plan->network->layers[i];
        size_t n_values = count_values(l->out),
               n_states = n_values * (l->stage == STAGE_LARGEST ? l->n_products : 1);
        layer_state *own = &m->states[i];
        own->states = ARENA_ARRAY(&m->memory, int64_t, n_states);
        own->totals = ARENA_ARRAY(&m->memory, int64_t, n_values);
        own->ones = ARENA_ARRAY(&m->memory, int64_t,
                                l->given.n_groups * count_positions(l->out) * l->n_products);
        for (size_t k = 0; own->states && k < n_states; k++)
            own->states[k] = l->adder.start;
        if (l->stage == STAGE_CIRCUIT)
            TRY(start_activation(b, i, &own->circuit, error));
        most_values = MAX(most_values, MAX(n_values, count_values(l->in)));
        most_products = MAX(most_products, l->n_products);
    }
    m->in = ARENA_ARRAY(&m->memory, cycles, most_values);
    m->out = ARENA_ARRAY(&m->memory, cycles, most_values);
    m->window = ARENA_ARRAY(&m->memory, cycles, 2 * most_products);
    return arena_status(&m->memory, error);
}

static stochsim_status list_sobol(machine *m, stochsim_error *error) {
    number_source sobol;
    sequence s;
    TRY(weight_source_of(m->design, &sobol, error));
    TRY(sources_finish(&sobol, 1, error));
    sequences_start(&s, &sobol, 1, (sequence_origin){.length = 1});
    for (size_t i = 0; i < (size_t)1 << m->design->bits; i++)
        m->sobol[i] = sequence_next(&s) >> (SOURCE_BITS - m->design->bits);
    return STOCHSIM_OK;
}

static stochsim_status run(machine *m, stochsim_error *error) {
    const batch *b = m->b;
    const stochsim_network *network = b->plan->network;
    size_t n_sources = m->sources->all.count, n_inputs = count_values(network->layers[b->first].in);
    m->sequences = ARENA_ARRAY(&m->memory, sequence, n_sources);
    m->sobol = ARENA_ARRAY(&m->memory, uint32_t, (size_t)1 << m->design->bits);
    m->codes = ARENA_ARRAY(&m->memory, uint32_t, n_inputs);
    for (unsigned t = 0; t < STEP_CYCLES; t++)
        m->numbers[t] = ARENA_ARRAY(&m->memory, uint32_t, n_sources);
    TRY(start_layers(m, error));
    TRY(list_sobol(m, error));
    memcpy(m->sequences, b->starts, n_sources * sizeof *m->sequences);
    for (size_t i = 0; i < n_inputs; i++)
        m->codes[i] = code_of(m->design, (b->inputs[i] - network->input_offset) *
                                             (1 / input_scale_of(network, b->first)));
    for (m->step = 0; m->step < count_steps(b); m->step++) {
        for (size_t i = 0; i < n_sources; i++)
            for (unsigned t = 0; t < STEP_CYCLES && !m->sequences[i].source->kind->is_per_lane; t++)
                m->numbers[t][i] = sequence_next(&m->sequences[i]);
        for (m->index = b->first; m->index <= b->last; m->index++)
            TRY(step_layer(m, error));
    }
    return STOCHSIM_OK;
}

stochsim_status run_scalar(const batch *b, stochsim_error *error) {
    machine m = {b, &b->plan->network->design, &b->plan->sources, .faults = &b->plan->faults};
    m.states = ARENA_ARRAY(&m.memory, layer_state, b->last + 1);
    stochsim_status status = m.states ? run(&m, error) : NO_MEMORY(error);
    for (size_t i = b->first; m.states && i <= b->last; i++)
        stochsim_simulation_free(m.states[i].circuit);
    arena_free(&m.memory);
    return status;
}
