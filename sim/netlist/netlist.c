#include "sim/netlist/netlist.h"

#include <string.h>

void netlist_start(netlist *net, arena *memory, size_t max_nodes) {
    *net = (netlist){.memory = memory, .max_nodes = max_nodes};
    netlist_add(net, NODE_CONSTANT, 0, 0, NULL, 0);
    netlist_add(net, NODE_CONSTANT, 0, 0, NULL, 0);
}

stochsim_status netlist_status(const netlist *net, stochsim_error *error) {
    if (net->too_large)
        return INVALID(error, "the circuit has more than %zu primitives", net->max_nodes);
    return net->memory->failed ? NO_MEMORY(error) : STOCHSIM_OK;
}

wire netlist_add(netlist *net, node_kind kind, uint32_t index, uint32_t detail,
                 const wire *operands, size_t n_operands) {
    net->too_large |= net->nodes.count >= net->max_nodes + net->n_exempt;
    if (netlist_failed(net))
        return WIRE_0;
    node added = {kind, index, detail, (uint32_t)net->operands.count, (uint32_t)n_operands};
    for (size_t i = 0; i < n_operands; i++)
        APPEND(net->memory, net->operands, operands ? operands[i] : WIRE_0);
    APPEND(net->memory, net->nodes, added);
    return netlist_failed(net) ? WIRE_0 : (wire)net->nodes.count - 1;
}

/* The table over `kept`, given that the gate's operands are constants or among those wires. */
static int table_over(int table, const wire operands[3], const wire kept[3]) {
    int result = 0;
    for (int row = 0; row < 8; row++) {
        int old_row = 0;
        for (int i = 0; i < 3; i++) {
            int value = operands[i] == WIRE_1;
            for (int k = 0; k < 3; k++)
                if (operands[i] > WIRE_1 && operands[i] == kept[k])
                    value = row >> k & 1;
            old_row |= value << i;
        }
        result |= (table >> old_row & 1) << row;
    }
    return result;
}

wire netlist_gate(netlist *net, int table, wire a, wire b, wire c) {
    const wire given[3] = {a, b, c};
    const int columns[3] = {IN_A, IN_B, IN_C};
    wire distinct[3] = {WIRE_0}, kept[3] = {WIRE_0};
    size_t n_distinct = 0, n_kept = 0;
    for (int i = 0; i < 3; i++)
        if (given[i] > WIRE_1 && given[i] != distinct[0] && given[i] != distinct[1])
            distinct[n_distinct++] = given[i];
    table = table_over(table & TABLE_MASK, given, distinct);
    for (size_t i = 0; i < n_distinct; i++)
        if ((table & columns[i]) >> (1 << i) != (table & ~columns[i]))
            kept[n_kept++] = distinct[i];
    table = table_over(table, distinct, kept);
    if (n_kept == 0)
        return table ? WIRE_1 : WIRE_0;
    return table == IN_A ? kept[0] : netlist_add(net, NODE_GATE, (uint32_t)table, 0, kept, 3);
}

wire netlist_not(netlist *net, wire a) {
    return netlist_gate(net, ~IN_A, a, WIRE_0, WIRE_0);
}

wire netlist_and(netlist *net, wire a, wire b) {
    return netlist_gate(net, IN_A & IN_B, a, b, WIRE_0);
}

wire netlist_or(netlist *net, wire a, wire b) {
    return netlist_gate(net, IN_A | IN_B, a, b, WIRE_0);
}

wire netlist_xor(netlist *net, wire a, wire b) {
    return netlist_gate(net, IN_A ^ IN_B, a, b, WIRE_0);
}

wire netlist_mux(netlist *net, wire select, wire if_1, wire if_0) {
    return netlist_gate(net, (IN_A & IN_B) | (~IN_A & IN_C), select, if_1, if_0);
}

wire netlist_less(netlist *net, const bus *a, const bus *b) {
    wire operands[2 * MAX_BUS_BITS];
    unsigned n_bits = MAX(a->n_bits, b->n_bits);
    for (unsigned i = 0; i < n_bits; i++) {
        operands[i] = i < a->n_bits ? a->bits[i] : WIRE_0;
        operands[n_bits + i] = i < b->n_bits ? b->bits[i] : WIRE_0;
    }
    return n_bits ? netlist_add(net, NODE_LESS, 0, 0, operands, 2 * (size_t)n_bits) : WIRE_0;
}

wire netlist_state(netlist *net, node_kind kind, uint32_t n_states, uint32_t start) {
    unsigned n_bits = bits_for(n_states - 1);
    wire state = netlist_add(net, kind, n_states, start, NULL, kind == NODE_COUNTER ? 2 : n_bits);
    for (unsigned i = 0; i < n_bits; i++)
        netlist_add(net, NODE_STATE_BIT, state, i, NULL, 0);
    return netlist_failed(net) ? WIRE_0 : state;
}

bus netlist_state_bits(const netlist *net, wire state) {
    bus result = {.n_bits = 1};
    if (netlist_failed(net))
        return result;
    result.n_bits = node_state_bits(&net->nodes.items[state]);
    for (unsigned i = 0; i < result.n_bits; i++)
        result.bits[i] = state + 1 + i;
    return result;
}

void netlist_connect(netlist *net, wire state, const wire *operands) {
    if (!netlist_failed(net))
        memcpy(netlist_operands(net, state), operands,
               net->nodes.items[state].n_operands * sizeof *operands);
}

wire netlist_delay(netlist *net, wire d, bool start) {
    wire state = netlist_state(net, NODE_REGISTER, 2, start);
    netlist_connect(net, state, &d);
    return netlist_state_bits(net, state).bits[0];
}

uint32_t netlist_add_source(netlist *net, const number_source *source) {
    APPEND(net->memory, net->sources, *source);
    return (uint32_t)net->sources.count - 1;
}

wire netlist_source_bit(netlist *net, uint32_t source, unsigned depth) {
    if (netlist_failed(net))
        return WIRE_0;
    uint32_t *n_bits_used = &net->sources.items[source].n_bits_used;
    *n_bits_used = MAX(*n_bits_used, depth + 1);
    return netlist_add(net, NODE_SOURCE, source, depth, NULL, 0);
}

uint32_t *netlist_count_readers(const netlist *net, arena *memory) {
    uint32_t *n_readers = ARENA_ARRAY(memory, uint32_t, net->nodes.count);
    wire *pending = ARENA_ARRAY(memory, wire, net->nodes.count);
    if (!n_readers || !pending)
        return NULL;
    size_t n_pending = 0;
    for (size_t o = 0; o < net->outputs.count; o++) {
        const bus *output = &net->outputs.items[o];
        for (unsigned i = 0; i < output->n_bits; i++)
            if (n_readers[output->bits[i]]++ == 0)
                pending[n_pending++] = output->bits[i];
    }
    EACH (probe, net->probes)
        if (n_readers[*probe]++ == 0)
            pending[n_pending++] = *probe;
    while (n_pending) {
        wire w = pending[--n_pending];
        const node *n = &net->nodes.items[w];
        if (n->kind == NODE_STATE_BIT && n_readers[n->index]++ == 0)
            pending[n_pending++] = n->index;
        for (uint32_t i = 0; i < n->n_operands; i++)
            if (n_readers[netlist_operands(net, w)[i]]++ == 0)
                pending[n_pending++] = netlist_operands(net, w)[i];
    }
    arena_release(memory, pending);
    return n_readers;
}
