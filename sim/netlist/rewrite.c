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

bus rewrite_map_bus(const netlist_rewrite *pass, const bus *old) {
    bus mapped = {.n_bits = old->n_bits};
    for (unsigned i = 0; i < old->n_bits; i++)
        mapped.bits[i] = pass->map[old->bits[i]];
    return mapped;
}

void rewrite_start(netlist_rewrite *pass, arena *memory) {
    const netlist *from = pass->from;
    netlist_start(pass->to, memory, MAX_REWRITTEN_NODES);
    pass->to->n_inputs = from->n_inputs;
    pass->to->n_fed_streams = from->n_fed_streams;
    EACH (source, from->sources)
        netlist_add_source(pass->to, source);
    pass->map = ARENA_ARRAY(memory, wire, from->nodes.count);
}

static void note_origins(netlist_rewrite *pass, wire old) {
    while (pass->keeps_origins && pass->origins.count < pass->to->nodes.count &&
           !netlist_failed(pass->to))
        APPEND(pass->to->memory, pass->origins, old);
}

void rewrite_nodes(netlist_rewrite *pass) {
    const netlist *from = pass->from;
    if (!pass->map)
        return;
    pass->map[WIRE_1] = WIRE_1;
    note_origins(pass, WIRE_0);
    wire operands[2 * MAX_BUS_BITS] = {WIRE_0};
    for (wire old = WIRE_1 + 1; old < from->nodes.count && !netlist_failed(pass->to); old++) {
        rewrite_map_operands(pass, old, operands);
        pass->map[old] = pass->replace(pass, old, operands);
        note_origins(pass, old);
    }
    for (wire old = WIRE_1 + 1; old < from->nodes.count && !netlist_failed(pass->to); old++) {
        if (node_has_state(&from->nodes.items[old])) {
            rewrite_map_operands(pass, old, operands);
            pass->connect(pass, old, operands);
            note_origins(pass, old);
        }
    }
}

stochsim_status rewrite_run(netlist_rewrite *pass, arena *memory, stochsim_error *error) {
    rewrite_start(pass, memory);
    if (!pass->map)
        return NO_MEMORY(error);
    rewrite_nodes(pass);
    EACH (output, pass->from->outputs)
        APPEND(memory, pass->to->outputs, rewrite_map_bus(pass, output));
    EACH (probe, pass->from->probes)
        APPEND(memory, pass->to->probes, pass->map[*probe]);
    return netlist_status(pass->to, error);
}
