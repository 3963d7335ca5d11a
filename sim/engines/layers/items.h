/* Runs part of a launch of a network's kernel on the CPU. items.c is compiled once for each
 * instruction set. */
#ifndef SIM_LAYERS_ITEMS_H
#define SIM_LAYERS_ITEMS_H

#include "sim/engines/layers/workspace.h"

/* The neurons that share the tables of a chunk of inputs, and the vectors of scratch for each. */
enum { MOST_BLOCK_NEURONS = 512, NEURON_SCRATCH_VECTORS = 31 };

typedef struct {
    layer_kernel kernel;
    const layer_stage *stage;
    uint32_t *memory;
    const uint32_t *rate;
    uint32_t block_size; /* For a SUM_ kernel, whose rows here are blocks of so many neurons. */
} layer_launch;

typedef struct {
    uint32_t first_row, end_row, first_column, end_column;
} launch_part;

/* `scratch` has vectors for the neurons of a block, and then for the tables of a chunk. */
typedef void layer_runner(const layer_launch *launch, launch_part part, uint32_t *scratch);
layer_runner run_layer_baseline, run_layer_avx2, run_layer_avx512;

#endif
