/* The public layer plan. It is the plan of a network of one layer, which has no model. */
#include "sce/networks/build.h"
#include "sce/networks/designs/row_scales.h"
#include "sce/networks/run/review.h"
#include "sce/networks/run/run.h"
#include "sim/engines/layers/run.h"
#include "sim/support/digest.h"

#include <stdlib.h>

struct stochsim_layer_plan {
    stochsim_network *network;
    network_plan *planned;
    stochsim_layer_plan_summary summary;
    uint64_t seed, step; /* The first is the caller's. */
    uint32_t layer_number;
    bool are_weights_stale; /* The plan's own forms of them are made when a run needs them. */
};

static void describe(stochsim_layer_plan *plan) {
    const layer *l = plan->network->layers;
    int32_t one = 1 << l->stage.bits;
    plan->summary =
        (stochsim_layer_plan_summary){.shape = l->stage.shape.out,
                                      .n_weights = (size_t)l->out.channels * l->n_window_inputs,
                                      .lowest_input = l->stage.counting == COUNT_SIGNED ? -one : 0,
                                      .lowest_weight = l->stage.has_weight_signs ? -one : 0,
                                      .highest_code = one,
                                      .base = l->base,
                                      .gain = l->gain,
                                      .has_streams = l->summary.has_streams,
                                      .input_shape = l->stage.shape.in,
                                      .chunk = l->stage.n_chunks ? l->stage.n_products : 0,
                                      .n_chunks = l->stage.n_chunks,
                                      .n_or_products = l->stage.or_group,
                                      .or_limit = l->stage.or_limit};
}

stochsim_status stochsim_layer_plan_new(const stochsim_design *design, stochsim_shape input,
                                        const stochsim_layer *layer,
                                        const stochsim_options *options, stochsim_layer_plan **plan,
                                        stochsim_error *error) {
    *plan = calloc(1, sizeof **plan);
    stochsim_status status =
        *plan ? network_of_bare_layer(design, input, layer, &(*plan)->network, error)
              : NO_MEMORY(error);
    if (status == STOCHSIM_OK)
        status = stochsim_layer_plan_set_options(*plan, options, error);
    if (status == STOCHSIM_OK) {
        describe(*plan);
        return status;
    }
    stochsim_layer_plan_free(*plan);
    *plan = NULL;
    return status;
}

void stochsim_layer_plan_free(stochsim_layer_plan *plan) {
    if (!plan)
        return;
    network_plan_free(plan->planned);
    stochsim_network_free(plan->network);
    free(plan);
}

const stochsim_layer_plan_summary *stochsim_layer_plan_describe(const stochsim_layer_plan *plan) {
    return &plan->summary;
}

static stochsim_status plan_step(stochsim_layer_plan *plan, const stochsim_options *given,
                                 uint64_t seed, uint64_t step, stochsim_error *error) {
    stochsim_options *options = stochsim_options_copy(given);
    network_plan *planned = NULL;
    stochsim_status status =
        options ? stochsim_options_set_whole(
                      options, "seed", step ? digest_bytes(seed, &step, sizeof step) : seed, error)
                : NO_MEMORY(error);
    if (status == STOCHSIM_OK)
        status =
            network_plan_to_run(plan->network, options, options->values.length, &planned, error);
    stochsim_options_free(options);
    TRY(status);
    network_plan_free(plan->planned);
    plan->planned = planned;
    plan->seed = seed;
    plan->step = step;
    plan->are_weights_stale = true;
    return STOCHSIM_OK;
}

stochsim_status stochsim_layer_plan_set_options(stochsim_layer_plan *plan,
                                                const stochsim_options *options,
                                                stochsim_error *error) {
    return plan_step(plan, options, options->values.seed, plan->step, error);
}

stochsim_status stochsim_layer_plan_set_step(stochsim_layer_plan *plan, uint32_t layer_number,
                                             uint64_t step, stochsim_error *error) {
    if (step != plan->step)
        TRY(plan_step(plan, plan->planned->conditions.options, plan->seed, step, error));
    plan->are_weights_stale |= layer_number != plan->layer_number;
    plan->layer_number = layer_number;
    return STOCHSIM_OK;
}

ALSO_FOR_AVX2 static void widen_codes(const int16_t *restrict from, size_t n_codes,
                                      int32_t *restrict codes) {
    for (size_t i = 0; i < n_codes; i++)
        codes[i] = from[i];
}

ALSO_FOR_AVX2 static bool are_within(const int32_t *codes, size_t n_codes, int32_t low,
                                     int32_t high) {
    uint32_t is_any_outside = 0;
    for (size_t i = 0; i < n_codes; i++)
        is_any_outside |= (codes[i] < low) | (codes[i] > high);
    return !is_any_outside;
}

/* The first of the codes has the number `first`. */
static stochsim_status check_codes(const char *what, const int32_t *codes, size_t n_codes,
                                   size_t first, int32_t low, int32_t high, stochsim_error *error) {
    if (are_within(codes, n_codes, low, high))
        return STOCHSIM_OK;
    for (; *codes >= low && *codes <= high; codes++)
        first++;
    return INVALID(error, "code %zu of the %s is %d, but they are from %d to %d", first, what,
                   *codes, low, high);
}

ALSO_FOR_AVX2 static void copy_codes(const int32_t *restrict codes, size_t n_codes,
                                     uint32_t *restrict words) {
    for (size_t i = 0; i < n_codes; i++)
        words[i] = sign_and_magnitude(codes[i]);
}

stochsim_status stochsim_layer_plan_set_weights(stochsim_layer_plan *plan, const int32_t *codes,
                                                stochsim_error *error) {
    const stochsim_layer_plan_summary *about = &plan->summary;
    const layer *l = plan->network->layers;
    const layer_stage *s = &l->stage;
    TRY(check_codes("weights", codes, about->n_weights, 0, about->lowest_weight,
                    about->highest_code, error));
    for (size_t neuron = 0; neuron < l->out.channels; neuron++) {
        for (size_t chunk = 0; chunk < MAX(s->n_chunks, 1); chunk++) {
            size_t own = s->n_chunks ? neuron_of_chunk(l, neuron, chunk) : neuron;
            copy_codes(codes, products_of(s, own), s->weights->words + own * s->n_padded);
            codes += products_of(s, own);
        }
    }
    s->weights->version++;
    plan->are_weights_stale = true;
    return STOCHSIM_OK;
}

stochsim_status stochsim_layer_plan_set_short_weights(stochsim_layer_plan *plan,
                                                      const int16_t *codes, stochsim_error *error) {
    int32_t *wide = reallocarray(NULL, plan->summary.n_weights, sizeof *wide);
    if (!wide)
        return NO_MEMORY(error);
    widen_codes(codes, plan->summary.n_weights, wide);
    stochsim_status status = stochsim_layer_plan_set_weights(plan, wide, error);
    free(wide);
    return status;
}

/* A run of a plan. Each worker has a copy, with room for a batch's numbers and widened codes. */
typedef struct {
    const stochsim_layer_plan *plan;
    const stochsim_coded_samples *samples;
    layer_batch outline;
    uint32_t *numbers;
    int32_t *codes;
} coded_run;

static void *equip(void *context, size_t batch_size, arena *memory) {
    coded_run *own = ARENA_ARRAY(memory, coded_run, 1);
    if (own) {
        *own = *(const coded_run *)context;
        own->numbers = ARENA_ARRAY(memory, uint32_t, batch_size);
        own->codes = own->samples->codes
                         ? NULL
                         : ARENA_ROOM(memory, int32_t,
                                      batch_size * count_values(own->plan->summary.input_shape));
    }
    return own;
}

static stochsim_status run_batch(void *own, layer_worker *worker, size_t first, size_t n_samples,
                                 stochsim_error *error) {
    const coded_run *run = own;
    const stochsim_layer_plan_summary *about = &run->plan->summary;
    layer_batch b = run->outline;
    stage_results results = *b.results;
    size_t n_inputs = count_values(stage_at(&b, 0)->shape.in);
    size_t n_before = first * count_values(about->shape);
    if (run->codes)
        widen_codes(run->samples->short_codes + first * n_inputs, n_samples * n_inputs, run->codes);
    b.codes = run->codes ? run->codes : run->samples->codes + first * n_inputs;
    TRY(check_codes("inputs", b.codes, n_samples * n_inputs, first * n_inputs, about->lowest_input,
                    about->highest_code, error));
    if (results.counts)
        results.counts += n_before;
    if (results.streams)
        results.streams += n_before * count_steps(&b);
    for (size_t s = 0; s < n_samples; s++)
        run->numbers[s] = (uint32_t)(run->samples->first_sample + first + s);
    b.results = &results;
    b.samples = run->numbers;
    b.n_samples = n_samples;
    return run_layer_batch(worker, b, error);
}

stochsim_status stochsim_layer_plan_run(stochsim_engine *engine, stochsim_layer_plan *plan,
                                        const stochsim_coded_samples *samples, int32_t *counts,
                                        uint32_t *streams, stochsim_error *error) {
    const layer_conditions *conditions = &plan->planned->conditions;
    if (streams && !plan->summary.has_streams)
        return INVALID(error, "in %s this layer's result is a binary number, and no stream",
                       plan->network->design.name);
    stochsim_samples uncoded = {.n_samples = samples->n_samples,
                                .first_sample = samples->first_sample,
                                .lengths = &conditions->length,
                                .n_lengths = 1,
                                .warn = samples->warn,
                                .warn_context = samples->warn_context};
    TRY(check_samples(&uncoded, error));
    if (samples->warn)
        TRY(review_run(plan->planned, &uncoded, error));
    if (!samples->n_samples)
        return STOCHSIM_OK;
    if (!samples->codes && !samples->short_codes)
        return INVALID(error, "the samples have no codes");
    plan->planned->stages->number = plan->layer_number;
    if (plan->are_weights_stale)
        network_plan_renew_weights(plan->planned, 0);
    plan->are_weights_stale = false;
    stage_results results = {0};
    results.counts = counts;
    results.streams = streams;
    coded_run run = {.plan = plan,
                     .samples = samples,
                     .outline = {.plan = plan_of_layers(plan->planned, 0, 0),
                                 .lengths = &conditions->length,
                                 .n_lengths = 1,
                                 .results = &results}};
    double n_cycles =
        cycles_of_work(plan->planned->stages, conditions->length) * (double)samples->n_samples;
    layer_job job = {.outlines = &run.outline,
                     .n_outlines = 1,
                     .conditions = conditions,
                     .n_samples = samples->n_samples,
                     .n_products = work_of(stage_at(&run.outline, 0)) * n_cycles,
                     .words_per_sample =
                         samples->codes ? 0 : count_values(plan->summary.input_shape),
                     .equip = equip,
                     .run_batch = run_batch,
                     .context = &run,
                     .warn = samples->warn,
                     .warn_context = samples->warn_context,
                     .progress = samples->progress,
                     .progress_context = samples->progress_context};
    return run_layer_job(engine, &job, error);
}
