#include "sim/netlist/rewrite.h"

/* Faults on every site, or lowering to gates, multiply a circuit's size. */
enum { MAX_REWRITTEN_NODES = 1 << 26 };

wire rewrite_copy(netlist_rewrite *pass, wire old, const wire *operands) {
    const node *n = &pass->from->nodes.items[old];
    if (n->kind == NODE_STATE_BIT)
        return netlist_state_bits(pass->to, pass->map[n->index]).bits[n->detail];
    if (node_has_state(n))
        return netlist_state(pass->to, n->kind, n->index, n->detail);
    return netlist_add(pass->to, n->kind, n->index, n->detail, operands, n->n_operands);
}

void rewrite_connect(netlist_rewrite *pass, wire old, const wire *operands) {
    netlist_connect(pass->to, pass->map[old], operands);
}

void rewrite_map_operands(const netlist_rewrite *pass, wire old, wire *mapped) {
    for (uint32_t i = 0; i < pass->from->nodes.items[old].n_operands; i++)
        mapped[i] = pass->map[netlist_operands(pass->from, old)[i]];
}

stochsim_status rewrite_run(netlist_rewrite *pass, arena *memory, stochsim_error *error) {
    const netlist *from = pass->from;
    netlist *to = pass->to;
    netlist_start(to, memory, MAX_REWRITTEN_NODES);
    to->n_inputs = from->n_inputs;
    to->n_fed_streams = from->n_fed_streams;
    for (size_t i = 0; i < from->sources.count; i++)
        netlist_add_source(to, &from->sources.items[i]);
    pass->map = ARENA_ARRAY(memory, wire, from->nodes.count);
    if (!pass->map)
        return NO_MEMORY(error);
    pass->map[WIRE_1] = WIRE_1;

    wire operands[2 * MAX_BUS_BITS] = {WIRE_0};
    for (wire old = WIRE_1 + 1; old < from->nodes.count && !netlist_failed(to); old++) {
        rewrite_map_operands(pass, old, operands);
        pass->map[old] = pass->replace(pass, old, operands);
    }
    for (wire old = WIRE_1 + 1; old < from->nodes.count && !netlist_failed(to); old++) {
        if (node_has_state(&from->nodes.items[old])) {
            rewrite_map_operands(pass, old, operands);
            pass->connect(pass, old, operands);
        }
    }
    for (size_t o = 0; o < from->outputs.count; o++) {
        bus output = from->outputs.items[o];
        for (unsigned i = 0; i < output.n_bits; i++)
            output.bits[i] = pass->map[output.bits[i]];
        APPEND(memory, to->outputs, output);
    }
    EACH (probe, from->probes)
        APPEND(memory, to->probes, pass->map[*probe]);
    return netlist_status(to, error);
}
