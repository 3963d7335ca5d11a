#include "sim/netlist/simplify.h"

#include "sim/netlist/rewrite.h"

/* A gate as a function of up to three wires. */
typedef struct {
    int table;
    wire operands[3];
} gate;

static int apply_table(int table, const int columns[3]) {
    int result = 0;
    for (int row = 0; row < 8; row++) {
        int entry = 0;
        for (int i = 0; i < 3; i++)
            entry |= (columns[i] >> row & 1) << i;
        result |= (table >> entry & 1) << row;
    }
    return result;
}

/* The column of `w` in `merged`, which gains an operand if need be; -1 if it is full. */
static int column_for(gate *merged, wire w) {
    const int columns[3] = {IN_A, IN_B, IN_C};
    if (w <= WIRE_1)
        return w == WIRE_1 ? TABLE_MASK : 0;
    for (int i = 0; i < 3; i++) {
        if (merged->operands[i] == w || merged->operands[i] == WIRE_0) {
            merged->operands[i] = w;
            return columns[i];
        }
    }
    return -1;
}

/* Takes the gate that drives `inner` into `outer`, if three operands are still enough. */
static void absorb(const netlist *net, gate *outer, wire inner) {
    gate merged = {0};
    int inner_columns[3], outer_columns[3];
    bool fits = true;
    for (int i = 0; i < 3; i++) {
        inner_columns[i] = column_for(&merged, netlist_operands(net, inner)[i]);
        fits &= inner_columns[i] >= 0;
    }
    for (int i = 0; i < 3 && fits; i++) {
        outer_columns[i] = outer->operands[i] == inner
                               ? apply_table((int)net->nodes.items[inner].index, inner_columns)
                               : column_for(&merged, outer->operands[i]);
        fits &= outer_columns[i] >= 0;
    }
    if (fits) {
        merged.table = apply_table(outer->table, outer_columns);
        *outer = merged;
    }
}

static wire merge_node(netlist_rewrite *pass, wire old, const wire *operands) {
    const node *n = &pass->from->nodes.items[old];
    const uint32_t *n_readers = pass->context;
    if (n->kind != NODE_GATE)
        return rewrite_copy(pass, old, operands);
    if (!n_readers[old])
        return WIRE_0;
    gate g = {(int)n->index, {operands[0], operands[1], operands[2]}};
    for (int i = 0; i < 3; i++) {
        if (pass->to->nodes.items[operands[i]].kind != NODE_GATE)
            continue;
        bool is_inverter = netlist_operands(pass->to, operands[i])[1] == WIRE_0;
        if (is_inverter || n_readers[netlist_operands(pass->from, old)[i]] == 1)
            absorb(pass->to, &g, operands[i]);
    }
    return netlist_gate(pass->to, g.table, g.operands[0], g.operands[1], g.operands[2]);
}

/* Neither the context nor the map is needed afterwards. */
static stochsim_status run_and_tidy(netlist_rewrite *pass, arena *memory, stochsim_error *error) {
    stochsim_status status = pass->context ? rewrite_run(pass, memory, error) : NO_MEMORY(error);
    arena_release(memory, pass->context);
    arena_release(memory, pass->map);
    return status;
}

stochsim_status netlist_merge_gates(const netlist *from, netlist *to, arena *memory,
                                    stochsim_error *error) {
    netlist_rewrite pass = {from,
                            to,
                            NULL,
                            merge_node,
                            rewrite_connect,
                            .context = netlist_count_readers(from, memory)};
    return run_and_tidy(&pass, memory, error);
}

/* The context holds the one node for each bit of each input, and then of each source. */
static wire fold_node(netlist_rewrite *pass, wire old, const wire *operands) {
    const node *n = &pass->from->nodes.items[old];
    if (n->kind == NODE_GATE)
        return netlist_gate(pass->to, (int)n->index, operands[0], operands[1], operands[2]);
    if (n->kind != NODE_INPUT && n->kind != NODE_SOURCE)
        return rewrite_copy(pass, old, operands);
    size_t owner = n->index + (n->kind == NODE_SOURCE ? pass->from->n_inputs : 0);
    wire *known = (wire *)pass->context + owner * MAX_BUS_BITS + n->detail;
    if (*known == WIRE_0)
        *known = rewrite_copy(pass, old, operands);
    return *known;
}

stochsim_status netlist_fold(const netlist *from, netlist *to, arena *memory,
                             stochsim_error *error) {
    size_t n_bits = (from->n_inputs + from->sources.count) * MAX_BUS_BITS;
    netlist_rewrite pass = {
        from, to, NULL, fold_node, rewrite_connect, .context = ARENA_ARRAY(memory, wire, n_bits)};
    return run_and_tidy(&pass, memory, error);
}
