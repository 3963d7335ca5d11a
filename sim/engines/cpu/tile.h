/* Runs a schedule on one tile: a few vectors of lanes, whose values stay in the first cache.
 * tile.c is compiled once for each instruction set. */
#ifndef SIM_TILE_H
#define SIM_TILE_H

#include "sim/engines/cpu/tile_layout.h"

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

extern const vector_path path_scalar, path_baseline, path_avx2, path_avx512;

#endif
