#include "sim/engines/opencl/cuts.h"

/* Compilers take more than linear time over a function. */
enum { MOST_PART_OPERATIONS = 1000 };

unsigned registers_of(const schedule *program, const op *o) {
    static const uint8_t OWN[OP_LOOP + 1] = {
        [OP_DRAW] = 3, [OP_DRAW_LESS] = 3, [OP_DRAW_BELOW] = 3, [OP_CHANCE] = 5, [OP_COUNT] = 8};
    unsigned n_words = OWN[o->kind] + (o->kind >= OP_PEEK && o->kind <= OP_COUNTER ? o->n_outs : 0);
    for (uint32_t i = o->first_in; i < o->first_in + o->n_ins; i++)
        n_words += program->slots.items[i] >= (SLOT_HELD | FIRST_INPUT_SLOT);
    return n_words;
}

/* For each operation, the list's values that are alive before it. `is_last` is scratch, by place.
 */
static void count_alive(const schedule *program, const op_list *ops, bool *is_last,
                        uint32_t *n_alive) {
    uint32_t n_values = 0;
    EACH (o, *ops) {
        *n_alive++ = n_values;
        for (uint32_t i = o->first_in; i < o->first_out; i++)
            n_values -= is_last[i];
        for (uint32_t i = o->first_out; i < op_end(o); i++) {
            if (program->last_reads[i]) {
                is_last[program->last_reads[i]] = true;
                n_values++;
            }
        }
    }
}

/* Of the places that leave the part at least half full, the one where fewest values cross. A
 * circuit's repeated stretches then tend to be cut alike. A loop is never cut. */
static uint32_t end_of_part(const schedule *program, const op_list *ops, uint32_t first,
                            unsigned most_registers, const uint32_t *n_alive) {
    uint32_t best = 0, end = first;
    for (unsigned n_registers = 0; end < ops->count;) {
        uint32_t start = end;
        end += 1 + (ops->items[end].kind == OP_LOOP ? ops->items[end].value : 0);
        for (uint32_t i = start; i < end && ops != &program->set_up; i++)
            n_registers += registers_of(program, &ops->items[i]);
        if (start > first && (n_registers > most_registers || end - first > MOST_PART_OPERATIONS))
            return best ? best : start;
        bool is_half_full =
            2 * n_registers >= most_registers || 2 * (end - first) >= MOST_PART_OPERATIONS;
        if (is_half_full && end < ops->count && (!best || n_alive[end] <= n_alive[best]))
            best = end;
    }
    return end;
}

part_ends cut_ops(const schedule *program, const op_list *ops, unsigned most_registers,
                  arena *memory) {
    part_ends ends = {0};
    uint32_t *n_alive = ARENA_ARRAY(memory, uint32_t, ops->count);
    bool *is_last = ARENA_ARRAY(memory, bool, program->slots.count);
    if (!n_alive || !is_last)
        return ends;
    count_alive(program, ops, is_last, n_alive);
    for (uint32_t end = 0; end < ops->count;) {
        end = end_of_part(program, ops, end, most_registers, n_alive);
        APPEND(memory, ends, end);
    }
    return ends;
}
