/* Names a circuit's parts for Verilog. Users' own names are claimed first, so they change least. */
#include "sim/hardware/verilog.h"

#include <string.h>

enum { MAX_EXPORT_LENGTH = 1 << 22 };

bit_range range_of(unsigned n_bits) {
    bit_range range = {""};
    if (n_bits > 1)
        snprintf(range.text, sizeof range.text, "[%u:0] ", n_bits - 1);
    return range;
}

static void add_driven_pin(verilog_export *d, arena *memory, wire w, const char *name,
                           const char *suffix) {
    d->node_names[w] = claim_name(&d->names, name, suffix);
    d->is_driven[w] = true;
    APPEND(memory, d->pins, (pin){PIN_BIT, d->node_names[w], 1, w});
}

static void name_streams(verilog_export *d, arena *memory, const char **output_names) {
    const stochsim_circuit *circuit = d->circuit;
    for (size_t o = 0; o < circuit->outputs.count; o++) {
        const bus *wires = &circuit->net.outputs.items[o];
        const site *s = wires->n_bits == 1 ? circuit_site_of(circuit, wires->bits[0]) : NULL;
        output_names[o] = claim_name(&d->names, circuit->outputs.items[o].name, "");
        if (s && strcmp(s->name, circuit->outputs.items[o].name) == 0 &&
            faulted_wire(d->faulted, s->node) == d->faulted->streams[o].bits[0]) {
            d->node_names[faulted_wire(d->faulted, s->node)] = output_names[o];
            d->is_output[faulted_wire(d->faulted, s->node)] = true;
        }
    }
    EACH (input, circuit->inputs)
        if (input->is_stream)
            add_driven_pin(
                d, memory,
                faulted_wire(d->faulted, *netlist_operands(&circuit->net,
                                                           circuit->sites.items[input->wire].node)),
                input->name, "");
    for (size_t i = 0; i < circuit->sites.count && !memory->failed; i++) {
        const char **name = &d->node_names[faulted_wire(d->faulted, circuit->sites.items[i].node)];
        *name = *name ? *name : claim_name(&d->names, circuit->sites.items[i].name, "");
    }
    for (wire w = 0; w < circuit->net.nodes.count && !memory->failed; w++)
        if (node_has_state(&circuit->net.nodes.items[w]))
            d->node_names[faulted_wire(d->faulted, w)] = claim_name(
                &d->names, circuit_cell_name(circuit, circuit_cell_of(circuit, w)), "_state");
}

static void add_input_pins(verilog_export *d, arena *memory) {
    for (uint32_t i = 0; i < d->circuit->inputs.count; i++) {
        const stochsim_input *input = &d->circuit->inputs.items[i];
        if (input->is_stream)
            continue;
        d->input_names[i] = claim_name(&d->names, input->name, "_value");
        APPEND(memory, d->pins, (pin){PIN_VALUE, d->input_names[i], input_code_bits(input), i});
    }
    for (uint32_t i = 0; i < d->net->sources.count; i++) {
        const number_source *source = &d->net->sources.items[i];
        if (source->is_outside)
            continue;
        d->source_names[i] =
            claim_name(&d->names, source_name(source), arena_printf(memory, "%u", i + 1));
        d->register_names[i] = is_wired(&source->wiring) && !source->copy_of
                                   ? claim_name(&d->names, d->source_names[i], "_register")
                                   : d->source_names[i];
        if (source->n_bits_used && !has_generator(d->net->sources.items, i))
            APPEND(memory, d->pins, (pin){PIN_NUMBER, d->source_names[i], source->n_bits_used, i});
    }
    for (size_t i = 0; i < d->faulted->sites.list.count; i++) {
        wire mask = d->faulted->site_masks[i];
        if (mask != WIRE_0)
            add_driven_pin(d, memory, mask,
                           site_full_name(&d->faulted->sites.list.items[i], memory), "_fault");
    }
}

static stochsim_status write_both(verilog_export *d, const char *module_name, arena *memory,
                                  FILE *module, FILE *bench, stochsim_error *error) {
    const char **output_names = ARENA_ARRAY(memory, const char *, d->net->outputs.count);
    d->input_names = ARENA_ARRAY(memory, const char *, d->net->n_inputs);
    d->source_names = ARENA_ARRAY(memory, const char *, d->net->sources.count);
    d->register_names = ARENA_ARRAY(memory, const char *, d->net->sources.count);
    d->node_names = ARENA_ARRAY(memory, const char *, d->net->nodes.count);
    d->is_driven = ARENA_ARRAY(memory, bool, d->net->nodes.count);
    d->is_output = ARENA_ARRAY(memory, bool, d->net->nodes.count);
    if (memory->failed)
        return NO_MEMORY(error);
    claim_name(&d->names, "clock", "");
    claim_name(&d->names, "reset", "");
    d->module = claim_name(&d->names, module_name, "");
    name_streams(d, memory, output_names);
    d->cycle = claim_name(&d->names, "cycle", "");
    d->unused = claim_name(&d->names, "unused", "");
    add_input_pins(d, memory);
    for (uint32_t o = 0; o < d->net->outputs.count; o++) {
        const bus *stream = &d->faulted->streams[o];
        const char *count = claim_name(&d->names, d->circuit->outputs.items[o].name, "_count");
        APPEND(memory, d->pins, (pin){PIN_STREAM, output_names[o], stream->n_bits, o});
        if (!d->circuit->outputs.items[o].is_kept)
            APPEND(memory, d->pins,
                   (pin){PIN_COUNT, count, counter_bits(stream, d->unit->run.length), o});
    }
    for (uint32_t o = 0; o < d->net->outputs.count; o++) {
        const stochsim_output *output = &d->circuit->outputs.items[o];
        const char *name = output->is_mask ? claim_name(&d->names, output->name, "_above") : NULL;
        if (name)
            APPEND(memory, d->pins, (pin){PIN_ABOVE, name, 1, o});
    }
    if (!memory->failed)
        write_module(d, memory, module);
    if (!memory->failed && bench)
        write_test_bench(d, memory, bench);
    return memory->failed ? NO_MEMORY(error) : STOCHSIM_OK;
}

stochsim_status stochsim_write_verilog(const stochsim_circuit *circuit,
                                       const stochsim_options *options, const char *module_name,
                                       const uint32_t *codes, FILE *module, FILE *bench,
                                       stochsim_error *error) {
    if (bench && circuit_length(circuit, options) > MAX_EXPORT_LENGTH)
        return INVALID(error, "a test bench lists every cycle, so its length is limited to %d",
                       MAX_EXPORT_LENGTH);
    arena memory = {0};
    reference_unit unit;
    stochsim_status status = reference_one_lane(circuit, options, codes, &memory, &unit, error);
    if (status == STOCHSIM_OK) {
        verilog_export d = {circuit, unit.faulted, &unit.faulted->net, &unit,
                            .names.memory = &memory};
        status =
            write_both(&d, module_name[0] ? module_name : "circuit", &memory, module, bench, error);
    }
    arena_free(&memory);
    return status;
}
