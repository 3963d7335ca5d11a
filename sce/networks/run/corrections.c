#include "sce/networks/run/corrections.h"

#include "sce/networks/model/buffers.h"
#include "sce/networks/model/calibration.h"
#include "sce/networks/run/batches.h"
#include "sim/engines/layers/run.h"
#include "sim/support/digest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    stochsim_engine *engine;
    const network_plan *plan; /* It has no faults and no corrections. */
    const stochsim_samples *callers;
    arena memory;
    stochsim_samples samples;
    network_run run;
} measurement;

static bool go_on(void *context, double share) {
    (void)share;
    const stochsim_samples *callers = ((const measurement *)context)->callers;
    return !callers || !callers->progress || callers->progress(callers->progress_context, 0);
}

/* Streams that are stepped take far longer, so fewer samples may have to do. Results depend on this
 * count, so it has costs of its own, and not the engines' estimates, which are tuned. */
static size_t count_affordable(const network_plan *plan) {
    const double most_products = 0x1p40, fewest_samples = 16, products_a_value = 64,
                 cycles_a_pair = 8;
    double n_products = 1;
    for (size_t i = 0; i < plan->network->n_layers; i++) {
        const layer_stage *s = plan->stages[i].hardware;
        double n_stepped = (double)divide_up(plan->lengths[i], STEP_CYCLES) * STEP_CYCLES;
        if (s->kind != STAGE_NONE)
            n_products += (double)count_values(s->shape.out) * (s->n_padded + products_a_value) *
                          (plan->stages[i].pairs.buffer ? cycles_a_pair : n_stepped);
    }
    return (size_t)MIN(MAX(most_products / n_products, fewest_samples),
                       (double)plan->network->n_kept_samples);
}

/* What follows a circuit with no exact model is NaN, and has nothing to be corrected to. */
static void correct_layer(const layer *l, size_t n_samples, double *values, double *means,
                          double *corrections) {
    size_t n_channels = l->out.channels, n_positions = count_positions(l->out);
    for (size_t s = 0; s < n_samples; s++) {
        average_channels(l, values + s * count_values(l->out), means);
        for (size_t c = 0; c < n_channels; c++)
            corrections[c] += (l->kept_means[s * n_channels + c] - means[c]) / (double)n_samples;
    }
    for (size_t c = 0; c < n_channels; c++)
        corrections[c] = isfinite(corrections[c]) ? corrections[c] : 0;
    for (size_t row = 0; row < n_samples * n_channels; row++)
        for (size_t i = 0; i < n_positions; i++)
            *values++ += corrections[row % n_channels];
}

static stochsim_status measure(measurement *m, double *corrections, stochsim_error *error) {
    const stochsim_network *network = m->plan->network;
    size_t n_samples = count_affordable(m->plan), end = network->n_layers;
    m->samples = (stochsim_samples){
        network->kept_samples, n_samples,         .lengths = &m->plan->conditions.length,
        .n_lengths = 1,        .progress = go_on, .progress_context = m};
    m->run =
        (network_run){.plan = m->plan,
                      .samples = &m->samples,
                      .wanted = ARENA_ARRAY(&m->memory, stochsim_layer_result, network->n_layers),
                      .held = make_buffers(network, n_samples, &m->memory),
                      .clipping = ARENA_ARRAY(&m->memory, clipping_tally, network->n_layers)};
    while (end && !has_weights(&network->layers[end - 1]))
        end--;
    for (size_t i = 0; i < end; i++) {
        const layer *l = &network->layers[i];
        arena own = {0};
        m->run.first = m->run.last = i;
        layer_job job = job_of_run(&m->run, &own);
        double *means = ARENA_ARRAY(&own, double, l->out.channels);
        stochsim_status status = own.failed || m->memory.failed
                                     ? NO_MEMORY(error)
                                     : run_layer_job(m->engine, &job, error);
        if (status == STOCHSIM_OK && has_weights(l)) {
            correct_layer(l, n_samples, m->run.held[i], means, corrections);
            corrections += l->out.channels;
        }
        arena_free(&own);
        TRY(status);
    }
    return STOCHSIM_OK;
}

static stochsim_status plan_without_faults(const network_plan *plan, network_plan **sound,
                                           stochsim_error *error) {
    static const char *const OF_FAULTS[] = {"fault-rate", "0",    "fault-sites", "default",
                                            "protect",    "none", "fault-scope", "lane"};
    stochsim_options *options = stochsim_options_copy(plan->conditions.options);
    stochsim_status status = options ? STOCHSIM_OK : NO_MEMORY(error);
    for (size_t i = 0; status == STOCHSIM_OK && i < COUNT_OF(OF_FAULTS); i += 2)
        status = stochsim_options_set(options, OF_FAULTS[i], OF_FAULTS[i + 1], error);
    if (status == STOCHSIM_OK)
        status =
            network_plan_to_run(plan->original, options, plan->conditions.length, sound, error);
    stochsim_options_free(options);
    return status;
}

static stochsim_status measure_anew(stochsim_engine *engine, const network_plan *plan,
                                    const stochsim_samples *samples, double *corrections,
                                    stochsim_error *error) {
    stochsim_engine *own_engine = NULL;
    network_plan *sound = NULL;
    stochsim_status status =
        engine ? STOCHSIM_OK : stochsim_engine_new(plan->conditions.options, &own_engine, error);
    bool is_fit_to_measure = plan->stages && plan->conditions.options->values.fault_rate <= 0;
    if (status == STOCHSIM_OK && !is_fit_to_measure)
        status = plan_without_faults(plan, &sound, error);
    measurement m = {.engine = engine ? engine : own_engine,
                     .plan = is_fit_to_measure ? plan : sound,
                     .callers = samples};
    if (status == STOCHSIM_OK)
        status = measure(&m, corrections, error);
    arena_free(&m.memory);
    network_plan_free(sound);
    stochsim_engine_free(own_engine);
    return status;
}

/* Faults and engines are no part of it. */
static uint64_t key_of_corrections(const network_plan *plan) {
    const stochsim_options *options = plan->conditions.options;
    const uint64_t numbers[] = {plan->conditions.length, options->values.seed,
                                options->values.trial, options_data_digest(options)};
    const char *source =
        stochsim_options_is_set(options, "source") ? stochsim_options_get(options, "source") : "";
    return digest_text(digest_bytes(0, numbers, sizeof numbers), source);
}

static stochsim_status adopt(network_plan *plan, const double *found, stochsim_error *error) {
    double **by_layer = ARENA_ARRAY(&plan->memory, double *, plan->network->n_layers);
    for (size_t i = 0; by_layer && i < plan->network->n_layers; i++) {
        const layer *l = &plan->network->layers[i];
        by_layer[i] = has_weights(l) ? ARENA_ARRAY(&plan->memory, double, l->out.channels) : NULL;
        for (size_t c = 0; by_layer[i] && c < l->out.channels; c++)
            by_layer[i][c] = *found++;
    }
    TRY(take_arena_status(&plan->memory, error));
    plan->corrections = by_layer;
    return STOCHSIM_OK;
}

/* Products of `random` streams have no bias, and measuring one would only add noise. */
stochsim_status correct_plan(stochsim_engine *engine, network_plan *plan,
                             const stochsim_samples *samples, stochsim_error *error) {
    const stochsim_network *network = plan->network;
    if (plan->corrections || !network->n_kept_samples || plan->conditions.sources.is_random)
        return STOCHSIM_OK;
    uint64_t key = key_of_corrections(plan);
    _Atomic(kept_corrections *) *place = &network->kept->corrections[key % MOST_KEPT_CORRECTIONS];
    kept_corrections *kept = atomic_exchange(place, NULL);
    stochsim_status status = STOCHSIM_OK;
    if (!kept || kept->key != key) {
        size_t n_outputs = 0;
        for (const layer *l = network->layers; l < network->layers + network->n_layers; l++)
            n_outputs += has_weights(l) ? l->out.channels : 0;
        free(kept);
        kept = calloc(1, sizeof *kept + n_outputs * sizeof *kept->values);
        status = kept ? measure_anew(engine, plan, samples, kept->values, error) : NO_MEMORY(error);
    }
    if (status != STOCHSIM_OK) {
        free(kept);
        return status;
    }
    kept->key = key;
    status = adopt(plan, kept->values, error);
    free(atomic_exchange(place, kept));
    return status;
}

static void copy_if_wanted(double *to, const double *from, size_t n_values) {
    if (to && from)
        memcpy(to, from, n_values * sizeof *to);
}

static stochsim_status report_scales(const network_plan *plan, stochsim_layer_scales *scales,
                                     stochsim_error *error) {
    if (scales->layer >= plan->network->n_layers)
        return INVALID(error, "the network has only %zu layers", plan->network->n_layers);
    const layer *l = &plan->network->layers[scales->layer];
    scales->clipped_weights = l->summary.clipped_weights;
    scales->length = plan->lengths[scales->layer];
    if (l->summary.has_channel_scales) {
        copy_if_wanted(scales->input_scales, l->input_scales, l->in.channels);
        copy_if_wanted(scales->input_offsets, l->input_offsets, l->in.channels);
        copy_if_wanted(scales->weight_scales, l->weight_scales, l->out.channels);
    }
    const double *corrections = corrections_of(plan, scales->layer);
    for (size_t c = 0; scales->corrections && c < l->summary.shape.channels; c++)
        scales->corrections[c] = corrections ? corrections[c] : 0;
    return STOCHSIM_OK;
}

stochsim_status stochsim_network_scales(stochsim_engine *engine, const stochsim_network *network,
                                        const stochsim_options *options,
                                        stochsim_layer_scales *scales, size_t n_scales,
                                        stochsim_error *error) {
    network_plan *plan = NULL;
    stochsim_status status = network_plan_to_look_at(network, options, &plan, error);
    for (size_t i = 0; status == STOCHSIM_OK && i < n_scales; i++) {
        if (scales[i].corrections)
            status = correct_plan(engine, plan, NULL, error);
        if (status == STOCHSIM_OK)
            status = report_scales(plan, &scales[i], error);
    }
    network_plan_free(plan);
    return status;
}
