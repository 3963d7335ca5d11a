/* Shared nodes have no state, so here a word can hold 32 cycles of one node. */
#include "sim/schedule/table.h"

#include <string.h>

enum { WORD_CYCLES = 32 };

size_t table_maker_bytes(const schedule *program) {
    return program->net.sources.count * (sizeof(sequence) + WORD_CYCLES * sizeof(uint32_t)) +
           program->net.nodes.count * sizeof(uint32_t);
}

table_maker table_maker_new(const schedule *program, arena *memory) {
    size_t n_sources = program->net.sources.count;
    return (table_maker){program, ARENA_ARRAY(memory, sequence, n_sources),
                         ARENA_ARRAY(memory, uint32_t, WORD_CYCLES * n_sources),
                         ARENA_ARRAY(memory, uint32_t, program->net.nodes.count)};
}

void table_restart(table_maker *maker, sequence_origin origin, const sequence *resumed) {
    const netlist *net = &maker->program->net;
    if (resumed)
        memcpy(maker->sequences, resumed, net->sources.count * sizeof *resumed);
    else
        sequences_start(maker->sequences, net->sources.items, net->sources.count, origin);
    maker->bits[WIRE_1] = UINT32_MAX;
}

ALSO_FOR_AVX2 static uint32_t gather_bit(const uint32_t *numbers, uint32_t bit) {
    uint32_t cycles = 0;
    for (uint32_t t = 0; t < WORD_CYCLES; t++)
        cycles |= (numbers[t] >> bit & 1U) << t;
    return cycles;
}

static uint32_t evaluate(const table_maker *maker, wire w) {
    const node *n = &maker->program->net.nodes.items[w];
    const uint32_t *bits = maker->bits;
    uint32_t result = 0;
    if (n->kind == NODE_SOURCE)
        return gather_bit(maker->numbers + (size_t)n->index * WORD_CYCLES,
                          SOURCE_BITS - 1 - n->detail);
    const wire *in = netlist_operands(&maker->program->net, w);
    if (n->kind == NODE_LESS) {
        for (uint32_t i = 0, n_bits = n->n_operands / 2; i < n_bits; i++) {
            uint32_t a = bits[in[i]], b = bits[in[n_bits + i]];
            result = (~a & b) | (result & (~a | b));
        }
        return result;
    }
    for (unsigned row = 0; row < 8; row++) {
        uint32_t matches = 0U - (n->index >> row & 1U);
        for (unsigned i = 0; i < 3; i++)
            matches &= row >> i & 1U ? bits[in[i]] : ~bits[in[i]];
        result |= matches;
    }
    return result;
}

ALSO_FOR_AVX2 static void make_masks(uint32_t cycles, uint32_t *words) {
    for (uint32_t t = 0; t < WORD_CYCLES; t++)
        words[t] = 0U - (cycles >> t & 1U);
}

ALSO_FOR_AVX2 static void make_rungs(const table_maker *maker, uint32_t *restrict words) {
    memset(words, 0, WORD_CYCLES * sizeof *words);
    for (uint32_t ladder = 0; ladder < maker->program->n_ladders; ladder++) {
        const wire *number = maker->program->ladder_numbers[ladder];
        for (uint32_t t = 0; t < WORD_CYCLES; t++) {
            uint32_t value = 0;
            for (unsigned i = 0; i < 2 * DIGIT_BITS; i++)
                value |= (maker->bits[number[i]] >> t & 1U) << i;
            uint32_t high = value >> DIGIT_BITS,
                     low = LADDER_RUNGS - 1 - (value & low_bits(DIGIT_BITS));
            words[t] |= high << HIGH_RUNG_SHIFT(ladder) | low << LOW_RUNG_SHIFT(ladder);
        }
    }
}

void table_next_rows(table_maker *maker, uint32_t n_rows, uint32_t *rows) {
    const schedule *program = maker->program;
    size_t n_columns = program->columns.count;
    for (uint32_t first = 0; first < n_rows; first += WORD_CYCLES) {
        uint32_t n_cycles = MIN(n_rows - first, WORD_CYCLES);
        for (size_t s = 0; s < program->net.sources.count; s++)
            if (!program->net.sources.items[s].kind->is_per_lane)
                for (uint32_t t = 0; t < n_cycles; t++)
                    maker->numbers[s * WORD_CYCLES + t] = sequence_next(&maker->sequences[s]);
        for (size_t i = 0; i < program->shared_nodes.count; i++)
            maker->bits[program->shared_nodes.items[i]] =
                evaluate(maker, program->shared_nodes.items[i]);
        for (size_t column = 0; column < n_columns; column++) {
            uint32_t words[WORD_CYCLES];
            if (program->n_ladders && column == program->rung_column)
                make_rungs(maker, words);
            else
                make_masks(maker->bits[program->columns.items[column]], words);
            for (size_t t = 0; t < n_cycles; t++)
                rows[(first + t) * n_columns + column] = words[t];
        }
    }
}
