/* Gives each value a slot, by a linear scan over the operations. */
#include "sim/schedule/schedule.h"

typedef struct {
    schedule *program;
    slot *slot_of;      /* By wire. */
    uint32_t *last_use; /* By wire: its last place in program->slots as an operand. */
    slot *spare;
    size_t n_spare;
} allocator;

static void place_inputs(allocator *a) {
    schedule *program = a->program;
    program->n_held = FIRST_INPUT_SLOT;
    for (size_t i = 0; i < program->net.n_inputs; i++) {
        program->input_slots[i] = program->n_held;
        program->n_held += input_code_bits(&program->circuit->inputs.items[i]);
    }
    program->input_slots[program->net.n_inputs] = program->n_held;
    for (wire w = 0; w < program->net.nodes.count; w++) {
        const node *n = &program->net.nodes.items[w];
        a->slot_of[w] =
            SLOT_HELD | (n->kind == NODE_INPUT ? program->input_slots[n->index] + n->detail : w);
    }
}

static void resolve_ins(allocator *a, const op *o) {
    for (uint32_t i = o->first_in; i < o->first_in + o->n_ins; i++) {
        wire w = a->program->slots.items[i];
        a->program->slots.items[i] = a->slot_of[w];
        if (a->last_use[w] == i && !(a->slot_of[w] & SLOT_HELD))
            a->spare[a->n_spare++] = a->slot_of[w];
    }
}

static void place_outs(allocator *a, const op *o, bool held) {
    for (uint32_t i = o->first_out; i < o->first_out + o->n_outs; i++) {
        wire w = a->program->slots.items[i];
        if (w == NO_SLOT)
            continue;
        if (held)
            a->slot_of[w] = SLOT_HELD | a->program->n_held++;
        else
            a->slot_of[w] = a->n_spare ? a->spare[--a->n_spare] : a->program->n_streams++;
        a->program->slots.items[i] = a->slot_of[w];
    }
}

void schedule_assign_slots(schedule *program, arena *memory) {
    size_t n_nodes = program->net.nodes.count;
    allocator a = {program, ARENA_ARRAY(memory, slot, n_nodes),
                   ARENA_ARRAY(memory, uint32_t, n_nodes), ARENA_ARRAY(memory, slot, n_nodes), 0};
    if (memory->failed)
        return;
    place_inputs(&a);
    for (size_t i = 0; i < program->set_up.count; i++) {
        resolve_ins(&a, &program->set_up.items[i]);
        place_outs(&a, &program->set_up.items[i], true);
    }
    for (size_t i = 0; i < program->cycle.count; i++) {
        const op *o = &program->cycle.items[i];
        for (uint32_t place = o->first_in; place < o->first_in + o->n_ins; place++)
            a.last_use[program->slots.items[place]] = place;
    }
    for (size_t i = 0; i < program->cycle.count; i++) {
        /* A gate can overwrite its own operand. A state is written out before its ins are read. */
        const op *o = &program->cycle.items[i];
        if (o->kind == OP_GATE)
            resolve_ins(&a, o);
        place_outs(&a, o, false);
        if (o->kind != OP_GATE)
            resolve_ins(&a, o);
    }
}
