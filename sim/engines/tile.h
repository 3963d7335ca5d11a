/* Runs a schedule on one tile: a few vectors of lanes, whose values stay in the first cache.
 * tile.c is compiled once for each instruction set. */
#ifndef SIM_TILE_H
#define SIM_TILE_H

#include "sim/engines/pass.h"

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

/* Where a tile's next cycle is in the fed and watched streams. */
typedef struct {
    size_t offset, n_units;
} stream_place;

typedef struct {
    const char *name;
    unsigned n_units, vector_units;
    /* Needs the rows of inputs and identities. If the pass resumes, it leaves the carried rows. */
    void (*start)(const tile_layout *layout, uint32_t *memory);
    void (*run)(const tile_layout *layout, uint32_t *memory, const uint32_t *table,
                stream_place streams, uint32_t n_cycles);
} vector_path;

extern const vector_path path_baseline, path_avx2, path_avx512;

#endif
