/* A layer plan is hardware that an engine runs as one, from the generators to the counts. It is one
 * sum of products or, where streams pass between layers, a chain of stages. It takes codes and
 * gives counts or streams. A run does not change it, so many threads may share it. */
#ifndef SIM_LAYERS_PLAN_H
#define SIM_LAYERS_PLAN_H

#include "sim/engines/layers/faults.h"
#include "sim/engines/layers/pair_weights.h"
#include "sim/settings/options.h"

/* What all the plans of one network share. */
typedef struct {
    stochsim_options *options;
    layer_sources sources;
    layer_faults faults;
    sequence *starts; /* The sources at cycle 0 of a run of `length` cycles. */
    uint32_t length;
} layer_conditions;

typedef struct {
    const layer_stage *hardware;
    size_t number; /* Its place in the network, which keys its draws. */
    const stage_sources *sources;
    unsigned faulty;       /* A bit for each class of faults that strikes it. */
    weight_codes *weights; /* The hardware's, or a copy with faults. */
    pair_weights pairs;    /* The same weights, if the stage's products are counted as pairs. */
} planned_stage;

typedef struct {
    const layer_conditions *conditions;
    const planned_stage *stages;
    size_t n_stages;
} layer_plan;

/* Where a stage's results go. Either array may be NULL. */
typedef struct {
    int32_t *counts;      /* By length, sample and value. */
    size_t length_stride; /* The distance between the counts of two lengths. */
    uint32_t *streams;    /* By sample, value and step. */
} stage_results;

/* Only a check of the kernels needs to choose how pairs are counted. */
typedef enum { PAIRS_AS_PAYS, PAIRS_BY_ROWS, PAIRS_DIRECTLY } pair_way;

/* Some samples on their way through a plan. */
typedef struct {
    layer_plan plan;
    const uint32_t *lengths; /* Ascending. One run of the longest gives the counts of all. */
    size_t n_lengths;
    const stage_results *results; /* By stage. */
    /* The samples' numbers key their draws. They must be consecutive if a stage is a circuit. */
    const uint32_t *samples;
    size_t n_samples;
    const int32_t *codes; /* By sample and value. Only COUNT_SIGNED takes negative ones. */
    pair_way pair_way;

    /* The worker that runs the batch sets these. */
    stochsim_engine *engine;
    const sequence *starts;
    bool (*goes_on)(void *context, double n_products); /* False cancels the run. */
    void *context;
} layer_batch;

static inline uint32_t longest_length(const layer_batch *b) {
    return b->lengths[b->n_lengths - 1];
}

static inline uint32_t count_steps(const layer_batch *b) {
    return (uint32_t)divide_up(longest_length(b), STEP_CYCLES);
}

static inline const layer_stage *stage_at(const layer_batch *b, size_t index) {
    return b->plan.stages[index].hardware;
}

static inline const layer_sources *sources_of(const layer_batch *b) {
    return &b->plan.conditions->sources;
}

static inline const settings *settings_of(const layer_batch *b) {
    return &b->plan.conditions->options->values;
}

static inline bool has_pairs(const layer_batch *b) {
    return b->plan.stages->pairs.buffer != NULL;
}

/* The cycles of work_of that a run of a stage is worth. A CPU counts one pair in about the time of
 * 32 stepped products. */
static inline double cycles_of_work(const planned_stage *planned, uint32_t length) {
    enum { CYCLES_A_PAIR = 32 };
    return planned->pairs.buffer ? CYCLES_A_PAIR
                                 : (double)divide_up(length, STEP_CYCLES) * STEP_CYCLES;
}

/* Reports that the batch has been through a stage for so many cycles. */
static inline stochsim_status report_cycles(const layer_batch *b, const layer_stage *s,
                                            double n_cycles, stochsim_error *error) {
    bool goes_on = b->goes_on(b->context, work_of(s) * n_cycles * (double)b->n_samples);
    return goes_on ? STOCHSIM_OK : CANCELLED(error);
}

#endif
