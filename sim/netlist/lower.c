#include "sim/netlist/lower.h"

#include "sim/netlist/arithmetic.h"
#include "sim/netlist/rewrite.h"

#include <string.h>

static const int COLUMNS[3] = {IN_A, IN_B, IN_C};

static bool makes_stream_input(const netlist *net, wire comparator) {
    const node *number = &net->nodes.items[*netlist_operands(net, comparator)];
    return number->kind == NODE_SOURCE && net->sources.items[number->index].is_outside;
}

static wire open_node(netlist_rewrite *pass, wire old, const wire *operands) {
    const node *n = &pass->from->nodes.items[old];
    if (n->kind == NODE_COUNTER)
        return netlist_state(pass->to, NODE_REGISTER, n->index, n->detail);
    if (n->kind != NODE_LESS || makes_stream_input(pass->from, old))
        return rewrite_copy(pass, old, operands);
    bus a = {.n_bits = n->n_operands / 2}, b = a;
    memcpy(a.bits, operands, a.n_bits * sizeof(wire));
    memcpy(b.bits, operands + a.n_bits, b.n_bits * sizeof(wire));
    return bus_less(pass->to, &a, &b);
}

static void open_state(netlist_rewrite *pass, wire old, const wire *operands) {
    const node *n = &pass->from->nodes.items[old];
    bus state = netlist_state_bits(pass->to, pass->map[old]);
    if (n->kind == NODE_COUNTER)
        state = bus_counter_step(pass->to, &state, n->index - 1, operands[0], operands[1]);
    rewrite_connect(pass, old, n->kind == NODE_COUNTER ? state.bits : operands);
}

stochsim_status netlist_open(const netlist *from, netlist *to, arena *memory,
                             stochsim_error *error) {
    return rewrite_run(&(netlist_rewrite){from, to, NULL, open_node, .connect = open_state}, memory,
                       error);
}

static int multiplexed(int select, int if_1, int if_0) {
    return (select & if_1) | (~select & if_0);
}

bool is_multiplexer(uint32_t table) {
    for (int select = 0; select < 3; select++)
        for (int turn = 1; turn <= 2; turn++)
            if ((int)table == multiplexed(COLUMNS[select], COLUMNS[(select + turn) % 3],
                                          COLUMNS[(select + 3 - turn) % 3]))
                return true;
    return false;
}
