/* A small network as an ordinary circuit. */
#include "sce/builder/builder.h"
#include "sce/networks/hardware/gates.h"
#include "sce/networks/run/corrections.h"
#include "sim/netlist/arithmetic.h"

enum { MOST_FLAT_PRODUCTS = 200000 };

typedef struct {
    stochsim_builder *builder;
    network_plan *plan;
    gate_maker maker;
    wire *signs;
    bus *values; /* The last layer's. */
} flattener;

static circuit_value add_input(const flattener *f, const char *prefix, size_t number,
                               unsigned n_bits, bool bipolar) {
    char name[MAX_NAME_BYTES];
    snprintf(name, sizeof name, "%s%zu", prefix, number);
    stochsim_item input = stochsim_add_input(
        f->builder, name,
        STOCHSIM_LIST(stochsim_named("bits", stochsim_number(n_bits)),
                      stochsim_named("coding", stochsim_text(bipolar ? "bipolar" : "unipolar"))));
    return input.kind == STOCHSIM_ITEM_INPUT ? input_value(f->builder->draft.circuit, input.index)
                                             : (circuit_value){0};
}

static stochsim_status add_generators(flattener *f, size_t index, stochsim_error *error) {
    const layer *l = &f->maker.network->layers[index];
    const stochsim_design *design = &f->maker.network->design;
    size_t n_values = count_values(l->stage.shape.in);
    f->values = ARENA_ARRAY(f->maker.memory, bus, n_values);
    f->signs = ARENA_ARRAY(f->maker.memory, wire, n_values);
    if (!f->values || !f->signs)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_values; i++) {
        circuit_value value = add_input(f, "x", i, design->bits, is_bipolar(design));
        value.fraction.bits[design->bits] = value.is_one;
        f->values[i] = bus_of_wire(
            generator_gates(&f->maker, index, SIDE_INPUTS,
                            input_slot(f->maker.sources, l->stage.shape.in, i), &value.fraction));
    }
    for (size_t i = 0; l->stage.counting == COUNT_SIGNED && i < n_values; i++)
        f->signs[i] = add_input(f, "negative", i, 1, false).is_one;
    return stochsim_builder_status(f->builder, error);
}

/* The padding's numbers are alike in all lanes, even where the generators' are not. */
static wire padding_of(const flattener *f, size_t index) {
    const layer *l = &f->maker.network->layers[index];
    layer_sources shared = *f->maker.sources;
    gate_maker maker = f->maker;
    shared.is_random = false;
    maker.sources = &shared;
    bus code = bus_constant(l->stage.padding_code, maker.network->design.bits + 1);
    return l->stage.padding_code && is_padded(l)
               ? generator_gates(&maker, index, SIDE_INPUTS, shared.of_stage[index].padding_slot,
                                 &code)
               : WIRE_0;
}

static stochsim_status add_layer(flattener *f, size_t index, stochsim_error *error) {
    const layer *l = &f->maker.network->layers[index];
    arena *memory = f->maker.memory;
    size_t n_positions = count_positions(l->stage.shape.out),
           n_rows = l->stage.n_products ? group_rows(&l->stage.shape) : 1;
    bus *values = ARENA_ARRAY(memory, bus, count_values(l->stage.shape.out)),
        *results = ARENA_ARRAY(memory, bus, n_rows);
    wire *streams = ARENA_ARRAY(memory, wire, l->stage.n_products + 1),
         *signs = ARENA_ARRAY(memory, wire, l->stage.n_products + 1);
    if (!values || !results || !streams || !signs)
        return NO_MEMORY(error);
    wire padding = padding_of(f, index);
    for (size_t group = 0; group < l->stage.shape.out.channels / n_rows; group++) {
        for (size_t position = 0; position < n_positions; position++) {
            if (!l->stage.n_products)
                streams[0] = f->values[group * n_positions + position].bits[0];
            for (size_t i = 0; i < l->stage.n_products; i++) {
                size_t tapped = i < l->stage.shape.n_inputs
                                    ? tapped_value(&l->stage.shape, group, position, i)
                                    : NOWHERE;
                streams[i] = tapped != NOWHERE             ? f->values[tapped].bits[0]
                             : i < l->stage.shape.n_inputs ? padding
                                                           : WIRE_1;
                signs[i] = tapped != NOWHERE && l->stage.counting == COUNT_SIGNED ? f->signs[tapped]
                                                                                  : WIRE_0;
            }
            TRY(window_gates(&f->maker, index, (window_wires){streams, signs}, group * n_rows,
                             n_rows, results, error));
            for (size_t row = 0; row < n_rows; row++)
                values[(group * n_rows + row) * n_positions + position] = results[row];
        }
    }
    f->values = values;
    return STOCHSIM_OK;
}

/* A chunk's output is on the scale of its inputs, and leaves out the bias. */
static void add_outputs(const flattener *f, size_t index) {
    const layer *l = &f->maker.network->layers[index];
    const layer_stage *s = &l->stage;
    const double *corrections = corrections_of(f->plan, index);
    size_t n_positions = count_positions(s->shape.out);
    for (size_t i = 0; i < count_values(s->shape.out); i++) {
        const bus *value = &f->values[i];
        stochsim_item wires[MAX_BUS_BITS] = {{0}};
        char name[MAX_NAME_BYTES];
        for (unsigned bit = 0; bit < value->n_bits; bit++)
            wires[bit] = made_item(f->builder, STOCHSIM_ITEM_STREAM, value->bits[bit]);
        size_t channel = i / n_positions;
        uint32_t n_extra = s->counting == COUNT_SIGNED ? products_of(s, channel)
                           : s->accumulates            ? s->adder.leak
                                                       : 0;
        double gain = gain_of(l, channel), base = 0;
        if (!s->n_chunks)
            base = base_of(&f->maker.network->design, l, channel, i % n_positions) +
                   (corrections ? corrections[channel] : 0);
        snprintf(name, sizeof name, "y%zu", i);
        stochsim_add_output(
            f->builder, name, value->n_bits > 1 ? stochsim_list(wires, value->n_bits) : wires[0],
            STOCHSIM_LIST(stochsim_named("scale", stochsim_number(gain)),
                          stochsim_named("offset", stochsim_number(base - gain * n_extra))));
    }
}

static stochsim_status check_size(const stochsim_network *network, size_t first, size_t last,
                                  stochsim_error *error) {
    double n_products = 0;
    for (const layer *l = &network->layers[first]; l <= &network->layers[last]; l++)
        n_products += l->stage.kind == STAGE_NONE
                          ? 0
                          : (double)count_values(l->stage.shape.out) * (l->stage.n_products + 1);
    if (n_products > MOST_FLAT_PRODUCTS)
        return INVALID(error, "a circuit holds a network of up to %d products, and this has %.0f",
                       MOST_FLAT_PRODUCTS, n_products);
    return STOCHSIM_OK;
}

static stochsim_status flatten(flattener *f, const stochsim_network *network, size_t index,
                               const stochsim_options *options, arena *memory,
                               stochsim_error *error) {
    if (index >= network->n_layers)
        return INVALID(error, "the network has only %zu layers", network->n_layers);
    size_t last = network->layers[index].summary.carrier,
           first = network->design.is_binary ? last : 0;
    if (network->design.is_binary && network->layers[index].stage.kind != STAGE_SUM)
        return LAYER_INVALID(error, &network->layers[index],
                             "in %s, only a layer with weights is a circuit", network->design.name);
    TRY(check_size(network, first, last, error));
    if (!f->builder)
        return NO_MEMORY(error);
    TRY(network_plan_to_look_at(network, options, &f->plan, error));
    TRY(correct_plan(NULL, f->plan, NULL, error));
    layer_sources *sources = &f->plan->conditions.sources;
    EACH (source, sources->all) {
        uint32_t *numbers =
            ARENA_ARRAY(&f->builder->draft.circuit->memory, uint32_t, source->n_numbers);
        for (size_t i = 0; numbers && i < source->n_numbers; i++)
            numbers[i] = source->numbers[i];
        source->numbers = numbers;
    }
    f->maker = start_gates(&f->builder->draft, f->plan->network, sources, memory);
    f->builder->draft.circuit->summary.uses_run_source = true;
    f->builder->draft.circuit->is_network = true;
    TRY(add_generators(f, first, error));
    for (size_t i = first; i <= last; i++)
        TRY(add_layer(f, i, error));
    add_outputs(f, last);
    return STOCHSIM_OK;
}

stochsim_status stochsim_circuit_from_network(const stochsim_network *network, size_t layer,
                                              const stochsim_options *options,
                                              stochsim_circuit **circuit, stochsim_error *error) {
    arena memory = {0};
    flattener f = {.builder = stochsim_builder_new("network", options)};
    *circuit = NULL;
    stochsim_status status = flatten(&f, network, layer, options, &memory, error);
    if (status == STOCHSIM_OK)
        status = stochsim_builder_finish(f.builder, circuit, error);
    stochsim_builder_free(f.builder);
    network_plan_free(f.plan);
    arena_free(&memory);
    return status;
}
