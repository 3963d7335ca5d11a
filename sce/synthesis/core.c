#include "sce/synthesis/core.h"

#include "sim/netlist/lower.h"
#include "sim/netlist/simplify.h"

#include <string.h>

static unsigned area_of_gate(const netlist *net, wire w) {
    const node *n = &net->nodes.items[w];
    if (n->kind != NODE_GATE)
        return 8;
    int table = (int)n->index;
    if (table == IN_A || table == (~IN_A & TABLE_MASK))
        return table != IN_A;
    if (is_multiplexer(n->index) || table == (IN_A ^ IN_B) ||
        table == (~(IN_A ^ IN_B) & TABLE_MASK))
        return 5;
    return table == (~(IN_A & IN_B) & TABLE_MASK) || table == (~(IN_A | IN_B) & TABLE_MASK) ? 2 : 3;
}

/* Each generator's stream becomes one that is fed from outside, unless it is constant. */
static stochsim_status measure_in(const stochsim_circuit *circuit, arena *memory, core_size *size,
                                  stochsim_error *error) {
    netlist cut = circuit->net, folded;
    gate_netlist lowered;
    cut.nodes.items = ARENA_ARRAY(memory, node, cut.nodes.count);
    if (!cut.nodes.items)
        return NO_MEMORY(error);
    memcpy(cut.nodes.items, circuit->net.nodes.items, cut.nodes.count * sizeof(node));
    EACH (s, circuit->sites)
        if (s->is_generated && *netlist_operands(&circuit->net, s->node) > WIRE_1)
            cut.nodes.items[s->node] =
                (node){.kind = NODE_STREAM, .index = (uint32_t)cut.n_fed_streams++};
    TRY(netlist_fold(&cut, &folded, memory, error));
    TRY(netlist_lower(&folded, memory, &lowered, error));
    const uint32_t *n_readers = netlist_count_readers(&folded, memory);
    TRY(arena_status(memory, error));
    EACH (gate, lowered.gates)
        size->area += area_of_gate(&lowered.net, *gate);
    for (wire w = 0; w < folded.nodes.count; w++)
        size->n_streams += folded.nodes.items[w].kind == NODE_STREAM && n_readers[w];
    return STOCHSIM_OK;
}

stochsim_status measure_core(const stochsim_circuit *circuit, core_size *size,
                             stochsim_error *error) {
    arena memory = {0};
    *size = (core_size){0};
    stochsim_status status = measure_in(circuit, &memory, size, error);
    arena_free(&memory);
    return status;
}
