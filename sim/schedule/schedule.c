/* Chooses the operations. Until schedule_assign_slots, `slots` holds the wires themselves. */
#include "sim/schedule/schedule.h"

#include "sim/netlist/simplify.h"
#include "sim/schedule/order.h"
#include "sim/sources/generator.h"
#include "sim/sources/wiring.h"

/* Where a node's value differs; a constant has neither bit. */
enum { BY_LANE = 1, BY_CYCLE = 2, STREAM = BY_LANE | BY_CYCLE };

/* Ladders pay in small circuits, where comparators are much of a cycle. */
enum { SMALL_CIRCUIT_STREAMS = 32, SMALL_CIRCUIT_SET_UP = 1000 };

typedef struct {
    schedule *program;
    const netlist *net;
    arena *memory;
    const uint32_t *n_readers;
    uint8_t *varies;
    bool *is_leaf;
    uint32_t most_ladders;
    uint32_t *note;    /* For a shared node, 1 + its column; for a state, its first bit. */
    wire *source_bits; /* SOURCE_BITS for each source, by depth; NO_SLOT if unread or drawn. */
} scheduler;

static uint8_t variation(const scheduler *p, wire w, bool hoist) {
    const node *n = &p->net->nodes.items[w];
    uint8_t varies = 0;
    switch (n->kind) {
    case NODE_CONSTANT:
        return 0;
    case NODE_INPUT:
    case NODE_HELD_CHANCE:
    case NODE_SPREAD:
        return BY_LANE;
    case NODE_SOURCE:
        return p->net->sources.items[n->index].kind->is_per_lane ? STREAM : BY_CYCLE;
    case NODE_GATE:
    case NODE_LESS:
        for (uint32_t i = 0; i < n->n_operands; i++)
            varies |= p->varies[netlist_operands(p->net, w)[i]];
        return hoist && varies == BY_CYCLE ? BY_CYCLE : varies | BY_LANE;
    default:
        return STREAM;
    }
}

static bool all_vary_at_most(const scheduler *p, const wire *wires, uint32_t n_wires, int limit) {
    for (uint32_t i = 0; i < n_wires; i++)
        if (p->varies[wires[i]] & ~limit)
            return false;
    return true;
}

/* Whether these wires are a random source's whole number, which nothing else reads. */
static bool is_private_number(const scheduler *p, const wire *bits, uint32_t n_bits) {
    uint32_t source = p->net->nodes.items[bits[0]].index;
    for (uint32_t i = 0; i < n_bits; i++) {
        const node *n = &p->net->nodes.items[bits[i]];
        if (n->kind != NODE_SOURCE || n->index != source || n->detail != n_bits - 1 - i ||
            p->varies[bits[i]] != STREAM || p->n_readers[bits[i]] != 1)
            return false;
    }
    return p->net->sources.items[source].n_bits_used == n_bits;
}

/* A stream generator's comparator takes its number straight from the generator or the table. */
static op_kind comparator_kind(const scheduler *p, wire w) {
    uint32_t n_bits = p->net->nodes.items[w].n_operands / 2;
    const wire *number = netlist_operands(p->net, w), *value = number + n_bits;
    if (p->varies[w] != STREAM || !all_vary_at_most(p, value, n_bits, BY_LANE))
        return OP_LESS;
    if (all_vary_at_most(p, number, n_bits, BY_CYCLE))
        return OP_TABLE_LESS;
    if (!is_private_number(p, number, n_bits))
        return OP_LESS;
    return all_vary_at_most(p, value, n_bits, 0) ? OP_DRAW_BELOW : OP_DRAW_LESS;
}

static void emit(scheduler *p, op_list *list, op added, const wire *ins, const wire *outs) {
    schedule *program = p->program;
    added.first_in = (uint32_t)program->slots.count;
    added.first_out = added.first_in + added.n_ins;
    for (uint32_t i = 0; i < added.n_ins; i++)
        APPEND(p->memory, program->slots, ins[i]);
    for (uint32_t i = 0; i < added.n_outs; i++)
        APPEND(p->memory, program->slots, outs[i]);
    APPEND(p->memory, *list, added);
}

static uint32_t add_generator(scheduler *p, uint32_t stream) {
    APPEND(p->memory, p->program->generators, stream);
    return (uint32_t)p->program->generators.count - 1;
}

static uint32_t column_of(scheduler *p, wire w) {
    if (!p->note[w]) {
        APPEND(p->memory, p->program->columns, w);
        p->note[w] = (uint32_t)p->program->columns.count;
    }
    return p->note[w] - 1;
}

static bool takes_ladder(const scheduler *p, const op *less) {
    return less->kind == OP_TABLE_LESS && less->n_bits > DIGIT_BITS &&
           less->n_bits <= 2 * DIGIT_BITS && p->program->n_ladders < p->most_ladders;
}

static void put_on_ladder(scheduler *p, op *less, const wire *number) {
    schedule *program = p->program;
    if (!program->n_ladders) {
        program->rung_column = (uint32_t)program->columns.count;
        APPEND(p->memory, program->columns, WIRE_0);
    }
    less->kind = OP_CLIMB;
    less->position = program->n_ladders++;
    for (uint32_t i = 0; i < less->n_bits; i++)
        program->ladder_numbers[less->position][i] = number[i];
}

static void emit_comparator(scheduler *p, op_list *list, wire w) {
    const wire *ins = netlist_operands(p->net, w);
    uint32_t n_bits = p->net->nodes.items[w].n_operands / 2;
    op less = {comparator_kind(p, w), n_bits, .n_ins = 2 * n_bits, .n_outs = 1};
    if (takes_ladder(p, &less)) {
        put_on_ladder(p, &less, ins);
    } else if (less.kind == OP_TABLE_LESS) {
        less.value = (uint32_t)p->program->column_lists.count;
        for (uint32_t i = 0; i < n_bits; i++)
            APPEND(p->memory, p->program->column_lists, column_of(p, ins[i]));
    } else if (less.kind != OP_LESS) {
        less.position =
            add_generator(p, stream_id(PURPOSE_SOURCE, p->net->nodes.items[ins[0]].index));
    }
    if (less.kind != OP_LESS) {
        ins += n_bits;
        less.n_ins = less.kind == OP_DRAW_BELOW ? 0 : n_bits;
    }
    for (uint32_t i = 0; less.kind == OP_DRAW_BELOW && i < n_bits; i++)
        less.value |= ins[i] << i;
    emit(p, list, less, ins, &w);
}

static void emit_draw(scheduler *p, const node *bit) {
    wire *by_depth = p->source_bits + (size_t)bit->index * SOURCE_BITS, outs[SOURCE_BITS];
    if (by_depth[bit->detail] == NO_SLOT)
        return;
    uint32_t n_bits = p->net->sources.items[bit->index].n_bits_used;
    for (uint32_t i = 0; i < n_bits; i++) {
        outs[i] = by_depth[n_bits - 1 - i];
        by_depth[n_bits - 1 - i] = NO_SLOT;
    }
    op draw = {OP_DRAW, n_bits, .n_outs = n_bits};
    draw.position = add_generator(p, stream_id(PURPOSE_SOURCE, bit->index));
    emit(p, &p->program->cycle, draw, NULL, outs);
}

static void emit_state(scheduler *p, wire w, bool peek, bool update) {
    const node *n = &p->net->nodes.items[w];
    op state = {OP_PEEK, node_state_bits(n), .value = n->index - 1};
    wire outs[MAX_BUS_BITS];
    if (peek) {
        p->note[w] = (uint32_t)p->program->state_starts.count;
        for (; state.n_outs < state.n_bits; state.n_outs++) {
            wire bit = w + 1 + state.n_outs;
            outs[state.n_outs] = p->n_readers[bit] ? bit : NO_SLOT;
            APPEND(p->memory, p->program->state_starts, n->detail >> state.n_outs & 1U);
        }
    }
    if (update) {
        state.kind = n->kind == NODE_COUNTER ? OP_COUNTER : OP_REGISTER;
        state.n_ins = n->n_operands;
    }
    state.position = p->note[w];
    emit(p, &p->program->cycle, state, netlist_operands(p->net, w), outs);
}

static void emit_node(scheduler *p, op_list *list, wire w) {
    const node *n = &p->net->nodes.items[w];
    if (p->varies[w] == BY_CYCLE)
        emit(p, list, (op){OP_TABLE, .value = column_of(p, w), .n_outs = 1}, NULL, &w);
    else if (n->kind == NODE_GATE)
        emit(p, list, (op){OP_GATE, .value = n->index, .n_ins = 3, .n_outs = 1},
             netlist_operands(p->net, w), &w);
    else if (n->kind == NODE_LESS)
        emit_comparator(p, list, w);
    else if (n->kind == NODE_SOURCE)
        emit_draw(p, n);
    else if (n->kind == NODE_SPREAD)
        emit(p, list, (op){OP_SPREAD, .n_ins = 1, .n_outs = 1}, netlist_operands(p->net, w), &w);
    else if (n->kind == NODE_STREAM)
        emit(p, list, (op){OP_LOAD, .value = n->index, .n_outs = 1}, NULL, &w);
    else if (n->kind == NODE_CHANCE || n->kind == NODE_HELD_CHANCE)
        emit(p, list, (op){OP_CHANCE, 0, n->detail, add_generator(p, n->index), .n_outs = 1}, NULL,
             &w);
    else if (node_has_state(n))
        emit_state(p, w, true, true);
}

static void emit_loop(scheduler *p, const wire *members, uint32_t n_members) {
    op_list *cycle = &p->program->cycle;
    const node *nodes = p->net->nodes.items;
    size_t loop = cycle->count;
    emit(p, cycle, (op){.kind = OP_LOOP}, NULL, NULL);
    for (uint32_t i = 0; i < n_members; i++)
        if (node_has_state(&nodes[members[i]]))
            emit_state(p, members[i], true, false);
    for (uint32_t i = 0; i < n_members; i++)
        if (!node_has_state(&nodes[members[i]]))
            emit_node(p, cycle, members[i]);
    for (uint32_t i = 0; i < n_members; i++)
        if (node_has_state(&nodes[members[i]]))
            emit_state(p, members[i], false, true);
    if (!p->memory->failed)
        cycle->items[loop].value = (uint32_t)(cycle->count - loop - 1);
}

/* Sorts out what is held and what is shared, which the order of a cycle then treats as given. */
static void classify_nodes(scheduler *p, optimisation_off without) {
    schedule *program = p->program;
    size_t n_streams = 0;
    for (size_t i = 0; i < p->net->sources.count * SOURCE_BITS; i++)
        p->source_bits[i] = NO_SLOT;
    for (wire w = 0; w < p->net->nodes.count; w++) {
        const node *n = &p->net->nodes.items[w];
        p->varies[w] = variation(p, w, without != WITHOUT_HOISTING);
        if (!p->n_readers[w])
            continue;
        p->is_leaf[w] =
            p->varies[w] != STREAM || (n->kind == NODE_LESS && comparator_kind(p, w) != OP_LESS);
        n_streams += p->varies[w] == STREAM;
        if (p->varies[w] == BY_LANE)
            emit_node(p, &program->set_up, w);
        if (p->varies[w] == BY_CYCLE)
            APPEND(p->memory, program->shared_nodes, w);
        if (n->kind == NODE_SOURCE) {
            p->source_bits[(size_t)n->index * SOURCE_BITS + n->detail] = w;
            const number_source *source = register_of(p->net->sources.items, n->index);
            program->table_varies |= source_varies_by_trial(source) || source->faults;
        }
    }
    program->n_set_up_generators = program->generators.count;
    bool is_small =
        n_streams <= SMALL_CIRCUIT_STREAMS && program->set_up.count <= SMALL_CIRCUIT_SET_UP;
    if (is_small && without != WITHOUT_LADDERS)
        p->most_ladders = MOST_LADDERS;
}

static void emit_cycle(scheduler *p, arena *scratch) {
    schedule *program = p->program;
    node_order order = order_nodes(p->net, p->is_leaf, scratch);
    p->memory->failed |= scratch->failed;
    const wire *members = order.nodes.items;
    for (size_t g = 0; g < order.groups.count && !p->memory->failed; g++) {
        if (order.groups.items[g] > 1)
            emit_loop(p, members, order.groups.items[g]);
        else if (p->varies[*members] & BY_CYCLE)
            emit_node(p, &program->cycle, *members);
        members += order.groups.items[g];
    }
    for (uint32_t o = 0; o < p->net->outputs.count; o++) {
        const bus *output = &p->net->outputs.items[o];
        for (uint32_t i = 0; i < output->n_bits; i++)
            if (output->bits[i] != WIRE_0)
                emit(p, &program->cycle, (op){OP_COUNT, 1, o, i, .n_ins = 1}, &output->bits[i],
                     NULL);
    }
    for (uint32_t i = 0; i < p->net->probes.count; i++)
        emit(p, &program->cycle, (op){OP_STORE, .value = i, .n_ins = 1}, &p->net->probes.items[i],
             NULL);
    while (program->columns.count % COLUMN_GROUP && !p->memory->failed)
        APPEND(p->memory, program->columns, WIRE_0);
}

/* A draw is a multiply, two subtractions and two rotations; counting is a full adder a cycle. */
static void count_operations(schedule *program) {
    static const struct {
        uint8_t fixed, for_each_bit;
    } COSTS[OP_LOOP + 1] = {
        [OP_TABLE_LESS] = {0, 1}, [OP_DRAW] = {0, 5},    [OP_DRAW_LESS] = {0, 6},
        [OP_DRAW_BELOW] = {0, 6}, [OP_CHANCE] = {8, 0},  [OP_GATE] = {1, 0},
        [OP_LESS] = {0, 1},       [OP_COUNTER] = {0, 2}, [OP_COUNT] = {2, 0},
        [OP_LOAD] = {1, 0},       [OP_STORE] = {1, 0},   [OP_CLIMB] = {1, 0}};
    for (size_t i = 0; i < program->cycle.count; i++) {
        const op *o = &program->cycle.items[i];
        program->operations += COSTS[o->kind].fixed + COSTS[o->kind].for_each_bit * o->n_bits;
        if (o->kind == OP_DRAW || o->kind == OP_DRAW_LESS || o->kind == OP_DRAW_BELOW)
            program->draws += o->n_bits;
    }
    program->operations = MAX(program->operations, 1);
}

static stochsim_status simplify(const netlist *net, optimisation_off without, arena *memory,
                                netlist *simplified, stochsim_error *error) {
    if (without == WITHOUT_MERGING)
        return netlist_fold(net, simplified, memory, error);
    arena scratch = {0};
    netlist folded;
    stochsim_status status = netlist_fold(net, &folded, &scratch, error);
    if (status == STOCHSIM_OK)
        status = netlist_merge_gates(&folded, simplified, memory, error);
    arena_free(&scratch);
    return status;
}

stochsim_status schedule_make(const stochsim_circuit *circuit, const netlist *net,
                              optimisation_off without, arena *memory, schedule *program,
                              stochsim_error *error) {
    *program = (schedule){.circuit = circuit};
    TRY(simplify(net, without, memory, &program->net, error));
    net = &program->net;
    arena scratch = {0};
    scheduler p = {program,
                   net,
                   memory,
                   netlist_count_readers(net, &scratch),
                   ARENA_ARRAY(&scratch, uint8_t, net->nodes.count),
                   ARENA_ARRAY(&scratch, bool, net->nodes.count),
                   .note = ARENA_ARRAY(&scratch, uint32_t, net->nodes.count),
                   ARENA_ARRAY(&scratch, wire, SOURCE_BITS * net->sources.count)};
    program->input_slots = ARENA_ARRAY(memory, uint32_t, net->n_inputs + 1);
    memory->failed |= scratch.failed;
    if (!memory->failed) {
        classify_nodes(&p, without);
        emit_cycle(&p, &scratch);
    }
    arena_free(&scratch);
    TRY(arena_status(memory, error));
    schedule_assign_slots(program, memory);
    count_operations(program);
    return arena_status(memory, error);
}
