#include "sim/engines/cpu/chain.h"

/* A shorter run has too few values of its own to gain anything. */
enum { FEWEST_CHAINED_OPERATIONS = 12 };

static uint32_t end_of_run(const op_list *ops, uint32_t end, bool *has_loop) {
    for (; end < ops->count; end++) {
        op_kind kind = ops->items[end].kind;
        if (kind == OP_LOOP) {
            *has_loop = true;
            end += ops->items[end].value;
        } else if (kind != OP_GATE && kind != OP_LESS && kind != OP_REGISTER) {
            break;
        }
    }
    return end;
}

chain_set chains_find(const schedule *program, bool takes_gates, arena *memory) {
    chain_set set = {0};
    const op_list *ops = &program->cycle;
    for (uint32_t first = 0, end = 0; first < ops->count; first = MAX(end, first + 1)) {
        bool has_loop = ops->items[first].kind == OP_LOOP;
        if (takes_gates)
            end = end_of_run(ops, first, &has_loop);
        else
            end = has_loop ? first + 1 + ops->items[first].value : first;
        if (has_loop || end - first >= FEWEST_CHAINED_OPERATIONS)
            APPEND(memory, set.chains, (chain){.first_op = first, .end_op = end});
    }
    return set;
}

typedef struct {
    const schedule *program;
    const place *places;
    chain_set *set;
    arena *memory;
    /* By place in the schedule's slots. For an in of a register: the row that it goes to. */
    link_row *goes_to;
    /* By stream slot. The row of a state that holds its value, or 0 if that is in its place. */
    link_row *kept_in;
} linker;

static link_row row_from(uint32_t base, uint32_t row) {
    return row * N_ROW_BASES + base;
}

static link_row own_row(const linker *l, uint32_t index) {
    return row_from(l->places[index].step ? FROM_CYCLE : FROM_START, l->places[index].row);
}

static link_row in_row(const linker *l, uint32_t index) {
    slot s = l->program->slots.items[index];
    return s & SLOT_HELD || !l->kept_in[s] ? own_row(l, index) : l->kept_in[s];
}

/* Call it after reading the ins, since a gate may reuse the slot of one. */
static link_row out_row(linker *l, uint32_t index) {
    link_row *kept_in = &l->kept_in[l->program->slots.items[index]];
    *kept_in = l->places[index].step ? 0 : l->goes_to[l->program->last_reads[index]];
    return *kept_in ? *kept_in : own_row(l, index);
}

static void add_link(linker *l, chain_link added) {
    APPEND(l->memory, l->set->links, added);
}

/* Exchanges the first in with another, and keeps the gate's function. */
static void put_first(chain_link *gate, unsigned in) {
    uint32_t table = 0, both = 1U | 1U << in;
    for (unsigned entry = 0; entry < 8; entry++) {
        bool do_differ = (entry ^ entry >> in) & 1U;
        table |= (gate->table >> (do_differ ? entry ^ both : entry) & 1U) << entry;
    }
    link_row first = gate->ins[in];
    gate->ins[in] = gate->ins[0];
    gate->ins[0] = first;
    gate->table = table;
}

/* `follows_gate` says that the operation before is a gate of this chain. */
static void link_gate(linker *l, const op *o, bool follows_gate) {
    const slot *slots = l->program->slots.items;
    chain_link gate = {.table = o->value};
    unsigned n_reads = 0, reader = 0;
    for (unsigned i = 0; i < o->n_ins; i++) {
        gate.ins[i] = in_row(l, o->first_in + i);
        if (follows_gate && slots[o->first_in + i] == slots[o[-1].first_out])
            n_reads++, reader = i;
    }
    if (n_reads == 1 && !l->memory->failed) {
        put_first(&gate, reader);
        gate.ins[0] = IN_REGISTERS;
        if (l->program->last_reads[o[-1].first_out] < o->first_out)
            l->set->links.items[l->set->links.count - 1].out = IN_REGISTERS;
    }
    gate.out = out_row(l, o->first_out);
    add_link(l, gate);
}

static void link_comparator(linker *l, const op *o) {
    const uint32_t step = (~IN_B & IN_C) | (IN_A & (~IN_B | IN_C));
    link_row out = out_row(l, o->first_out);
    for (uint32_t bit = 0, i = o->first_in; bit < o->n_bits; bit++, i++) {
        link_row less = bit ? IN_REGISTERS : row_from(FROM_START, WIRE_0);
        add_link(l, (chain_link){step,
                                 bit + 1 < o->n_bits ? IN_REGISTERS : out,
                                 {less, in_row(l, i), in_row(l, i + o->n_bits)}});
    }
}

static void link_state(linker *l, const op *o) {
    const slot *outs = l->program->slots.items + o->first_out;
    for (uint32_t i = 0; i < o->n_outs; i++) {
        if (outs[i] == NO_SLOT)
            continue;
        link_row bit = row_from(FROM_STATE, o->position + i);
        bool leaves_chain = l->places[o->first_out + i].step;
        l->kept_in[outs[i]] = leaves_chain ? 0 : bit;
        if (leaves_chain)
            add_link(l, (chain_link){IN_A, own_row(l, o->first_out + i), {bit}});
    }
    if (o->kind == OP_COUNTER)
        add_link(l, (chain_link){LINK_COUNTER,
                                 o->position,
                                 {in_row(l, o->first_in), in_row(l, o->first_in + 1), o->value}});
    for (uint32_t i = o->first_in; o->kind == OP_REGISTER && i < o->first_out; i++)
        if (in_row(l, i) != l->goes_to[i])
            add_link(l, (chain_link){IN_A, l->goes_to[i], {in_row(l, i)}});
}

static void link_chain(linker *l, chain *c) {
    const op *first = l->program->cycle.items + c->first_op,
             *end = first + (c->end_op - c->first_op);
    for (const op *o = first; o < end; o++)
        for (uint32_t i = 0; o->kind == OP_REGISTER && i < o->n_ins; i++)
            l->goes_to[o->first_in + i] = row_from(FROM_NEXT_STATE, o->position + i);
    c->first_link = (uint32_t)l->set->links.count;
    for (const op *o = first; o < end; o++) {
        if (o->kind == OP_GATE)
            link_gate(l, o, o > first && o[-1].kind == OP_GATE);
        else if (o->kind == OP_LESS)
            link_comparator(l, o);
        else if (o->kind != OP_LOOP)
            link_state(l, o);
        if (declares_state(o)) {
            c->first_state = c->end_state ? c->first_state : o->position;
            c->end_state = o->position + o->n_bits;
        }
    }
    c->end_link = (uint32_t)l->set->links.count;
    for (uint32_t i = first->first_in; i < op_end(end - 1); i++)
        if (!(l->program->slots.items[i] & SLOT_HELD))
            l->kept_in[l->program->slots.items[i]] = 0;
}

void chains_link(chain_set *set, const schedule *program, const place *places, arena *memory) {
    if (!set->chains.count)
        return;
    arena scratch = {0};
    linker l = {program,
                places,
                set,
                memory,
                ARENA_ARRAY(&scratch, link_row, program->slots.count),
                ARENA_ARRAY(&scratch, link_row, program->n_streams)};
    memory->failed |= scratch.failed;
    for (size_t i = 0; i < set->chains.count && !memory->failed; i++)
        link_chain(&l, &set->chains.items[i]);
    arena_free(&scratch);
}
