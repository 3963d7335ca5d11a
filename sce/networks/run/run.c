#include "sce/networks/run/run.h"

#include "sce/networks/run/batches.h"
#include "sce/networks/run/corrections.h"
#include "sce/networks/run/review.h"
#include "sim/engines/layers/run.h"

stochsim_status check_samples(const stochsim_samples *samples, stochsim_error *error) {
    if (!samples->n_lengths)
        return INVALID(error, "a run needs a length");
    for (size_t i = 0; i < samples->n_lengths; i++)
        if (samples->lengths[i] <= (i ? samples->lengths[i - 1] : 0) ||
            samples->lengths[i] > STOCHSIM_MAX_LENGTH)
            return INVALID(error, "the lengths must ascend, from 1 to 2^30");
    if (samples->n_samples > (UINT64_C(1) << 32) - samples->first_sample)
        return INVALID(error, "a job has at most 2^32 samples");
    return STOCHSIM_OK;
}

stochsim_status prepare_run(const stochsim_network *network, const stochsim_options *options,
                            const stochsim_samples *samples, bool *are_lengths_apart,
                            stochsim_error *error) {
    network_plan *plan = NULL;
    TRY(check_samples(samples, error));
    TRY(network_plan_take(network, options, samples->lengths[samples->n_lengths - 1], &plan,
                          error));
    *are_lengths_apart = runs_each_length(plan);
    stochsim_status status = samples->warn ? review_run(plan, samples, error) : STOCHSIM_OK;
    network_plan_keep(plan);
    return status;
}

/* One call. A binary design has a plan and a job for each of its lengths. */
typedef struct {
    stochsim_engine *engine;
    const stochsim_network *network;
    const stochsim_options *options;
    const stochsim_samples *all;
    arena memory;
    stochsim_layer_result *wanted; /* By layer. */
    network_run run;
    size_t n_jobs, n_jobs_done;
} network_call;

static stochsim_status add_wanted(network_call *call, stochsim_layer_result result, bool *is_asked,
                                  stochsim_error *error) {
    const stochsim_network *network = call->network;
    if (result.layer >= network->n_layers)
        return INVALID(error, "the network has only %zu layers", network->n_layers);
    const layer *l = &network->layers[result.layer];
    size_t carrier = l->summary.carrier;
    if (!l->summary.has_values)
        return LAYER_INVALID(error, l, "%s",
                             "it is one piece of hardware with the next, which has the results");
    if (result.streams && !l->summary.has_streams)
        return LAYER_INVALID(error, l, "in %s its result is a binary number, and no stream",
                             network->design.name);
    if (result.counts && !l->summary.has_counts)
        return LAYER_INVALID(error, l, "%s", "it works on binary values, and counts nothing");
    if (is_asked[carrier])
        return LAYER_INVALID(error, l, "%s",
                             "its results are asked for twice, or are another layer's too");
    is_asked[carrier] = true;
    call->wanted[carrier] = result;
    call->run.last = MAX(call->run.last, carrier);
    return STOCHSIM_OK;
}

static void warn_of_clipping(const network_call *call) {
    const stochsim_network *network = call->network;
    const stochsim_samples *samples = call->all;
    for (size_t i = 0; samples->warn && i <= call->run.last; i++) {
        const layer *l = &network->layers[i];
        const clipping_tally *tally = &call->run.clipping[i];
        /* A layer that was trained with its scales has learnt to live with what they clip. */
        double allowed_share = l->input_scales ? 1 : network->is_calibrated ? 0.03 : 0;
        if ((double)tally->n_clipped <= allowed_share * (double)tally->n_seen)
            continue;
        stochsim_error scale;
        describe_error(&scale, "its scale, %.4g,", input_scale_of(network, i));
        TELL(samples->warn, samples->warn_context,
             "layer '%s': %s inputs are past %s and are clipped; %s", l->given.name,
             network->is_calibrated ? "over 3% of its" : "some",
             l->summary.has_channel_scales ? "their channels' scales," : scale.message,
             network->is_calibrated
                 ? "the samples that calibrated it are unlike these, or the streams are short"
                 : "give samples to calibrate with");
    }
}

static bool tell_share(void *context, double share) {
    const network_call *call = context;
    return call->all->progress(call->all->progress_context,
                               ((double)call->n_jobs_done + share) / (double)call->n_jobs);
}

static stochsim_status run_job(network_call *call, const stochsim_samples *samples,
                               stochsim_error *error) {
    network_plan *plan = NULL;
    TRY(network_plan_take(call->network, call->options, samples->lengths[samples->n_lengths - 1],
                          &plan, error));
    stochsim_status status = correct_plan(call->engine, plan, samples, error);
    call->run.plan = plan;
    call->run.samples = samples;
    layer_job job = job_of_run(&call->run, &call->memory);
    if (status == STOCHSIM_OK)
        status = call->memory.failed ? NO_MEMORY(error) : run_layer_job(call->engine, &job, error);
    network_plan_keep(plan);
    return status;
}

static void go_to_next_length(network_call *call) {
    for (size_t i = 0; i <= call->run.last; i++) {
        stochsim_layer_result *result = &call->wanted[i];
        size_t n_values = call->all->n_samples * count_values(call->network->layers[i].out);
        result->counts = result->counts ? result->counts + n_values : NULL;
        result->values = result->values ? result->values + n_values : NULL;
    }
}

static stochsim_status run_jobs(network_call *call, const stochsim_layer_result *results,
                                size_t n_results, stochsim_error *error) {
    size_t n_layers = call->network->n_layers;
    bool *is_asked = ARENA_ARRAY(&call->memory, bool, n_layers);
    call->run.wanted = call->wanted = ARENA_ARRAY(&call->memory, stochsim_layer_result, n_layers);
    call->run.clipping = ARENA_ARRAY(&call->memory, clipping_tally, n_layers);
    if (!call->wanted || !is_asked || !call->run.clipping)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_results; i++)
        TRY(add_wanted(call, results[i], is_asked, error));
    if (!call->all->n_samples || !n_results)
        return STOCHSIM_OK;
    stochsim_samples some = *call->all;
    some.progress = some.progress ? tell_share : NULL;
    some.progress_context = call;
    call->n_jobs = call->network->design.is_binary ? some.n_lengths : 1;
    some.n_lengths /= call->n_jobs;
    for (; call->n_jobs_done < call->n_jobs; call->n_jobs_done++, some.lengths++) {
        if (call->n_jobs_done)
            go_to_next_length(call);
        TRY(run_job(call, &some, error));
    }
    warn_of_clipping(call);
    return STOCHSIM_OK;
}

stochsim_status run_samples(stochsim_engine *engine, const stochsim_network *network,
                            const stochsim_options *options, const stochsim_samples *samples,
                            const uint32_t *numbers, const stochsim_layer_result *results,
                            size_t n_results, stochsim_error *error) {
    network_call call = {.engine = engine,
                         .network = network,
                         .options = options,
                         .all = samples,
                         .run.numbers = numbers};
    stochsim_status status = run_jobs(&call, results, n_results, error);
    arena_free(&call.memory);
    return status;
}

stochsim_status stochsim_network_run(stochsim_engine *engine, const stochsim_network *network,
                                     const stochsim_options *options,
                                     const stochsim_samples *samples,
                                     const stochsim_layer_result *results, size_t n_results,
                                     stochsim_error *error) {
    TRY(prepare_run(network, options, samples, &(bool){false}, error));
    return run_samples(engine, network, options, samples, NULL, results, n_results, error);
}
