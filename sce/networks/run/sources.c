#include "sce/networks/run/sources.h"

#include "sim/circuit.h"
#include "sim/sources/kinds.h"

stochsim_status weight_source_of(const stochsim_design *design, number_source *source,
                                 stochsim_error *error) {
    *source = (number_source){.kind = &SOBOL_SOURCE};
    return source_set_option(source, "start", text_of_whole(design->sobol_start).text, error);
}

static stochsim_status choose_kind(const stochsim_design *design, const stochsim_options *options,
                                   number_source *source, stochsim_error *error) {
    bool is_given = stochsim_options_is_set(options, "source");
    if (design->input_source.kind && is_given)
        return INVALID(error, "give either the design's input_source or the run's source");
    *source = options->values.source;
    if (design->input_source.kind)
        *source = design->input_source;
    else if (design->kind == DESIGN_UGEMM && !is_given)
        TRY(weight_source_of(design, source, error));
    for (size_t i = 0; i < MOST_SOURCE_OPTIONS; i++)
        if (!source->options[i])
            source->options[i] = source->kind->options[i].usual_in_networks;
    source->n_bits_used = design->bits;
    return STOCHSIM_OK;
}

/* Counters and OR gates need independent products. Hybrid only adds them up, and is best served by
 * one even sequence; uGEMM's units work at any correlation. */
static unsigned choose_sharing(const stochsim_design *design, const source_kind *kind) {
    if (design->sharing)
        return design->sharing - 1;
    bool is_even = !kind->is_ideal && !kind->is_shift_register;
    return (design->kind == DESIGN_UGEMM || design->kind == DESIGN_HYBRID) && is_even
               ? SHARED_BY_LAYER
               : SHARED_BY_POSITION;
}

size_t input_slot(const source_plan *plan, stochsim_shape shape, size_t value) {
    return plan->sharing == SHARED_BY_LAYER      ? 0
           : plan->sharing == SHARED_BY_POSITION ? value / count_positions(shape)
                                                 : value;
}

size_t weight_slot(const source_plan *plan, const layer *l, size_t neuron, size_t input) {
    return plan->sharing == SHARED_BY_LAYER      ? 0
           : plan->sharing == SHARED_BY_POSITION ? input
                                                 : neuron * l->n_products + input;
}

/* Binary layers run one after the other, on the same sources. Returns the most slots on a side. */
static size_t hand_out_slots(const stochsim_network *network, source_plan *plan) {
    size_t next[2] = {0}, most = 1;
    for (size_t i = 0; i < network->n_layers; i++) {
        const layer *l = &network->layers[i];
        layer_sources *own = &plan->of_layer[i];
        if (is_binary(&network->design))
            next[SIDE_INPUTS] = next[SIDE_WEIGHTS] = 0;
        if (has_generators(network, i))
            own->n_slots[SIDE_INPUTS] = input_slot(plan, l->in, count_values(l->in) - 1) + 1;
        if (l->has_multipliers && plan->n_sides == 2)
            own->n_slots[SIDE_WEIGHTS] =
                weight_slot(plan, l, l->out.channels - 1, l->n_products - 1) + 1;
        for (size_t side = 0; side < 2; side++) {
            own->first_slot[side] = next[side];
            next[side] += own->n_slots[side];
        }
        if (l->padding_code && has_padding(l) && plan->sharing != SHARED_BY_LAYER)
            own->padding_slot = next[SIDE_INPUTS]++;
        most = MAX(most, MAX(next[SIDE_INPUTS], next[SIDE_WEIGHTS]));
    }
    return most;
}

static stochsim_status add_of_run(source_plan *plan, number_source source,
                                  const stochsim_options *options, arena *memory,
                                  stochsim_error *error) {
    TRY(make_run_source(options, plan->all.count, memory, &source, error));
    APPEND(memory, plan->all, source);
    return STOCHSIM_OK;
}

static size_t count_independent(const stochsim_network *network, const number_source *source,
                                const data_table *table) {
    size_t n_addresses = 0, n_sequences = MAX(source->kind->n_independent, 2);
    for (size_t i = 0; i < network->n_layers; i++)
        n_addresses += network->layers[i].counting == COUNT_SELECTED;
    uint32_t n_states = source->kind->is_shift_register ? source->kind->state_bits(source) : 0;
    if (n_states) /* It is 0 until a width is given or settled. */
        n_sequences = MIN(n_sequences, n_states / 4);
    if (source->kind->takes_numbers && table)
        n_sequences = table->n_columns - MIN(n_addresses, table->n_columns);
    return MAX(n_sequences, 2);
}

/* They are settled with the network's, so that no two have one dimension, prime or seed. */
static void add_of_circuit(source_plan *plan, const stochsim_circuit *circuit, arena *memory) {
    EACH (own, circuit->net.sources) {
        number_source source = *own;
        if (source.is_of_run)
            source_forget_identity(&source);
        APPEND(memory, plan->all, source);
    }
}

/* uGEMM's temporal coding is a ramp over 2^bits cycles, however many of them are run. As an option,
 * that holds in a flattened network too. */
static void fix_period(const stochsim_design *design, number_source *source) {
    for (size_t i = 0; design->kind == DESIGN_UGEMM && i < MOST_SOURCE_OPTIONS; i++)
        if (source->kind->options[i].is_length_unless_set && !source->options[i])
            source->options[i] = 1U << design->bits;
}

stochsim_status plan_sources(const stochsim_network *network, const stochsim_options *options,
                             arena *memory, source_plan *plan, stochsim_error *error) {
    const data_table *table = options_data(options, "table");
    number_source source;
    TRY(choose_kind(&network->design, options, &source, error));
    *plan = (source_plan){.n_sides = network->design.kind == DESIGN_UGEMM ? 1 : 2,
                          .is_random = source.kind->is_per_lane,
                          .sharing = choose_sharing(&network->design, source.kind),
                          .of_layer = ARENA_ARRAY(memory, layer_sources, network->n_layers)};
    if (!plan->of_layer)
        return NO_MEMORY(error);
    size_t n_slots = hand_out_slots(network, plan);
    plan->n_on_a_side =
        plan->is_random ? 1
                        : (uint32_t)MIN(n_slots, count_independent(network, &source, table) / 2);
    /* The padding and a MUX's address are alike for all samples. */
    source.kind = plan->is_random ? &SHARED_SOURCE : source.kind;
    for (size_t i = 0; i < (size_t)plan->n_sides * plan->n_on_a_side; i++)
        TRY(add_of_run(plan, source, options, memory, error));
    source.n_bits_used = ADDRESS_BITS;
    for (size_t i = 0; i < network->n_layers; i++) {
        plan->of_layer[i].first_own = (uint32_t)plan->all.count;
        if (network->layers[i].counting == COUNT_SELECTED)
            TRY(add_of_run(plan, source, options, memory, error));
        if (network->layers[i].stage == STAGE_CIRCUIT)
            add_of_circuit(plan, network->layers[i].given.circuit, memory);
    }
    TRY(arena_status(memory, error));
    EACH (added, plan->all) {
        fix_period(&network->design, added);
        plan->depends_on_length |=
            source_depends_on_length(added) && network->design.kind != DESIGN_UGEMM;
    }
    return sources_finish(plan->all.items, plan->all.count, error);
}

void start_sources(const stochsim_network *network, const source_plan *plan, const settings *values,
                   uint32_t length, sequence *sequences) {
    sequence_origin origin = {
        .key = {values->seed, values->trial, 0},
        .length = network->design.kind == DESIGN_UGEMM ? 1U << network->design.bits : length};
    sequences_start(sequences, plan->all.items, plan->all.count, origin);
    /* A sample lasts the whole run, in uGEMM too. */
    for (size_t i = 0; i < plan->all.count; i++)
        if (plan->all.items[i].kind == &FIRST_CYCLE_SOURCE)
            sequences[i].length = length;
}

number_tap tap_at(const source_plan *plan, generator_side side, size_t slot) {
    uint64_t mixed = (2 * (uint64_t)slot + side) * 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
    return (number_tap){(uint32_t)(slot % plan->n_on_a_side) * plan->n_sides + side,
                        slot < plan->n_on_a_side ? 0 : (uint32_t)(mixed >> 32)};
}
