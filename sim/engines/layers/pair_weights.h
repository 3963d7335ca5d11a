/* A stage's weights as the kernels of pair counts read them, with all else that those kernels need
 * and that no batch changes. */
#ifndef SIM_LAYERS_PAIR_WEIGHTS_H
#define SIM_LAYERS_PAIR_WEIGHTS_H

#include "sim/engines/layers/pair_table.h"

typedef struct {
    const pair_table *table;
    pair_layout layout;
    weight_codes *buffer; /* NULL if the stage is stepped instead. */
} pair_weights;

/* Leaves `buffer` NULL if the stage's shape does not suit the kernels. Otherwise free it with
 * weight_codes_free. The weights themselves are not set. */
stochsim_status pair_weights_start(pair_weights *pairs, const pair_table *table,
                                   const layer_sources *sources, const layer_stage *s,
                                   stochsim_error *error);
void pair_weights_set(pair_weights *pairs, const layer_stage *s, const weight_codes *codes);

/* The words of the rows of one place, for inputs of both signs. */
static inline uint64_t most_words_of_place(const pair_layout *layout) {
    return (2 * (uint64_t)layout->n_levels + 1) * layout->n_words;
}

enum { MOST_WORDS_OF_A_PLACE = 1 << 24 };

#endif
