/* Names for wires, and registers that feed them back. */
#include "sce/builder/builder.h"

#include <stdlib.h>

typedef struct {
    char text[2 * MAX_NAME_BYTES];
} bit_name;

static bit_name name_of_bit(const char *name, bool is_bus, unsigned bit) {
    bit_name result;
    snprintf(result.text, sizeof result.text, is_bus ? "%s_%u" : "%s", name, bit);
    return result;
}

static stochsim_status name_bit(stochsim_builder *b, wire w, const char *name, bool is_of_bus) {
    stochsim_circuit *circuit = b->draft.circuit;
    size_t named = stochsim_find_wire(circuit, name);
    if (named != SIZE_MAX)
        return circuit->sites.items[named].node == w
                   ? STOCHSIM_OK
                   : INVALID(FAILURE(b), "another wire is already named '%s'", name);
    site *found = circuit_site_of(circuit, w);
    if (!found)
        return INVALID(FAILURE(b), "a bare 0 or 1 cannot be named; use constant()");
    if (circuit->named.count >= MAX_PRIMITIVES)
        return INVALID(FAILURE(b), "the circuit has more than %d names", MAX_PRIMITIVES);
    circuit_name_site(circuit, found, name, is_of_bus ? NAMED_IN_BUS : NAMED_ALONE);
    return STOCHSIM_OK;
}

static stochsim_status name_wire(stochsim_builder *b, const char *name, stochsim_item item) {
    bus wires;
    TRY(check_is_open(b));
    TRY(check_name(b, name, "wire"));
    TRY(read_bus(b, item, "wire: the second argument", &wires));
    for (unsigned i = 0; i < wires.n_bits; i++)
        TRY(name_bit(b, wires.bits[i], name_of_bit(name, is_array(item), i).text, is_array(item)));
    return STOCHSIM_OK;
}

void stochsim_name_wire(stochsim_builder *b, const char *name, stochsim_item wires) {
    ATTEMPT(b, name_wire(b, name, wires));
}

static stochsim_status add_register(stochsim_builder *b, stochsim_item first_value,
                                    stochsim_item *result) {
    stochsim_circuit *circuit = b->draft.circuit;
    uint32_t start = 0;
    TRY(check_is_open(b));
    TRY(read_optional(b, first_value, "register: the first value", 0, 1, &start));
    circuit_begin_cell(circuit, "register", b->line);
    wire flip_flop = netlist_state(&circuit->net, NODE_REGISTER, 2, start);
    wire q = circuit_add_site(circuit, netlist_state_bits(&circuit->net, flip_flop).bits[0], NULL,
                              false);
    APPEND(&b->memory, b->registers, (open_register){q, flip_flop, b->line, false});
    *result = made_item(b, STOCHSIM_ITEM_STREAM, q);
    return STOCHSIM_OK;
}

stochsim_item stochsim_add_register(stochsim_builder *b, stochsim_item first_value) {
    stochsim_item result = {0};
    ATTEMPT(b, add_register(b, first_value, &result));
    return builder_result(b, result);
}

static int compare_with_register(const void *key, const void *item) {
    wire wanted = *(const wire *)key, q = ((const open_register *)item)->q;
    return (wanted > q) - (wanted < q);
}

static stochsim_status set_register(stochsim_builder *b, stochsim_item q, stochsim_item d) {
    TRY(check_is_open(b));
    open_register *r = NULL;
    if (is_own(b, q, STOCHSIM_ITEM_STREAM) && b->registers.count)
        r = bsearch(&q.index, b->registers.items, b->registers.count, sizeof *r,
                    compare_with_register);
    if (!r)
        return INVALID(
            FAILURE(b),
            "only a register() can be set; setting another wire could make a loop with no delay");
    if (r->is_set)
        return INVALID(FAILURE(b),
                       r->line ? "the register from line %d is already set"
                               : "this register is already set",
                       r->line);
    wire next = WIRE_0;
    TRY(read_stream(b, d, "set: the argument", &next));
    netlist_connect(&b->draft.circuit->net, r->flip_flop, &next);
    r->is_set = true;
    return STOCHSIM_OK;
}

void stochsim_set_register(stochsim_builder *b, stochsim_item q, stochsim_item d) {
    ATTEMPT(b, set_register(b, q, d));
}

stochsim_status finish_wires(stochsim_builder *b) {
    const stochsim_circuit *circuit = b->draft.circuit;
    EACH (r, b->registers) {
        if (!r->is_set) {
            b->line = r->line;
            return INVALID(FAILURE(b), "this register is never set; add q:set(d)");
        }
    }
    for (size_t o = 0; o < circuit->outputs.count; o++) {
        const bus *wires = &circuit->net.outputs.items[o];
        for (unsigned i = 0; i < wires->n_bits; i++) {
            bit_name name = name_of_bit(circuit->outputs.items[o].name, wires->n_bits > 1, i);
            if (wires->bits[i] > WIRE_1 && stochsim_find_wire(circuit, name.text) == SIZE_MAX)
                TRY(name_bit(b, wires->bits[i], name.text, wires->n_bits > 1));
        }
    }
    return STOCHSIM_OK;
}
