#include "sim/review/reach.h"

static void add_lag(source_reach *reach, uint32_t lag) {
    for (size_t i = 0; i < reach->n_lags; i++)
        if (reach->lags[i] == lag)
            return;
    if (lag && reach->n_lags < MOST_LAGS)
        reach->lags[reach->n_lags++] = lag;
}

/* A node's age is 1 + the most flip-flops in a row between it and a source, or 0 if no source
 * reaches it. A loop's operand comes later in the netlist, and so counts as 0. */
static void find_lags(const netlist *net, uint32_t *ages, source_reach *reach) {
    for (wire w = 0; w < net->nodes.count; w++) {
        const node *n = &net->nodes.items[w];
        for (uint32_t lag = 1; node_has_state(n) && lag <= NEAR_LAGS; lag++)
            add_lag(reach, lag);
        ages[w] = n->kind == NODE_SOURCE;
        if (n->kind == NODE_STATE_BIT && ages[n->index])
            ages[w] = ages[n->index] + 1;
        for (uint32_t i = 0; i < n->n_operands; i++) {
            uint32_t age = ages[netlist_operands(net, w)[i]];
            if (age && ages[w])
                add_lag(reach, MAX(age, ages[w]) - MIN(age, ages[w]));
            ages[w] = MAX(ages[w], age);
        }
    }
}

static void mark_feeders(const netlist *net, wire machine, const cell *owner, bool *is_seen,
                         wire *pending, source_reach *reach) {
    size_t n_pending = 0;
    is_seen[machine] = true;
    pending[n_pending++] = machine;
    while (n_pending) {
        wire w = pending[--n_pending];
        const node *n = &net->nodes.items[w];
        if (n->kind == NODE_SOURCE && !reach->machines[n->index])
            reach->machines[n->index] = owner;
        bool is_bit = n->kind == NODE_STATE_BIT;
        for (uint32_t i = 0; i < (is_bit ? 1 : n->n_operands); i++) {
            wire operand = is_bit ? n->index : netlist_operands(net, w)[i];
            if (!is_seen[operand])
                pending[n_pending++] = operand;
            is_seen[operand] = true;
        }
    }
}

source_reach reach_of_sources(const stochsim_circuit *circuit, arena *memory) {
    const netlist *net = &circuit->net;
    source_reach reach = {.machines = ARENA_ARRAY(memory, const cell *, net->sources.count)};
    uint32_t *by_node = ARENA_ARRAY(memory, uint32_t, net->nodes.count);
    bool *is_seen = ARENA_ARRAY(memory, bool, net->nodes.count);
    if (memory->failed)
        return reach;
    if (!circuit->is_network)
        find_lags(net, by_node, &reach);
    for (wire w = 0; w < net->nodes.count; w++) {
        const cell *owner =
            node_has_state(&net->nodes.items[w]) ? circuit_cell_of(circuit, w) : NULL;
        if (owner && owner->needs_independent_bits && !is_seen[w])
            mark_feeders(net, w, owner, is_seen, by_node, &reach);
    }
    return reach;
}
