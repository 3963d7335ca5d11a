#include "sce/networks/run/batches.h"

#include "sce/networks/model/exact.h"
#include "sim/engines/layers/circuit_stage.h"
#include "sim/engines/reference/layers.h"

#include <float.h>
#include <string.h>

enum { WORK_UNIT = 1000 };

typedef struct {
    network_job *job;
    bool is_caller;
    arena memory;
    packed_runner runner;
    sequence *starts; /* Where they depend on the length. */
    uint32_t *numbers;
    result_sink *sinks;
    double **values; /* A binary design's, by layer. */
} worker;

double highest_input(const stochsim_network *network) {
    return network->is_calibrated || is_binary(&network->design) ? DBL_MAX : 1;
}

double lowest_input(const stochsim_network *network) {
    return network->design.is_unipolar ? 0 : -highest_input(network);
}

void tell_progress(network_job *job) {
    const stochsim_samples *samples = job->samples;
    double share = job->all_work > 0 ? (double)job->work_done * WORK_UNIT / job->all_work : 0;
    if (samples->progress && !job->is_stopped &&
        !samples->progress(samples->progress_context, MIN(share, 1)))
        job->is_stopped = true;
}

static bool goes_on(void *context, double n_products) {
    const worker *w = context;
    w->job->work_done += (uint64_t)(n_products / WORK_UNIT);
    if (w->is_caller)
        tell_progress(w->job);
    return !w->job->is_stopped;
}

/* NaN is outside too. */
ALSO_FOR_AVX2 static uint64_t count_outside(const double *values, size_t n_values, double low,
                                            double high) {
    uint64_t n_inside = 0;
    for (size_t i = 0; i < n_values; i++)
        n_inside += (values[i] >= low) & (values[i] <= high);
    return n_values - n_inside;
}

static stochsim_status run_segment(worker *w, const batch *b, stochsim_error *error) {
    const stochsim_network *network = b->plan->network;
    const layer *l = &network->layers[b->first];
    size_t n_values = b->n_samples * count_values(l->in);
    /* Past a calibrated scale, a little is only the streams' noise. */
    double scale = input_scale_of(network, b->first) * (network->is_calibrated ? 1.1 : 1 + 1e-9);
    if (network->design.kind == DESIGN_SPLIT_OR && count_outside(b->inputs, n_values, 0, DBL_MAX))
        return LAYER_INVALID(
            error, l, "%s", "SplitOr's inputs are unipolar, but some of this layer's are negative");
    if (highest_input(network) > 1)
        w->job->n_clipped[b->first] += count_outside(
            b->inputs, n_values, network->input_offset - scale, network->input_offset + scale);
    return w->runner.space ? run_packed(&w->runner, b, error) : run_scalar(b, error);
}

static stochsim_status run_binary_layer(worker *w, batch b, size_t index, stochsim_error *error) {
    const layer *l = &b.plan->network->layers[index];
    size_t n_values = count_values(l->out);
    const double *other = l->inputs[1] == NOWHERE ? b.inputs : w->values[l->inputs[1]];
    double *values = w->values[index], *wanted = w->sinks[index].values;
    b.first = b.last = index;
    b.inputs = l->inputs[0] == NOWHERE ? b.inputs : w->values[l->inputs[0]];
    w->sinks[index].values = values;
    if (l->stage == STAGE_SUM)
        TRY(run_segment(w, &b, error));
    if (l->stage == STAGE_CIRCUIT)
        TRY(count_activation(&b, index, values, error));
    for (size_t s = 0; l->stage == STAGE_BINARY && s < b.n_samples; s++)
        TRY(apply_layer(l, b.inputs + s * count_values(l->in),
                        l->given.kind == STOCHSIM_ADD ? other + s * n_values : NULL,
                        values + s * n_values, NULL, error));
    if (wanted)
        memcpy(wanted, values, b.n_samples * n_values * sizeof *values);
    return STOCHSIM_OK;
}

static void aim_sinks(worker *w, const batch *b, size_t first_sample, size_t first_length) {
    for (size_t i = 0; i <= w->job->last; i++) {
        result_sink *sink = &w->sinks[i];
        size_t n_before = first_sample * count_values(b->plan->network->layers[i].out);
        *sink = w->job->sinks[i];
        if (sink->counts)
            sink->counts += first_length * sink->length_stride + n_before;
        if (sink->values)
            sink->values += first_length * sink->length_stride + n_before;
        bool has_last_length = first_length + b->n_lengths == w->job->samples->n_lengths;
        sink->streams =
            sink->streams && has_last_length ? sink->streams + n_before * count_steps(b) : NULL;
    }
}

static stochsim_status run_batch(worker *w, size_t first, size_t n_samples, stochsim_error *error) {
    const network_job *job = w->job;
    const run_plan *plan = job->plan;
    const stochsim_network *network = plan->network;
    const stochsim_samples *all = job->samples;
    size_t n_inputs = count_values(network->input);
    size_t n_together = runs_each_length(plan) ? 1 : all->n_lengths;
    for (size_t s = 0; s < n_samples; s++)
        w->numbers[s] =
            job->numbers ? job->numbers[first + s] : (uint32_t)(all->first_sample + first + s);
    batch b = {plan,       0,          job->last, w->starts ? w->starts : plan->starts, NULL,
               n_together, w->numbers, n_samples, all->inputs + first * n_inputs,       w->sinks,
               goes_on,    w};
    if (count_outside(b.inputs, n_samples * n_inputs, lowest_input(network),
                      highest_input(network)))
        return check_inputs(network, all->n_samples, all->inputs, lowest_input(network),
                            highest_input(network), error);
    for (size_t k = 0; k < all->n_lengths; k += n_together) {
        b.lengths = all->lengths + k;
        aim_sinks(w, &b, first, k);
        if (w->starts)
            start_sources(network, &plan->sources, &plan->options->values, *b.lengths, w->starts);
        if (!is_binary(&network->design))
            TRY(run_segment(w, &b, error));
        for (size_t i = 0; is_binary(&network->design) && i <= job->last; i++)
            TRY(run_binary_layer(w, b, i, error));
    }
    return STOCHSIM_OK;
}

static stochsim_status equip(worker *w, bool is_alone, stochsim_error *error) {
    network_job *job = w->job;
    const run_plan *plan = job->plan;
    const stochsim_network *network = plan->network;
    w->numbers = ARENA_ARRAY(&w->memory, uint32_t, job->batch_size);
    w->sinks = ARENA_ARRAY(&w->memory, result_sink, network->n_layers);
    w->values = ARENA_ARRAY(&w->memory, double *, network->n_layers);
    for (size_t i = 0; w->values && is_binary(&network->design) && i <= job->last; i++)
        w->values[i] =
            ARENA_ARRAY(&w->memory, double, job->batch_size *count_values(network->layers[i].out));
    if (plan->sources.depends_on_length)
        w->starts = ARENA_ARRAY(&w->memory, sequence, plan->sources.all.count);
    w->runner.writer = page_writer_new(&plan->sources, &w->memory);
    w->runner.places = (layout){(uint32_t)job->batch_size, job->placement.is_on_device,
                                .layers = ARENA_ARRAY(&w->memory, placed_layer, network->n_layers)};
    TRY(arena_status(&w->memory, error));
    if (!w->numbers)
        return NO_MEMORY(error);
    if (job->placement.is_reference)
        return STOCHSIM_OK;
    workspace *space = w->runner.space =
        engine_workspace(plan->engine, job->placement, job->next_worker++, is_alone);
    if (!space)
        return NO_MEMORY(error);
    space->calls->reserve(space, job->n_words, plan->faults.rate);
    return space->status == STOCHSIM_OK ? STOCHSIM_OK
                                        : FAIL(error, space->status, "%s", space->failure.message);
}

/* A circuit's lanes are consecutive, so with one, a batch ends where the samples' numbers jump. */
static size_t count_together(const network_job *job, size_t first, size_t end) {
    if (!job->numbers || !job->plan->network->has_circuits)
        return end - first;
    size_t n = 1;
    while (first + n < end && job->numbers[first + n] == job->numbers[first] + n)
        n++;
    return n;
}

static stochsim_status take_batches(worker *w, bool is_alone, stochsim_error *error) {
    network_job *job = w->job;
    size_t n_samples = job->samples->n_samples;
    for (size_t first; !job->is_stopped && (first = atomic_fetch_add(
                                                &job->next_sample, job->batch_size)) < n_samples;) {
        if (!w->numbers)
            TRY(equip(w, is_alone, error));
        for (size_t end = MIN(first + job->batch_size, n_samples), n; first < end; first += n) {
            n = count_together(job, first, end);
            TRY(run_batch(w, first, n, error));
        }
    }
    return STOCHSIM_OK;
}

void work_on_job(network_job *job, bool is_alone, bool is_caller) {
    worker w = {job, .is_caller = is_caller};
    stochsim_error error;
    stochsim_status status = take_batches(&w, is_alone, &error);
    if (status != STOCHSIM_OK && status != STOCHSIM_CANCELLED &&
        !atomic_exchange(&job->has_failed, true)) {
        job->status = status;
        job->failure = error;
        job->is_stopped = true;
    }
    if (w.runner.space)
        w.runner.space->calls->release(w.runner.space);
    arena_free(&w.memory);
}
