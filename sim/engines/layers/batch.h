/* What the parts of a run share. A segment is layers that step together, from the generators to the
 * counts: a whole network of streams, or one layer of a binary design. */
#ifndef SCE_NETWORKS_BATCH_H
#define SCE_NETWORKS_BATCH_H

#include "sce/networks/run/faults.h"
#include "sce/networks/run/sources.h"

typedef struct {
    stochsim_engine *engine;
    const stochsim_network *network;
    const stochsim_options *options;
    source_plan sources;
    const sequence *starts; /* The sources at cycle 0, for the longest length. */
    fault_plan faults;
} run_plan;

/* Otherwise one run of the longest length gives the results of all. */
static inline bool runs_each_length(const run_plan *plan) {
    return is_binary(&plan->network->design) || plan->sources.depends_on_length;
}

/* Where a stage's results go, from the batch's first sample and length on. */
typedef struct {
    int32_t *counts;
    double *values;
    uint32_t *streams;
    size_t length_stride;
} result_sink;

/* Some samples, through one segment. */
typedef struct {
    const run_plan *plan;
    size_t first, last; /* Layers. */
    const sequence *starts;
    const uint32_t *lengths;
    size_t n_lengths;
    const uint32_t *samples; /* Their numbers, which are consecutive if there are circuits. */
    size_t n_samples;
    const double *inputs;
    const result_sink *sinks; /* By layer. */
    /* Told of each step. False cancels the run. */
    bool (*goes_on)(void *context, double n_products);
    void *context;
} batch;

static inline uint32_t longest_length(const batch *b) {
    return b->lengths[b->n_lengths - 1];
}

static inline uint32_t count_steps(const batch *b) {
    return (uint32_t)divide_up(longest_length(b), STEP_CYCLES);
}

static inline double input_scale_of(const stochsim_network *network, size_t first) {
    return is_binary(&network->design) ? network->layers[first].summary.input_scale
                                       : network->input_scale;
}

/* Layers with no stage have none, but the first passes on the generators' streams. */
static inline bool has_own_result(const batch *b, size_t index) {
    return b->plan->network->layers[index].summary.carrier == index;
}

/* A value is the first + the second * count. */
typedef struct {
    double base, gain;
} count_meaning;

static inline count_meaning meaning_of(const stochsim_network *network, const layer *l, size_t row,
                                       uint32_t length) {
    return (count_meaning){base_of(&network->design, l, row), l->gain / length};
}

/* A binary design's accumulator is as wide as its length needs, with a sign. */
static inline uint32_t state_bits_of(const batch *b, const layer *l) {
    return l->accumulates ? MIN(bits_for((uint64_t)l->n_counted * longest_length(b)) + 1, 32)
                          : l->state_bits;
}

/* The work of one cycle of one sample, in products. A value's state is worth a few dozen. */
static inline double work_of(const layer *l) {
    enum { PRODUCTS_A_STATE = 64 };
    bool is_simulated = l->stage != STAGE_NONE && l->stage != STAGE_BINARY;
    return is_simulated ? (double)count_values(l->out) * (l->n_padded + PRODUCTS_A_STATE) : 0;
}

#endif
