/* Where a tile keeps each of a schedule's values. */
#ifndef SIM_TILE_LAYOUT_H
#define SIM_TILE_LAYOUT_H

#include "sim/engines/planes.h"

/* A slot's row for a block's first cycle, and the rows from one cycle to the next: 0 or 1. */
typedef struct {
    uint32_t row, step;
} place;

/* A tile's memory is rows, each a bit plane of all its units. It starts with the held slots, and
 * everything before `streams` lasts from one block of cycles to the next. */
typedef struct {
    const schedule *program;
    const place *places; /* For each of program->slots. */
    const engine_pass *pass;
    const uint32_t *count_planes;
    uint32_t ladders, generators, states, counts, identities, streams, n_rows;
    uint32_t block_cycles; /* A multiple of TABLE_SLACK_ROWS. */
} tile_layout;

/* A tile may read this many rows past the end of a table. */
enum { TABLE_SLACK_ROWS = 4 };

/* Check memory->failed afterwards. */
tile_layout lay_out_tile(const engine_pass *pass, const unit_line *line, arena *memory);

#endif
