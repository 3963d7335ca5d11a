/* A module as a whole circuit. */
#include "sce/modules/place.h"

#include <math.h>
#include <string.h>

enum { MOST_VALUE_BITS = 30 };

/* Two's complement and offset binary differ in their top bit. */
static stochsim_item invert_sign(stochsim_builder *b, const char *port, stochsim_item bit) {
    stochsim_circuit *circuit = b->draft.circuit;
    wire sign = WIRE_0;
    ATTEMPT(b, read_stream(b, bit, port, &sign));
    circuit_begin_cell(circuit, arena_printf(&circuit->memory, "%s.sign", port), b->line);
    return made_item(b, STOCHSIM_ITEM_STREAM, netlist_not(&circuit->net, sign));
}

/* A generator makes the stream, and a simulation may feed bits in its place. */
static stochsim_item feed_stream(stochsim_builder *b, const char *name) {
    stochsim_circuit *circuit = b->draft.circuit;
    stochsim_item stream = stochsim_add_element(
        b, "sng", STOCHSIM_LIST(stochsim_add_input(b, name, stochsim_nothing())),
        stochsim_nothing());
    size_t index = stochsim_find_input(circuit, name);
    const site *made = circuit_site_of(circuit, stream.index);
    if (made && index != SIZE_MAX) {
        circuit->inputs.items[index].takes_bits = true;
        circuit->inputs.items[index].wire = (size_t)(made - circuit->sites.items);
    }
    return stream;
}

static void note_port_bits(stochsim_builder *b, size_t n_bits) {
    stochsim_circuit *circuit = b->draft.circuit;
    APPEND(&circuit->memory, circuit->port_bits, (unsigned)n_bits);
}

/* Gives the lowest n_bits of a port inputs of their own. */
static void feed_low_bits(stochsim_builder *b, size_t n_bits, stochsim_item *bits) {
    for (size_t first = 0; first < n_bits; first += MOST_VALUE_BITS) {
        size_t width = MIN(n_bits - first, MOST_VALUE_BITS);
        const char *name =
            arena_printf(&b->memory, "(low bits %zu)", b->draft.circuit->inputs.count);
        stochsim_item value = {0};
        ATTEMPT(b, add_input_of_width(b, name, (unsigned)width, &value));
        note_port_bits(b, width);
        stochsim_item given =
            stochsim_add_element(b, "bits", STOCHSIM_LIST(value), stochsim_nothing());
        for (size_t i = 0; i < width; i++)
            bits[first + i] = stochsim_item_at(given, i);
    }
}

static stochsim_item feed_input(stochsim_builder *b, const stochsim_module *m,
                                const stochsim_port *port, bool feeds_every_bit) {
    note_port_bits(b, MIN(port->n_bits, MOST_VALUE_BITS));
    if (port->n_bits == 1)
        return feed_stream(b, port->name);
    size_t n_zeros = port->n_bits - MIN(port->n_bits, MOST_VALUE_BITS);
    stochsim_item value = {0}, *bits = ARENA_ARRAY(&b->memory, stochsim_item, port->n_bits);
    ATTEMPT(b, add_input_of_width(b, port->name, (unsigned)(port->n_bits - n_zeros), &value));
    stochsim_item given = stochsim_add_element(b, "bits", STOCHSIM_LIST(value), stochsim_nothing());
    for (size_t i = 0; bits && i < port->n_bits; i++)
        bits[i] = i < n_zeros ? stochsim_number(0) : stochsim_item_at(given, i - n_zeros);
    size_t index = stochsim_find_input(b->draft.circuit, port->name);
    if (bits && port->is_signed && index != SIZE_MAX &&
        !b->draft.circuit->inputs.items[index].is_pixel) {
        b->draft.circuit->inputs.items[index].bipolar = true;
        bits[port->n_bits - 1] = invert_sign(b, port->name, bits[port->n_bits - 1]);
    }
    if (bits && feeds_every_bit)
        feed_low_bits(b, n_zeros, bits);
    else if (n_zeros)
        circuit_warn(b->draft.circuit,
                     "%s: a value fills the top %d bits of %s, and the other %zu are 0 except in "
                     "the test vectors of --stuck-at",
                     m->path, MOST_VALUE_BITS, port->name, n_zeros);
    return bits ? stochsim_list(bits, port->n_bits) : given;
}

/* Each bit of an output has a name, which must be a site's. The inverter is none. */
static void name_sign(stochsim_builder *b, const char *name, stochsim_item bit) {
    site *sign = circuit_site_of(b->draft.circuit, bit.index);
    if (sign && stochsim_find_wire(b->draft.circuit, name) == SIZE_MAX)
        circuit_name_site(b->draft.circuit, sign, name, NAMED_IN_BUS);
}

static void count_bus(stochsim_builder *b, const char *name, const stochsim_item *given,
                      size_t n_bits, bool is_signed) {
    stochsim_item bits[MAX_BUS_BITS];
    memcpy(bits, given, n_bits * sizeof *bits);
    stochsim_item offset = stochsim_named("offset", stochsim_number(-ldexp(0.5, (int)n_bits)));
    if (is_signed) {
        name_sign(b, arena_printf(&b->memory, "%s_%zu", name, n_bits - 1), bits[n_bits - 1]);
        bits[n_bits - 1] = invert_sign(b, name, bits[n_bits - 1]);
    }
    stochsim_add_output(b, name, stochsim_list(bits, n_bits),
                        is_signed ? stochsim_list(&offset, 1) : stochsim_nothing());
}

/* One that is wider than a bus is counted in parts, of which the top one has the sign. */
static void count_output(stochsim_builder *b, const stochsim_port *port, stochsim_item wires) {
    for (size_t first = 0; first < port->n_bits; first += MAX_BUS_BITS) {
        size_t n_bits = MIN(port->n_bits - first, MAX_BUS_BITS);
        const char *name =
            n_bits == port->n_bits
                ? port->name
                : arena_printf(&b->memory, "%s[%zu:%zu]", port->name, first + n_bits - 1, first);
        if (port->n_bits == 1)
            stochsim_add_output(b, name, wires, stochsim_nothing());
        else
            count_bus(b, name, wires.as.items + first, n_bits,
                      port->is_signed && first + n_bits == port->n_bits);
    }
}

static void build(stochsim_builder *b, const stochsim_module *m, bool feeds_every_bit) {
    stochsim_item *inputs = ARENA_ARRAY(&b->memory, stochsim_item, m->ports.count), outputs = {0};
    size_t n_inputs = 0;
    EACH (param, m->params)
        if (is_from_verilog(m))
            stochsim_add_param(b, param->name,
                               param->is_set ? stochsim_number((double)param->value)
                                             : stochsim_nothing(),
                               stochsim_nothing());
    EACH (port, m->ports)
        if (inputs && !port->about.is_output)
            inputs[n_inputs++] =
                stochsim_named(port->about.name, feed_input(b, m, &port->about, feeds_every_bit));
    ATTEMPT(b, place_module(b, m, "", stochsim_list(inputs, n_inputs), &outputs));
    size_t n_counted = 0;
    EACH (port, m->ports)
        if (port->about.is_output && n_counted < outputs.n_items)
            count_output(b, &port->about, outputs.as.items[n_counted++]);
}

static stochsim_status build_circuit(const stochsim_module *m, const stochsim_options *options,
                                     bool feeds_every_bit, stochsim_circuit **circuit,
                                     stochsim_error *error) {
    stochsim_builder *b = stochsim_builder_new(m->path, options);
    if (b)
        build(b, m, feeds_every_bit);
    stochsim_status status = stochsim_builder_finish(b, circuit, error);
    stochsim_builder_free(b);
    return status;
}

static bool has_wide_input(const stochsim_module *m) {
    EACH (port, m->ports)
        if (!port->about.is_output && port->about.n_bits > MOST_VALUE_BITS)
            return true;
    return false;
}

stochsim_status stochsim_circuit_from_module(const stochsim_module *module,
                                             const stochsim_options *options,
                                             stochsim_circuit **circuit, stochsim_error *error) {
    stochsim_module *varied = NULL;
    *circuit = NULL;
    TRY(stochsim_module_with_params(module, options, &varied, error));
    const stochsim_module *defaults = module;
    module = varied ? varied : module;
    stochsim_status status = build_circuit(module, options, false, circuit, error);
    if (status == STOCHSIM_OK && has_wide_input(module))
        status = build_circuit(module, options, true, &(*circuit)->with_every_bit, error);
    if (status == STOCHSIM_OK) {
        record_module_files(*circuit, defaults);
        status = arena_status(&(*circuit)->memory, error);
    }
    if (status != STOCHSIM_OK) {
        stochsim_circuit_free(*circuit);
        *circuit = NULL;
    }
    if (*circuit)
        (*circuit)->summary.model_digest = module->summary.digest;
    stochsim_module_free(varied);
    return status;
}
