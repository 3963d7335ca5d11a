#include "sce/networks/run.h"

#include "sce/networks/job.h"
#include "sce/networks/review.h"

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

/* What one worker needs for batches of a size. The second is the host's own. */
typedef struct {
    uint64_t workspace, values;
} word_count;

static word_count count_words(const network_job *job, layout *places, size_t batch_size) {
    const stochsim_network *network = job->plan->network;
    const stochsim_samples *samples = job->samples;
    batch b = {job->plan,
               0,
               job->last,
               .lengths = samples->lengths,
               .n_lengths = samples->n_lengths,
               .sinks = job->sinks};
    word_count needed = {0};
    places->n_samples = (uint32_t)batch_size;
    if (!is_binary(&network->design)) {
        lay_out(&b, places);
        return (word_count){places->n_words, 0};
    }
    b.lengths += b.n_lengths - 1;
    b.n_lengths = 1;
    for (b.first = b.last = 0; b.last <= job->last; b.first = ++b.last) {
        needed.values += 2 * batch_size * count_values(network->layers[b.first].out);
        if (network->layers[b.first].stage == STAGE_SUM) {
            lay_out(&b, places);
            needed.workspace = MAX(needed.workspace, places->n_words);
        }
    }
    return needed;
}

/* Small batches let one worker's transfers hide behind another's kernels. Tables take most of the
 * room where there are any. */
static uint64_t device_words(const network_job *job) {
    const run_plan *plan = job->plan;
    return plan->network->design.kind == DESIGN_UGEMM || plan->sources.is_random ? 24 << 20
                                                                                 : 3 << 20;
}

/* A batch should fill the vectors and pay for making the weights' streams, and yet stay in the
 * cache. On a device it should fill the device. */
static size_t best_batch_size(const network_job *job, layout *places) {
    enum { CACHED_WORDS = 1 << 20, ROOMY_WORDS = 1 << 24, MOST_SAMPLES = 1 << 14 };
    word_count some = count_words(job, places, COLUMN_MULTIPLE),
               more = count_words(job, places, 2 * (size_t)COLUMN_MULTIPLE);
    uint64_t each = (more.workspace - some.workspace) / COLUMN_MULTIPLE + 1,
             each_of_values = some.values / COLUMN_MULTIPLE + 1;
    uint64_t fixed = some.workspace - MIN(some.workspace, each * COLUMN_MULTIPLE);
    uint64_t size = job->placement.is_on_device
                        ? device_words(job) / each
                        : MAX(MAX(CACHED_WORDS, fixed) / each, MIN(16, ROOMY_WORDS / each));
    size = MIN(MIN(size, MOST_SAMPLES), ROOMY_WORDS / each_of_values);
    return size >= 16 ? size / 16 * 16 : MAX(size, 1);
}

/* Returns the workers. With few samples, one shares each launch among the threads. */
static unsigned choose_batches(network_job *job, layout *places) {
    const uint64_t most_host_words = 1 << 28, most_device_words = 1 << 29;
    size_t n_samples = job->samples->n_samples,
           size = job->placement.is_reference ? 1 : best_batch_size(job, places);
    uint64_t n_workers = job->plan->network->has_circuits ? 1 : job->placement.most_workspaces;
    word_count needed = count_words(job, places, size);
    uint64_t n_fitting =
        job->placement.is_on_device
            ? MIN(most_device_words / (needed.workspace + 1), most_host_words / (needed.values + 1))
            : most_host_words / (needed.workspace + needed.values + 1);
    if (job->placement.is_on_device)
        n_workers = MAX(MIN(MIN(n_workers, n_fitting), divide_up(n_samples, MAX(size / 2, 1))), 1);
    else if (n_fitting < n_workers || n_samples < n_workers * MAX(size / 4, MIN(size, 16)))
        n_workers = 1;
    size_t n_batches = divide_up(divide_up(n_samples, size), n_workers) * n_workers;
    job->batch_size = divide_up(n_samples, n_batches);
    if (job->batch_size >= 12 && size >= 16)
        job->batch_size = divide_up(job->batch_size, 16) * 16;
    job->n_words = count_words(job, places, job->batch_size).workspace;
    return (unsigned)n_workers;
}

static void work(void *job, bool is_caller) {
    work_on_job(job, false, is_caller);
}

static void watch(void *job) {
    tell_progress(job);
}

static stochsim_status run_job(network_job *job, arena *memory, stochsim_error *error) {
    const stochsim_network *network = job->plan->network;
    TRY(engine_place_layers(job->plan->engine, job->all_work, &job->placement, error));
    layout places = {0, job->placement.is_on_device,
                     .layers = ARENA_ARRAY(memory, placed_layer, network->n_layers)};
    job->n_clipped = arena_alloc(memory, network->n_layers, sizeof *job->n_clipped);
    TRY(arena_status(memory, error));
    unsigned n_workers = choose_batches(job, &places);
    if (job->n_words > MOST_WORKSPACE_WORDS && !job->placement.is_reference)
        return INVALID(error,
                       "one sample of this run needs %.3g GB, and the limit is 8.6; ask for fewer "
                       "lengths, bits or sources",
                       4e-9 * (double)job->n_words);
    if (n_workers > 1)
        team_run(job->placement.team, n_workers, (team_work){work, watch, job});
    else
        work_on_job(job, true, true);
    if (job->has_failed)
        return FAIL(error, job->status, "%s", job->failure.message);
    return job->is_stopped ? CANCELLED(error) : STOCHSIM_OK;
}

static bool runs_each_length(const run_plan *plan) {
    return is_binary(&plan->network->design) || plan->sources.depends_on_length;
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
        stochsim_error text;
        describe_error(
            &text, "layer '%s': %s inputs are past its scale, %.4g, and are clipped; %s",
            l->given.name, network->is_calibrated ? "over 3% of its" : "some",
            input_scale_of(network, i),
            network->is_calibrated
                ? "the samples that calibrated it are unlike these, or the streams are short"
                : "give samples to calibrate with");
        samples->warn(samples->warn_context, text.message);
    }
}

static stochsim_status run_in(arena *memory, network_job *job, const stochsim_layer_result *results,
                              size_t n_results, stochsim_error *error) {
    const run_plan *plan = job->plan;
    const stochsim_samples *samples = job->samples;
    result_sink *sinks = ARENA_ARRAY(memory, result_sink, plan->network->n_layers);
    sequence *starts = ARENA_ARRAY(memory, sequence, plan->sources.all.count);
    if (!sinks || !starts)
        return NO_MEMORY(error);
    job->sinks = sinks;
    job->starts = starts;
    for (size_t i = 0; i < n_results; i++)
        TRY(add_sink(job, results[i], sinks, error));
    if (!samples->n_samples || !n_results)
        return STOCHSIM_OK;
    start_sources(plan->network, &plan->sources, &plan->options->values, 1, starts);
    for (size_t k = runs_each_length(plan) ? 0 : samples->n_lengths - 1; k < samples->n_lengths;
         k++)
        for (size_t i = 0; i <= job->last; i++)
            job->all_work += work_of(&plan->network->layers[i]) * (double)samples->n_samples *
                             STEP_CYCLES * (double)divide_up(samples->lengths[k], STEP_CYCLES);
    stochsim_status status = run_job(job, memory, error);
    bool has_device_failed =
        job->placement.is_on_device && job->has_failed && status != STOCHSIM_INVALID;
    if (has_device_failed && engine_leaves_device(plan->engine, &job->failure)) {
        job->next_sample = job->work_done = job->next_worker = 0;
        job->is_stopped = job->has_failed = false;
        status = run_job(job, memory, error);
    }
    TRY(status);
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
