/* Runs a chain (chain.h) on a tile. It is part of tile.c. */
#ifndef SIM_TILE_CHAIN_H
#define SIM_TILE_CHAIN_H

#include "sim/engines/cpu/tile_layout.h"
#include "sim/engines/cpu/tile_rows.h"

#include <string.h>

enum { LINK_ROW_BYTES = sizeof(row) / N_ROW_BASES };

/* Each is set back by the bytes that its own number adds to a link's row. */
typedef struct {
    char *of[N_ROW_BASES];
} row_bases;

KERNEL void set_base(row_bases *bases, size_t base, row *first) {
    bases->of[base] = (char *)first - base * LINK_ROW_BYTES;
}

KERNEL word *row_of_link(const row_bases *bases, link_row r) {
    return (word *)(bases->of[r % N_ROW_BASES] + (size_t)r * LINK_ROW_BYTES);
}

KERNEL void step_counter(row *now, row *next, const word *up, const word *enable, int n_bits,
                         uint top) {
    for (int w = 0; w < WAYS; w++) {
        word state[MAX_STATE_BITS] = {0};
        UNROLL
        for (int i = 0; i < n_bits; i++)
            state[i] = now[i][w];
        counter_step(state, n_bits, top, up[w], enable[w]);
        UNROLL
        for (int i = 0; i < n_bits; i++)
            next[i][w] = state[i];
    }
}

OPERATION run_counter_link(const chain_link *l, const row_bases *bases, row *now, row *next) {
    const word *up = row_of_link(bases, l->ins[0]), *enable = row_of_link(bases, l->ins[1]);
#define STEP(n_bits, top) step_counter(now + l->out, next + l->out, up, enable, n_bits, top)
    WITH_COUNTER_SIZE(l->ins[2], STEP)
#undef STEP
}

#define GATE_CASE(table)                          \
    case table:                                   \
        EACH_WAY (w)                              \
            a[w] = GATE(table, a[w], b[w], c[w]); \
        break;

/* `a` holds the last gate's result, before and after. */
KERNEL void run_gate_link(const chain_link *l, const row_bases *bases, word *a) {
    const word *b = row_of_link(bases, l->ins[1]), *c = row_of_link(bases, l->ins[2]);
    if (l->ins[0] != IN_REGISTERS)
        copy_row(a, row_of_link(bases, l->ins[0]));
    switch ((uint8_t)l->table) {
        EACH_TABLE(GATE_CASE)
    default:
        break;
    }
    if (l->out != IN_REGISTERS)
        copy_row(row_of_link(bases, l->out), a);
}

OPERATION run_chain(const tile_layout *layout, const chain *c, row *rows, size_t n_cycles) {
    const chain_link *links = layout->chained.links.items;
    const chain_link *first = links + c->first_link, *end = links + c->end_link;
    row *states[] = {rows + layout->states, rows + layout->other_states};
    row_bases bases;
    set_base(&bases, FROM_START, rows);
    for (size_t cycle = 0; cycle < n_cycles; cycle++) {
        row *now = states[cycle % 2], *next = states[1 - cycle % 2];
        set_base(&bases, FROM_CYCLE, rows + cycle);
        set_base(&bases, FROM_STATE, now);
        set_base(&bases, FROM_NEXT_STATE, next);
        for (const chain_link *l = first; l < end;) {
            row result = {0};
            for (; l < end && l->table != LINK_COUNTER; l++)
                run_gate_link(l, &bases, result);
            if (l < end)
                run_counter_link(l++, &bases, now, next);
        }
    }
    if (n_cycles % 2)
        memcpy(states[0] + c->first_state, states[1] + c->first_state,
               (c->end_state - c->first_state) * sizeof(row));
}

#endif
