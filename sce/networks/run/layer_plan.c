/* The public layer plan. It is the plan of a network of one layer, which has no model. */
#include "sce/networks/build.h"
#include "sce/networks/run/review.h"
#include "sce/networks/run/run.h"
#include "sim/engines/layers/run.h"

#include <stdlib.h>

struct stochsim_layer_plan {
    stochsim_network *network;
    network_plan *planned;
    stochsim_layer_plan_summary summary;
};

static void describe(stochsim_layer_plan *plan) {
    const layer *l = plan->network->layers;
    int32_t one = 1 << l->stage.bits;
    plan->summary =
        (stochsim_layer_plan_summary){.shape = l->summary.shape,
                                      .n_weights = (size_t)l->out.channels * l->n_window_inputs,
                                      .lowest_input = l->stage.counting == COUNT_SIGNED ? -one : 0,
                                      .lowest_weight = l->stage.has_weight_signs ? -one : 0,
                                      .highest_code = one,
                                      .base = l->base,
                                      .gain = l->gain,
                                      .has_streams = l->summary.has_streams};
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

stochsim_status stochsim_layer_plan_set_options(stochsim_layer_plan *plan,
                                                const stochsim_options *options,
                                                stochsim_error *error) {
    network_plan *planned = NULL;
    TRY(network_plan_take(plan->network, options, options->values.length, &planned, error));
    network_plan_free(plan->planned);
    plan->planned = planned;
    return STOCHSIM_OK;
}

ALSO_FOR_AVX2 static bool are_within(const int32_t *codes, size_t n_codes, int32_t low,
                                     int32_t high) {
    uint32_t is_any_outside = 0;
    for (size_t i = 0; i < n_codes; i++)
        is_any_outside |= (codes[i] < low) | (codes[i] > high);
    return !is_any_outside;
}

/* Checks the codes from `first` to `end`. */
static stochsim_status check_codes(const char *what, const int32_t *codes, size_t first, size_t end,
                                   int32_t low, int32_t high, stochsim_error *error) {
    if (are_within(codes + first, end - first, low, high))
        return STOCHSIM_OK;
    while (codes[first] >= low && codes[first] <= high)
        first++;
    return INVALID(error, "code %zu of the %s is %d, but they are from %d to %d", first, what,
                   codes[first], low, high);
}

ALSO_FOR_AVX2 static void copy_codes(const int32_t *restrict codes, size_t n_codes,
                                     uint32_t *restrict words) {
    for (size_t i = 0; i < n_codes; i++)
        words[i] = sign_and_magnitude(codes[i]);
}

stochsim_status stochsim_layer_plan_set_weights(stochsim_layer_plan *plan, const int32_t *codes,
                                                stochsim_error *error) {
    const stochsim_layer_plan_summary *about = &plan->summary;
    const layer_stage *s = &plan->network->layers->stage;
    TRY(check_codes("weights", codes, 0, about->n_weights, about->lowest_weight,
                    about->highest_code, error));
    for (size_t neuron = 0; neuron < s->shape.out.channels; neuron++)
        copy_codes(codes + neuron * s->shape.n_inputs, s->shape.n_inputs,
                   s->weights->words + neuron * s->n_padded);
    s->weights->version++;
    network_plan_renew_weights(plan->planned, 0);
    return STOCHSIM_OK;
}

/* A run of a plan. Each worker has a copy, with room for the numbers of a batch's samples. */
typedef struct {
    const stochsim_layer_plan *plan;
    const stochsim_coded_samples *samples;
    layer_batch outline;
    uint32_t *numbers;
} coded_run;

static void *equip(void *context, size_t batch_size, arena *memory) {
    coded_run *own = ARENA_ARRAY(memory, coded_run, 1);
    if (own) {
        *own = *(const coded_run *)context;
        own->numbers = ARENA_ARRAY(memory, uint32_t, batch_size);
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
    TRY(check_codes("inputs", run->samples->codes, first * n_inputs, (first + n_samples) * n_inputs,
                    about->lowest_input, about->highest_code, error));
    if (results.counts)
        results.counts += n_before;
    if (results.streams)
        results.streams += n_before * count_steps(&b);
    for (size_t s = 0; s < n_samples; s++)
        run->numbers[s] = (uint32_t)(run->samples->first_sample + first + s);
    b.results = &results;
    b.samples = run->numbers;
    b.n_samples = n_samples;
    b.codes = run->samples->codes + first * n_inputs;
    return run_layer_batch(worker, b, error);
}

stochsim_status stochsim_layer_plan_run(stochsim_engine *engine, const stochsim_layer_plan *plan,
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
    stage_results results = {0};
    results.counts = counts;
    results.streams = streams;
    coded_run run = {.plan = plan,
                     .samples = samples,
                     .outline = {.plan = plan_of_layers(plan->planned, 0, 0),
                                 .lengths = &conditions->length,
                                 .n_lengths = 1,
                                 .results = &results}};
    double n_cycles = (double)count_steps(&run.outline) * STEP_CYCLES * (double)samples->n_samples;
    layer_job job = {.outlines = &run.outline,
                     .n_outlines = 1,
                     .conditions = conditions,
                     .n_samples = samples->n_samples,
                     .n_products = work_of(stage_at(&run.outline, 0)) * n_cycles,
                     .equip = equip,
                     .run_batch = run_batch,
                     .context = &run,
                     .warn = samples->warn,
                     .warn_context = samples->warn_context,
                     .progress = samples->progress,
                     .progress_context = samples->progress_context};
    return run_layer_job(engine, &job, error);
}
