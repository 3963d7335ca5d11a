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

/* A gate of three inputs as two smaller ones: `first` of two of the inputs, and then `second` of
 * three of the four wires, the first's output being wire 3. */
typedef struct {
    int first, second;
    int pair[2], reads[3];
} gate_pair;

static int of_two(int table, int a, int b) {
    return ((table & 1 ? ~a & ~b : 0) | (table & 2 ? a & ~b : 0) | (table & 4 ? ~a & b : 0) |
            (table & 8 ? a & b : 0)) &
           TABLE_MASK;
}

static bool find_second(int table, bool as_multiplexer, gate_pair *found) {
    const int wires[4] = {IN_A, IN_B, IN_C,
                          of_two(found->first, COLUMNS[found->pair[0]], COLUMNS[found->pair[1]])};
    int *reads = found->reads;
    for (int choice = 0; choice < (as_multiplexer ? 64 : 16); choice++) {
        reads[0] = as_multiplexer ? choice / 16 : 3;
        reads[1] = as_multiplexer ? choice / 4 % 4 : 3 - found->pair[0] - found->pair[1];
        reads[2] = as_multiplexer ? choice % 4 : reads[1];
        found->second = as_multiplexer ? multiplexed(IN_A, IN_B, IN_C) : of_two(choice, IN_A, IN_B);
        if (table == (as_multiplexer
                          ? multiplexed(wires[reads[0]], wires[reads[1]], wires[reads[2]])
                          : of_two(choice, wires[3], wires[reads[1]])))
            return true;
    }
    return false;
}

/* `first` is -1 if two are not enough. */
static gate_pair pair_for(int table) {
    for (int as_multiplexer = 0; as_multiplexer < 2; as_multiplexer++) {
        for (int left_out = 2; left_out >= 0; left_out--) {
            gate_pair found = {.pair = {left_out == 0, left_out == 2 ? 1 : 2}};
            for (found.first = 1; found.first < 15; found.first++)
                if (find_second(table, as_multiplexer, &found))
                    return found;
        }
    }
    return (gate_pair){.first = -1};
}

/* The context remembers the pair for each table. */
static wire split_node(netlist_rewrite *pass, wire old, const wire *in) {
    const node *n = &pass->from->nodes.items[old];
    if (n->kind != NODE_GATE || in[2] == WIRE_0 || is_multiplexer(n->index))
        return rewrite_copy(pass, old, in);
    netlist *net = pass->to;
    int table = (int)n->index;
    gate_pair *known = (gate_pair *)pass->context + table;
    if (!known->first)
        *known = pair_for(table);
    if (known->first < 0) {
        wire if_0 = netlist_gate(net, table, in[0], in[1], WIRE_0);
        return netlist_mux(net, in[2], netlist_gate(net, table, in[0], in[1], WIRE_1), if_0);
    }
    const wire wires[4] = {
        in[0], in[1], in[2],
        netlist_gate(net, known->first, in[known->pair[0]], in[known->pair[1]], WIRE_0)};
    return netlist_gate(net, known->second, wires[known->reads[0]], wires[known->reads[1]],
                        wires[known->reads[2]]);
}

static stochsim_status lower(const netlist *from, arena *memory, arena *scratch,
                             gate_netlist *lowered, stochsim_error *error) {
    netlist opened;
    gate_pair pairs[TABLE_MASK + 1] = {{0}};
    netlist_rewrite opening = {from, &opened, NULL, open_node, open_state, .keeps_origins = true};
    netlist_rewrite splitting = {&opened, &lowered->net,        NULL, split_node, rewrite_connect,
                                 pairs,   .keeps_origins = true};
    TRY(rewrite_run(&opening, scratch, error));
    TRY(rewrite_run(&splitting, memory, error));
    wire *map = ARENA_ARRAY(memory, wire, from->nodes.count);
    const uint32_t *n_readers = netlist_count_readers(&lowered->net, scratch);
    if (!map || !n_readers)
        return NO_MEMORY(error);
    for (wire w = 0; w < from->nodes.count; w++)
        map[w] = splitting.map[opening.map[w]];
    EACH (origin, splitting.origins)
        *origin = opening.origins.items[*origin];
    for (wire w = 0; w < lowered->net.nodes.count; w++) {
        const node *n = &lowered->net.nodes.items[w];
        if (n_readers[w] &&
            (n->kind == NODE_STATE_BIT || (n->kind == NODE_GATE && n->index != IN_A)))
            APPEND(memory, lowered->gates, w);
    }
    lowered->map = map;
    lowered->origins = splitting.origins.items;
    return arena_status(memory, error);
}

stochsim_status netlist_lower(const netlist *from, arena *memory, gate_netlist *lowered,
                              stochsim_error *error) {
    arena scratch = {0};
    *lowered = (gate_netlist){0};
    stochsim_status status = lower(from, memory, &scratch, lowered, error);
    arena_free(&scratch);
    return status;
}
