/* A layer plan is one sum of products in hardware: its shape, design, sources and faults. It takes
 * integer codes and gives integer counts, and leaves all scaling to its caller. Make it once, and
 * replace its weights as often as you like. One thread may use it at a time. */
#ifndef STOCHSIM_LAYER_PLAN_H
#define STOCHSIM_LAYER_PLAN_H

#include "networks.h"

STOCHSIM_BEGIN

typedef struct stochsim_layer_plan stochsim_layer_plan;

/* `layer` is dense or a convolution. Only its shape is read, so it needs no weights, and it has no
 * biases. Hybrid has row scales only if its option `scales` says so. The options give the length,
 * source, seed, trial and faults, and are copied. Sets *plan, to NULL on failure; free it with
 * stochsim_layer_plan_free. */
stochsim_status stochsim_layer_plan_new(const stochsim_design *design, stochsim_shape input,
                                        const stochsim_layer *layer,
                                        const stochsim_options *options, stochsim_layer_plan **plan,
                                        stochsim_error *error);
void stochsim_layer_plan_free(stochsim_layer_plan *plan);

/* The library owns it; later versions may add members at its end. */
typedef struct {
    stochsim_shape shape; /* Of one sample's counts. */
    size_t n_weights;
    /* The highest code stands for 1. In a binary design a code has its value's sign. Otherwise code
     * 0 stands for -1 if streams are bipolar, and for 0 if not. */
    int32_t lowest_input, lowest_weight, highest_code;
    /* The sum of the products of those values is about base + gain * count / length. */
    double base, gain;
    bool has_streams;
    stochsim_shape input_shape; /* Of one sample's codes. */
    /* With row scales, each sum is cut into chunks of `chunk` products, and otherwise both are 0.
     * Then the codes are those of the windows, by group, chunk, place and position, and zeros fill
     * up a last chunk. The counts go by group, chunk, output and position. */
    uint32_t chunk, n_chunks;
    uint32_t n_or_products, or_limit; /* At each OR gate, or 0 if there are none. */
} stochsim_layer_plan_summary;

const stochsim_layer_plan_summary *stochsim_layer_plan_describe(const stochsim_layer_plan *plan);

/* Copies the codes, which are in the order of a layer's weights. Until then, all weights are 0. If
 * a code is out of range, the weights stay as they were. */
stochsim_status stochsim_layer_plan_set_weights(stochsim_layer_plan *plan, const int32_t *codes,
                                                stochsim_error *error);
stochsim_status stochsim_layer_plan_set_short_weights(stochsim_layer_plan *plan,
                                                      const int16_t *codes, stochsim_error *error);
/* Changes the options, as for a new trial, and keeps the weights. On failure nothing changes. */
stochsim_status stochsim_layer_plan_set_options(stochsim_layer_plan *plan,
                                                const stochsim_options *options,
                                                stochsim_error *error);

/* Both are 0 at first. The layer's number keys its faults and `random` numbers, as its place does
 * in a network. Each step of training but 0 has a seed of its own, which follows from the options'.
 */
stochsim_status stochsim_layer_plan_set_step(stochsim_layer_plan *plan, uint32_t layer_number,
                                             uint64_t step, stochsim_error *error);

/* Some consecutive samples of a job, as in stochsim_samples. Start from {0}. */
typedef struct {
    const int32_t *codes; /* By sample, channel, row and column. */
    size_t n_samples;
    uint32_t first_sample;
    stochsim_text_visitor *warn;
    void *warn_context;
    stochsim_progress_visitor *progress;
    void *progress_context;
    const int16_t *short_codes; /* These are read if `codes` is NULL. */
} stochsim_coded_samples;

/* `counts` go by sample and output. `streams` are as in stochsim_layer_result. Either may be NULL.
 */
stochsim_status stochsim_layer_plan_run(stochsim_engine *engine, stochsim_layer_plan *plan,
                                        const stochsim_coded_samples *samples, int32_t *counts,
                                        uint32_t *streams, stochsim_error *error);

STOCHSIM_END
#endif
