/* The count of the product of any two codes, where that depends on nothing else but a mask.
 *
 * Input codes with the same stream share a level, and each level's stream has the ones of the level
 * below and some more. A product counts the weight's numbers that lie below its code, in the cycles
 * where the input is 1. So the table lists those numbers for each level. Even sequences give evenly
 * spaced numbers, which it lists as lattices, and then its size does not grow with the length. */
#ifndef SIM_LAYERS_PAIR_TABLE_H
#define SIM_LAYERS_PAIR_TABLE_H

#include "sim/engines/layers/sources.h"

/* All the numbers that equal `point` in their lowest `shift` bits, each so many times. */
typedef struct {
    uint32_t point, shift, times;
} lattice;

/* Level k has the lattices from starts[k] up to starts[k + 1]. */
typedef struct {
    LIST(lattice) lattices;
    uint32_t *starts;
} lattice_lists;

typedef struct {
    uint32_t length;
    uint32_t n_levels; /* Besides level 0, whose stream has no ones. */
    /* By slot, and by code from -2^bits to 2^bits. A level has its code's sign. The slots repeat
     * along the fan-in. */
    int16_t *levels;
    uint32_t n_slots;
    lattice_lists added; /* The numbers that a level has and the one below does not. */
    lattice_lists all; /* All of a level's numbers. `starts` is NULL if the lists would be long. */
} pair_table;

/* Whether each product's count depends only on its codes and its place, when nothing is faulty. */
bool counts_pairs(const layer_sources *sources, const layer_stage *s);
/* For a stage that counts pairs. It suits every such stage of a network. The result is NULL if the
 * table would be too large to pay, or if memory->failed. */
const pair_table *pair_table_new(const layer_sources *sources, const settings *values,
                                 const layer_stage *s, uint32_t length, arena *memory);

#endif
