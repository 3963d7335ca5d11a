/* Where the layers' kernels run: one block of words, on the host or on a device, and the means to
 * launch kernels on it in order. A workspace serves one thread. It keeps its first failure, after
 * which its calls do nothing and give NULL. */
#ifndef SIM_LAYERS_WORKSPACE_H
#define SIM_LAYERS_WORKSPACE_H

#include "sim/engines/layers/stage.h"

/* With this limit, an offset is a positive 32-bit number. */
#define MOST_WORKSPACE_WORDS (UINT64_C(1) << 31)

typedef struct {
    layer_kernel kernel;
    uint32_t n_rows; /* For a sum, these are the neurons. */
    launch_frame frame;
    weight_codes *weights; /* NULL if the stage has none. */
    bool is_brief;         /* The batch's kernels take little longer than their launches. */
    /* The member that is named after the kernel's function. */
    union {
#define DECLARE_ARGUMENTS(name, function, arguments) \
    arguments function; /* NOLINT(*-parentheses)     \
                         */
        EACH_LAYER_KERNEL(DECLARE_ARGUMENTS)
#undef DECLARE_ARGUMENTS
        sum_arguments sum; /* This serves all three sums. */
    } arguments;
} layer_launch;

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
    void (*launch)(workspace *w, const layer_launch *launch);
    /* Ends the run. */
    void (*finish)(workspace *w);
} workspace_calls;

static inline stochsim_status workspace_status(const workspace *w, stochsim_error *error) {
    return w->status == STOCHSIM_OK ? STOCHSIM_OK
                                    : FAIL(error, w->status, "%s", w->failure.message);
}

static inline bool is_sum(layer_kernel kernel) {
    return kernel == SUM_STREAMED || kernel == SUM_TABLED || kernel == SUM_ANY;
}

static inline uint64_t in_whole_vectors(uint64_t n_words) {
    return divide_up(n_words, COLUMN_MULTIPLE) * COLUMN_MULTIPLE;
}

static inline bool is_of_matrices(layer_kernel kernel) {
    return kernel == PACK_MATRICES || kernel == SUM_AS_MATRICES;
}

static inline bool is_of_pairs(layer_kernel kernel) {
    return kernel == FILL_PAIR_ROWS || kernel == ADD_PAIR_ROWS || kernel == ADD_PAIRS;
}

/* `weights` is a WEIGHTS_ value. */
static inline bool has_tables(uint32_t weights) {
    return weights == WEIGHTS_CONDITIONAL || weights == WEIGHTS_RANDOM;
}

/* A sum's blocks of up to block_size neurons, none of which spans two groups. */
static inline uint32_t count_blocks(const layer_launch *launch, uint32_t block_size) {
    uint32_t n_in_group = launch->arguments.sum.windows.group_rows;
    return launch->n_rows / n_in_group * (uint32_t)divide_up(n_in_group, block_size);
}

#endif
