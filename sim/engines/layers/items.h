/* Runs part of a launch of one of the layers' kernels on the CPU. items.c is compiled once for each
 * instruction set. */
#ifndef SIM_LAYERS_ITEMS_H
#define SIM_LAYERS_ITEMS_H

#include "sim/engines/layers/workspace.h"

enum {
    PAIR_TILE_VECTORS = 4,    /* The vectors of neurons whose pairs are counted together. */
    PAIR_PLACES_AT_ONCE = 4,  /* The rows that are added to a sum before it is stored again. */
    MOST_PAIR_COLUMNS = 2048, /* The columns that share those rows, and stay in the second cache. */
    MOST_BLOCK_NEURONS = 512, /* The neurons that may share the tables of a bundle of inputs. */
    NEURON_SCRATCH_VECTORS = 35 /* What each of those needs for its count so far. */
};

typedef struct {
    const layer_launch *launch;
    uint32_t *memory;
    const uint32_t *rate;
    /* A sum's rows here are blocks of so many neurons. Pairs go in blocks of so many columns. */
    uint32_t block_size;
} host_launch;

typedef struct {
    uint32_t first_row, end_row, first_column, end_column;
} launch_part;

/* For a sum, `scratch` has vectors for the neurons of a block, and then for the tables of a bundle.
 * For pairs it has the arrays of a pair_tile. */
typedef void part_runner(const host_launch *l, launch_part part, uint32_t *scratch);
part_runner run_part_baseline, run_part_avx2, run_part_avx512;

#endif
