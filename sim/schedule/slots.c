/* Gives each value a slot, by a linear scan over the operations. */
#include "sim/schedule/schedule.h"

typedef struct {
    schedule *program;
    slot *slot_of;      /* By wire. */
    uint32_t *last_use; /* By wire: its last place in program->slots as an operand. */
    slot *spare;        /* Free slots: held ones during the set-up, and then those of streams. */
    size_t n_spare;
    bool is_setting_up;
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

static bool is_reusable(const allocator *a, slot s) {
    const schedule *program = a->program;
    if (a->is_setting_up)
        return (s & ~SLOT_HELD) >= program->input_slots[program->net.n_inputs];
    return !(s & SLOT_HELD);
}

static void resolve_ins(allocator *a, const op *o) {
    for (uint32_t i = o->first_in; i < o->first_in + o->n_ins; i++) {
        wire w = a->program->slots.items[i];
        a->program->slots.items[i] = a->slot_of[w];
        if (a->last_use[w] == i && is_reusable(a, a->slot_of[w]))
            a->spare[a->n_spare++] = a->slot_of[w];
    }
}

static void place_outs(allocator *a, const op *o) {
    for (uint32_t i = o->first_out; i < o->first_out + o->n_outs; i++) {
        wire w = a->program->slots.items[i];
        if (w == NO_SLOT)
            continue;
        if (a->n_spare)
            a->slot_of[w] = a->spare[--a->n_spare];
        else if (a->is_setting_up)
            a->slot_of[w] = SLOT_HELD | a->program->n_held++;
        else
            a->slot_of[w] = a->program->n_streams++;
        a->program->slots.items[i] = a->slot_of[w];
        a->program->last_reads[i] = a->last_use[w];
    }
}

static void note_uses(allocator *a, const op_list *ops) {
    EACH (o, *ops)
        for (uint32_t place = o->first_in; place < o->first_in + o->n_ins; place++)
            a->last_use[a->program->slots.items[place]] = place;
}

/* A gate can overwrite its own operand. A state is written out before its ins are read. */
static void assign(allocator *a, const op_list *ops) {
    a->n_spare = 0;
    a->is_setting_up = ops == &a->program->set_up;
    EACH (o, *ops) {
        if (o->kind == OP_GATE)
            resolve_ins(a, o);
        place_outs(a, o);
        if (o->kind != OP_GATE)
            resolve_ins(a, o);
    }
}

void schedule_assign_slots(schedule *program, arena *memory) {
    size_t n_nodes = program->net.nodes.count;
    arena scratch = {0};
    allocator a = {program, ARENA_ARRAY(&scratch, slot, n_nodes),
                   ARENA_ARRAY(&scratch, uint32_t, n_nodes),
                   .spare = ARENA_ARRAY(&scratch, slot, n_nodes)};
    program->last_reads = ARENA_ARRAY(memory, uint32_t, program->slots.count);
    memory->failed |= scratch.failed;
    if (!memory->failed) {
        place_inputs(&a);
        note_uses(&a, &program->set_up);
        note_uses(&a, &program->cycle);
        assign(&a, &program->set_up);
        assign(&a, &program->cycle);
    }
    arena_free(&scratch);
}
