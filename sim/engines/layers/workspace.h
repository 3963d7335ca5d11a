/* Where a network's kernels run: one block of words, on the host or on a device, and the means to
 * launch kernels on it in order. A workspace serves one thread. It keeps its first failure, after
 * which its calls do nothing and give NULL. */
#ifndef SIM_LAYERS_WORKSPACE_H
#define SIM_LAYERS_WORKSPACE_H

#include "sim/support/support.h"

typedef uint32_t uint;
#include "kernels/layers/arguments.h"

/* So that a place is a positive 32-bit number. */
#define MOST_WORKSPACE_WORDS (UINT64_C(1) << 31)

typedef struct workspace {
    const struct workspace_calls *calls;
    stochsim_status status;
    stochsim_error failure;
} workspace;

typedef struct workspace_calls {
    /* Begins a run, and forgets any failure. `rate` is that of its faults, as in kernels/rate.h. */
    void (*reserve)(workspace *w, size_t n_words, const uint32_t *rate);
    /* The host's memory for some words. It lasts until the next call, which must be `send`. */
    uint32_t *(*open)(workspace *w, uint32_t place, size_t n_words);
    void (*send)(workspace *w, uint32_t place, size_t n_words);
    /* The words, once all launches are done. They last until the next call. */
    const uint32_t *(*fetch)(workspace *w, uint32_t place, size_t n_words);
    /* For a SUM_ kernel, the rows are the neurons. */
    void (*launch)(workspace *w, layer_kernel kernel, const layer_stage *stage, uint32_t n_rows);
    /* Ends the run. */
    void (*release)(workspace *w);
} workspace_calls;

static inline bool has_tables(const layer_stage *stage) {
    return stage->weights == WEIGHTS_CONDITIONAL || stage->weights == WEIGHTS_RANDOM;
}

/* The blocks of up to block_size neurons, none of which spans two groups. */
static inline uint32_t count_blocks(const layer_stage *stage, uint32_t block_size) {
    return stage->n_rows / stage->group_rows * (uint32_t)divide_up(stage->group_rows, block_size);
}

#endif
