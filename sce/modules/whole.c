/* A module as a whole circuit. */
#include "sce/modules/place.h"

enum { MOST_VALUE_BITS = 30 };

static stochsim_item feed_input(stochsim_builder *b, const stochsim_module *m,
                                const stochsim_port *port) {
    if (port->n_bits == 1)
        return stochsim_add_element(
            b, "sng", STOCHSIM_LIST(stochsim_add_input(b, port->name, stochsim_nothing())),
            stochsim_nothing());
    size_t n_zeros = port->n_bits - MIN(port->n_bits, MOST_VALUE_BITS);
    stochsim_item value = {0}, *bits = ARENA_ARRAY(&b->memory, stochsim_item, port->n_bits);
    ATTEMPT(b, add_input_of_width(b, port->name, (unsigned)(port->n_bits - n_zeros), &value));
    stochsim_item given = stochsim_add_element(b, "bits", STOCHSIM_LIST(value), stochsim_nothing());
    for (size_t i = 0; bits && i < port->n_bits; i++)
        bits[i] = i < n_zeros ? stochsim_number(0) : stochsim_item_at(given, i - n_zeros);
    if (n_zeros)
        circuit_warn(b->draft.circuit,
                     "%s: a value fills the top %d bits of %s, and the other %zu are 0", m->path,
                     MOST_VALUE_BITS, port->name, n_zeros);
    return bits ? stochsim_list(bits, port->n_bits) : given;
}

/* One that is wider than a bus is counted in parts. */
static void count_output(stochsim_builder *b, stochsim_item wires) {
    if (wires.n_items <= MAX_BUS_BITS) {
        stochsim_add_output(b, wires.name, wires, stochsim_nothing());
        return;
    }
    for (size_t first = 0; first < wires.n_items; first += MAX_BUS_BITS) {
        size_t n_bits = MIN(wires.n_items - first, MAX_BUS_BITS);
        const char *name =
            arena_printf(&b->memory, "%s[%zu:%zu]", wires.name, first + n_bits - 1, first);
        stochsim_add_output(b, name, stochsim_list(wires.as.items + first, n_bits),
                            stochsim_nothing());
    }
}

static void build(stochsim_builder *b, const stochsim_module *m) {
    stochsim_item *inputs = ARENA_ARRAY(&b->memory, stochsim_item, m->ports.count), outputs = {0};
    size_t n_inputs = 0;
    EACH (port, m->ports)
        if (inputs && !port->about.is_output)
            inputs[n_inputs++] = stochsim_named(port->about.name, feed_input(b, m, &port->about));
    ATTEMPT(b, place_module(b, m, "", stochsim_list(inputs, n_inputs), &outputs));
    for (size_t i = 0; i < outputs.n_items; i++)
        count_output(b, outputs.as.items[i]);
}

stochsim_status stochsim_circuit_from_module(const stochsim_module *module,
                                             const stochsim_options *options,
                                             stochsim_circuit **circuit, stochsim_error *error) {
    stochsim_builder *b = stochsim_builder_new(module->path, options);
    if (b)
        build(b, module);
    stochsim_status status = stochsim_builder_finish(b, circuit, error);
    stochsim_builder_free(b);
    if (*circuit)
        (*circuit)->summary.model_digest = module->summary.digest;
    return status;
}
