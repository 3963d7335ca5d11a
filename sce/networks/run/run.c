#include "sce/networks/run/run.h"

#include "sce/networks/run/batches.h"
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
                            const stochsim_samples *samples, network_plan **plan,
                            stochsim_error *error) {
    *plan = NULL;
    TRY(check_samples(samples, error));
    TRY(network_plan_take(network, options, samples->lengths[samples->n_lengths - 1], plan, error));
    return samples->warn ? review_run(*plan, samples, error) : STOCHSIM_OK;
}

static stochsim_status add_wanted(network_run *run, stochsim_layer_result result,
                                  stochsim_layer_result *wanted, bool *is_asked,
                                  stochsim_error *error) {
    const stochsim_network *network = run->plan->network;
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
    wanted[carrier] = result;
    run->last = MAX(run->last, carrier);
    return STOCHSIM_OK;
}

static void warn_of_clipping(const network_run *run) {
    const stochsim_network *network = run->plan->network;
    const stochsim_samples *samples = run->samples;
    double allowed_share = network->is_calibrated ? 0.03 : 0;
    for (size_t i = 0; samples->warn && i <= run->last; i++) {
        const clipping_tally *tally = &run->clipping[i];
        if ((double)tally->n_clipped <= allowed_share * (double)tally->n_seen)
            continue;
        TELL(samples->warn, samples->warn_context,
             "layer '%s': %s inputs are past its scale, %.4g, and are clipped; %s",
             network->layers[i].given.name, network->is_calibrated ? "over 3% of its" : "some",
             input_scale_of(network, i),
             network->is_calibrated
                 ? "the samples that calibrated it are unlike these, or the streams are short"
                 : "give samples to calibrate with");
    }
}

static stochsim_status run_in(arena *memory, stochsim_engine *engine, network_run *run,
                              const stochsim_layer_result *results, size_t n_results,
                              stochsim_error *error) {
    size_t n_layers = run->plan->network->n_layers;
    stochsim_layer_result *wanted = ARENA_ARRAY(memory, stochsim_layer_result, n_layers);
    bool *is_asked = ARENA_ARRAY(memory, bool, n_layers);
    run->wanted = wanted;
    run->clipping = ARENA_ARRAY(memory, clipping_tally, n_layers);
    if (!wanted || !is_asked || !run->clipping)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_results; i++)
        TRY(add_wanted(run, results[i], wanted, is_asked, error));
    if (!run->samples->n_samples || !n_results)
        return STOCHSIM_OK;
    layer_job job = job_of_run(run, memory);
    TRY(arena_status(memory, error));
    TRY(run_layer_job(engine, &job, error));
    warn_of_clipping(run);
    return STOCHSIM_OK;
}

stochsim_status run_samples(stochsim_engine *engine, const network_plan *plan,
                            const stochsim_samples *samples, const uint32_t *numbers,
                            const stochsim_layer_result *results, size_t n_results,
                            stochsim_error *error) {
    arena memory = {0};
    network_run run = {.plan = plan, .samples = samples, .numbers = numbers};
    stochsim_status status = run_in(&memory, engine, &run, results, n_results, error);
    arena_free(&memory);
    return status;
}

stochsim_status stochsim_network_run(stochsim_engine *engine, const stochsim_network *network,
                                     const stochsim_options *options,
                                     const stochsim_samples *samples,
                                     const stochsim_layer_result *results, size_t n_results,
                                     stochsim_error *error) {
    network_plan *plan = NULL;
    stochsim_status status = prepare_run(network, options, samples, &plan, error);
    if (status == STOCHSIM_OK)
        status = run_samples(engine, plan, samples, NULL, results, n_results, error);
    network_plan_keep(plan);
    return status;
}
