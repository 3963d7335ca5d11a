#include "sce/networks/run/run.h"

#include "sce/networks/model/ranges.h"
#include "sce/networks/run/review.h"
#include "sim/engines/layers/check.h"
#include "sim/engines/layers/job.h"

static stochsim_status check_lengths(const stochsim_network *network,
                                     const stochsim_samples *samples, stochsim_error *error) {
    if (!samples->n_lengths)
        return INVALID(error, "a run needs a length");
    for (size_t i = 0; i < samples->n_lengths; i++)
        if (samples->lengths[i] <= (i ? samples->lengths[i - 1] : 0) ||
            samples->lengths[i] > STOCHSIM_MAX_LENGTH)
            return INVALID(error, "the lengths must ascend, from 1 to 2^30");
    if (samples->n_samples > (UINT64_C(1) << 32) - samples->first_sample)
        return INVALID(error, "a job has at most 2^32 samples");
    for (const layer *l = network->layers; l < network->layers + network->n_layers; l++)
        if (l->accumulates && samples->lengths[samples->n_lengths - 1] > INT32_MAX / l->n_counted)
            return LAYER_INVALID(error, l,
                                 "its accumulators have 32 bits, which limits the length to %u",
                                 INT32_MAX / l->n_counted);
    return STOCHSIM_OK;
}

stochsim_status plan_run(run_plan *plan, const stochsim_samples *samples, arena *memory,
                         stochsim_error *error) {
    TRY(check_lengths(plan->network, samples, error));
    TRY(plan_sources(plan->network, plan->options, memory, &plan->sources, error));
    sequence *starts = ARENA_ARRAY(memory, sequence, plan->sources.all.count);
    if (!starts)
        return NO_MEMORY(error);
    start_sources(plan->network, &plan->sources, &plan->options->values,
                  samples->lengths[samples->n_lengths - 1], starts);
    plan->starts = starts;
    TRY(plan_faults(plan->network, &plan->options->values, memory, &plan->faults, error));
    return samples->warn ? review_run(plan, samples, error) : STOCHSIM_OK;
}

static stochsim_status add_sink(network_job *job, stochsim_layer_result result, result_sink *sinks,
                                stochsim_error *error) {
    const stochsim_network *network = job->plan->network;
    if (result.layer >= network->n_layers)
        return INVALID(error, "the network has only %zu layers", network->n_layers);
    const layer *l = &network->layers[result.layer];
    result_sink *sink = &sinks[l->summary.carrier];
    if (!l->summary.has_values)
        return LAYER_INVALID(error, l, "%s",
                             "it is one piece of hardware with the next, which has the results");
    if (result.streams && !l->summary.has_streams)
        return LAYER_INVALID(error, l, "in %s its result is a binary number, and no stream",
                             network->design.name);
    if (result.counts && !l->summary.has_counts)
        return LAYER_INVALID(error, l, "%s", "it works on binary values, and counts nothing");
    if (sink->length_stride)
        return LAYER_INVALID(error, l, "%s",
                             "its results are asked for twice, or are another layer's too");
    *sink = (result_sink){result.counts, result.values, result.streams,
                          job->samples->n_samples * count_values(l->out)};
    job->last = MAX(job->last, l->summary.carrier);
    return STOCHSIM_OK;
}

static void warn_of_clipping(const network_job *job) {
    const double calibrated_share = 0.03;
    const stochsim_network *network = job->plan->network;
    const stochsim_samples *samples = job->samples;
    double n_runs =
        (double)samples->n_samples * (runs_each_length(job->plan) ? (double)samples->n_lengths : 1);
    for (size_t i = 0; samples->warn && i <= job->last; i++) {
        const layer *l = &network->layers[i];
        if ((double)job->n_clipped[i] <=
            (network->is_calibrated ? calibrated_share * n_runs * (double)count_values(l->in) : 0))
            continue;
        TELL(samples->warn, samples->warn_context,
             "layer '%s': %s inputs are past its scale, %.4g, and are clipped; %s", l->given.name,
             network->is_calibrated ? "over 3% of its" : "some", input_scale_of(network, i),
             network->is_calibrated
                 ? "the samples that calibrated it are unlike these, or the streams are short"
                 : "give samples to calibrate with");
    }
}

/* The CPU gives the same bits, so under `auto` it does what a device could not. */
static stochsim_status run_in_place(network_job *job, arena *memory, stochsim_error *error) {
    stochsim_engine *engine = job->plan->engine;
    const network_job fresh = *job;
    TRY(engine_place_layers(engine, job->all_work, &job->placement, error));
    if (!job->placement.is_on_device)
        return run_job(job, memory, error);
    stochsim_error cause;
    stochsim_status status = try_device(job, memory, &cause);
    if (status == STOCHSIM_OK)
        status = run_job(job, memory, &cause);
    if (status == STOCHSIM_OK)
        return status;
    if (status == STOCHSIM_INVALID || status == STOCHSIM_CANCELLED ||
        !engine_leaves_device(engine, &cause))
        return FAIL(error, status, "%s", cause.message);
    if (job->samples->warn)
        job->samples->warn(job->samples->warn_context, stochsim_engine_describe(engine)->note);
    *job = fresh;
    TRY(engine_place_layers(engine, job->all_work, &job->placement, error));
    return run_job(job, memory, error);
}

static stochsim_status run_in(arena *memory, network_job *job, const stochsim_layer_result *results,
                              size_t n_results, stochsim_error *error) {
    const run_plan *plan = job->plan;
    const stochsim_samples *samples = job->samples;
    result_sink *sinks = ARENA_ARRAY(memory, result_sink, plan->network->n_layers);
    if (!sinks)
        return NO_MEMORY(error);
    job->sinks = sinks;
    for (size_t i = 0; i < n_results; i++)
        TRY(add_sink(job, results[i], sinks, error));
    if (!samples->n_samples || !n_results)
        return STOCHSIM_OK;
    for (size_t k = runs_each_length(plan) ? 0 : samples->n_lengths - 1; k < samples->n_lengths;
         k++)
        for (size_t i = 0; i <= job->last; i++)
            job->all_work += work_of(&plan->network->layers[i]) * (double)samples->n_samples *
                             STEP_CYCLES * (double)divide_up(samples->lengths[k], STEP_CYCLES);
    TRY(run_in_place(job, memory, error));
    warn_of_clipping(job);
    return STOCHSIM_OK;
}

stochsim_status run_samples(const run_plan *plan, const stochsim_samples *samples,
                            const uint32_t *numbers, const stochsim_layer_result *results,
                            size_t n_results, stochsim_error *error) {
    arena memory = {0};
    network_job job = {plan, samples, .numbers = numbers};
    stochsim_status status = run_in(&memory, &job, results, n_results, error);
    arena_free(&memory);
    return status;
}

stochsim_status stochsim_network_run(stochsim_engine *engine, const stochsim_network *network,
                                     const stochsim_options *options,
                                     const stochsim_samples *samples,
                                     const stochsim_layer_result *results, size_t n_results,
                                     stochsim_error *error) {
    arena memory = {0};
    run_plan plan = {engine, network, .options = options};
    stochsim_status status = plan_run(&plan, samples, &memory, error);
    if (status == STOCHSIM_OK)
        status = run_samples(&plan, samples, NULL, results, n_results, error);
    arena_free(&memory);
    return status;
}
