/* Finds the smallest tree of gates whose output's probability is near a function. Its leaves are
 * independent streams of the variables, and fair bits. */
#ifndef SCE_SYNTHESIS_GATE_TREES_H
#define SCE_SYNTHESIS_GATE_TREES_H

#include "sce/synthesis/fitted.h"

enum { MOST_TREE_AREA = 48, MOST_INPUT_STREAMS = 15 };

typedef struct {
    double bound;
    unsigned most_area;
    bool wants_few_streams; /* Then the search goes on past the least area that meets the bound. */
} tree_request;

typedef struct {
    /* By the number of its variables' streams, the best tree that meets the bound. One with no
     * nodes stands for none. The last place also has the trees with more. */
    fitted_circuit meeting[MOST_INPUT_STREAMS + 1];
    fitted_circuit closest; /* It matters only if none meets the bound. */
} found_trees;

/* `found` starts as zeros. */
stochsim_status find_gate_trees(const target_function *target, tree_request request,
                                found_trees *found, stochsim_error *error);

#endif
