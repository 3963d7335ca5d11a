/* Where a tile keeps each of a schedule's values. */
#ifndef SIM_TILE_LAYOUT_H
#define SIM_TILE_LAYOUT_H

#include "sim/engines/cpu/chain.h"
#include "sim/engines/planes.h"

/* A tile's memory is rows, each a bit plane of all its units. It starts with the held slots, and
 * everything before `streams` lasts from one block of cycles to the next. */
typedef struct {
    const schedule *program;
    const place *places; /* For each of program->slots. */
    const engine_pass *pass;
    const uint32_t *count_planes;
    uint32_t ladders, generators, states, counts, identities, streams, other_states, n_rows;
    chain_set chained;
    uint32_t block_cycles; /* A multiple of TABLE_SLACK_ROWS. */
} tile_layout;

/* A tile may read this many rows past the end of a table. */
enum { TABLE_SLACK_ROWS = 4 };

/* Check memory->failed afterwards. */
tile_layout lay_out_tile(const engine_pass *pass, const unit_line *line, unsigned tile_units,
                         arena *memory);

#endif
