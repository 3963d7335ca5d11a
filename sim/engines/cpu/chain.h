/* Chains: stretches of a schedule that a tile runs cycle by cycle, and not an operation at a time.
 *
 * A feedback loop has to be run so. A long run of gates is faster so, since a value that stays
 * inside a chain needs one row in place of a block of them, and these fit the first cache.
 *
 * A chain is a list of links, nearly all gates. Each state bit has two rows, which swap roles in
 * every cycle, so a flip-flop usually costs nothing: its readers read one row, and the gate that
 * drives it writes the other. */
#ifndef SIM_CHAIN_H
#define SIM_CHAIN_H

#include "sim/schedule/schedule.h"

/* What a link's row counts from: the tile's first row, that plus the cycle in the block, or the
 * first bit of this cycle's state or of the next one's. */
enum { FROM_START, FROM_CYCLE, FROM_STATE, FROM_NEXT_STATE, N_ROW_BASES };

/* A row times N_ROW_BASES, plus its base. */
typedef uint32_t link_row;

/* For the first in: what the gate before gave. For the out: only the next gate reads it. */
#define IN_REGISTERS UINT32_MAX

enum { LINK_COUNTER = TABLE_MASK + 1 };

/* For a counter, `out` is the number of its first state bit, and the ins are up, enable and its
 * top. */
typedef struct {
    uint32_t table; /* Or LINK_COUNTER. */
    link_row out, ins[3];
} chain_link;

typedef struct {
    uint32_t first_op, end_op, first_link, end_link, first_state, end_state;
} chain;

typedef struct {
    LIST(chain) chains;
    LIST(chain_link) links;
} chain_set;

/* A slot's row for a block's first cycle, and the rows from one cycle to the next: 0 or 1. */
typedef struct {
    uint32_t row, step;
} place;

/* Gives the chains their operations: every loop, and with `takes_gates` long runs of gates too.
 * Check memory->failed after each of these. */
chain_set chains_find(const schedule *program, bool takes_gates, arena *memory);
/* Gives them their links. A value that stays inside a chain has a place whose step is 0. */
void chains_link(chain_set *set, const schedule *program, const place *places, arena *memory);

#endif
