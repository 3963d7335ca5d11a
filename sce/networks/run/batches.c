#include "sce/networks/run/batches.h"

#include "sce/networks/model/buffers.h"
#include "sce/networks/model/exact.h"

#include <math.h>
#include <string.h>

/* One worker's arrays, and the batch that it is running. */
typedef struct {
    const network_run *run;
    const stochsim_network *network;
    uint32_t *numbers;
    int32_t *codes;
    int32_t **counts; /* By layer, for counts that the caller does not want as they are. */
    double **values;  /* By layer, in a binary design. */
    double *row_scales, *row_room;
    stage_results *results;

    layer_worker *worker;
    size_t first_sample, n_samples, first_length, n_lengths;
} batch_runner;

static layer_coder coder_of(const batch_runner *r, size_t index) {
    return (layer_coder){r->run->plan,    index,         r->n_samples,
                         r->run->samples, r->row_scales, r->row_room};
}

/* Where the batch's results of one length begin, in the caller's arrays of a layer. */
static size_t place_in_results(const batch_runner *r, size_t index, size_t length_index) {
    size_t n_before = length_index * r->run->samples->n_samples + r->first_sample;
    return n_before * count_values(r->network->layers[index].out);
}

static void aim_results(const batch_runner *r, size_t index) {
    const stochsim_samples *all = r->run->samples;
    const stochsim_layer_result *wanted = &r->run->wanted[index];
    size_t n_values = count_values(r->network->layers[index].out);
    stage_results *to = &r->results[index];
    *to = (stage_results){.counts = r->counts[index], .length_stride = r->n_samples * n_values};
    if (wanted->counts && !r->network->layers[index].stage.n_chunks) {
        to->counts = wanted->counts + place_in_results(r, index, r->first_length);
        to->length_stride = all->n_samples * n_values;
    }
    size_t n_steps = divide_up(all->lengths[all->n_lengths - 1], STEP_CYCLES);
    if (wanted->streams && r->first_length + r->n_lengths == all->n_lengths)
        to->streams = wanted->streams + r->first_sample * n_values * n_steps;
}

static layer_batch batch_of(const batch_runner *r, size_t first, size_t last) {
    return (layer_batch){.plan = plan_of_layers(r->run->plan, first, last),
                         .lengths = r->network->design.is_binary
                                        ? &r->run->plan->lengths[first]
                                        : r->run->samples->lengths + r->first_length,
                         .n_lengths = r->n_lengths,
                         .results = &r->results[first],
                         .samples = r->numbers,
                         .n_samples = r->n_samples,
                         .codes = r->codes};
}

static stochsim_status run_stream_layers(const batch_runner *r, const double *inputs,
                                         stochsim_error *error) {
    layer_batch b = batch_of(r, 0, r->run->last);
    for (size_t i = 0; i <= r->run->last; i++)
        aim_results(r, i);
    TRY(encode_inputs(coder_of(r, 0), inputs, r->codes, r->run->clipping, error));
    TRY(run_layer_batch(r->worker, b, error));
    for (size_t i = 0; i <= r->run->last; i++) {
        double *values = r->run->wanted[i].values;
        for (size_t k = 0; values && k < b.n_lengths; k++)
            decode_counts(coder_of(r, i), r->results[i].counts + k * r->results[i].length_stride,
                          b.lengths[k], -INFINITY,
                          values + place_in_results(r, i, r->first_length + k));
    }
    return STOCHSIM_OK;
}

static double *values_of(const batch_runner *r, size_t index) {
    size_t n_values = count_values(r->network->layers[index].out);
    if (r->run->held)
        return r->run->held[index] + r->first_sample * n_values;
    /* No layer then changes them in place, so they can be made where the caller wants them. */
    bool is_last = index == r->run->last && r->run->wanted[index].values;
    return is_last ? r->run->wanted[index].values + r->first_sample * n_values : r->values[index];
}

/* Whether a sum's only reader is the next layer, and is a ReLU that decoding can do. */
static bool is_rectified_at_once(const network_run *run, size_t index) {
    const layer *l = &run->plan->network->layers[index];
    return index >= run->first && index + 1 < run->last && l->stage.kind == STAGE_SUM &&
           !run->wanted[index].values && l[1].given.kind == STOCHSIM_RELU &&
           l[1].inputs[0] == index && l[1].buffer == l->buffer;
}

static stochsim_status run_sum(const batch_runner *r, size_t index, const double *in,
                               double *values, stochsim_error *error) {
    layer_batch b = batch_of(r, index, index);
    layer_coder coder = coder_of(r, index);
    int32_t *wanted = r->run->wanted[index].counts;
    aim_results(r, index);
    TRY(encode_inputs(coder, in, r->codes, &r->run->clipping[index], error));
    TRY(run_layer_batch(r->worker, b, error));
    decode_counts(coder, b.results->counts, *b.lengths,
                  is_rectified_at_once(r->run, index) ? 0 : -INFINITY, values);
    if (wanted && stage_at(&b, 0)->n_chunks)
        add_counts_of_chunks(coder, b.results->counts, wanted + place_in_results(r, index, 0));
    return STOCHSIM_OK;
}

static stochsim_status run_binary_layer(const batch_runner *r, size_t index, const double *inputs,
                                        stochsim_error *error) {
    const layer *l = &r->network->layers[index];
    const double *in = l->inputs[0] == NOWHERE ? inputs : values_of(r, l->inputs[0]);
    const double *other = l->inputs[1] == NOWHERE ? inputs : values_of(r, l->inputs[1]);
    size_t n_values = count_values(l->out);
    double *values = values_of(r, index), *wanted = r->run->wanted[index].values;
    if (l->stage.kind == STAGE_SUM) {
        TRY(run_sum(r, index, in, values, error));
    } else if (l->stage.kind == STAGE_CIRCUIT) {
        for (size_t i = 0; i < r->n_samples * n_values; i++)
            values[i] = activation_input(l, in[i]);
        TRY(run_circuit_batch(r->worker, batch_of(r, index, index), values, error));
    } else if (!index || !is_rectified_at_once(r->run, index - 1)) {
        for (size_t s = 0; s < r->n_samples; s++)
            TRY(apply_layer(l, in + s * count_values(l->in),
                            has_two_inputs(l) ? other + s * count_values(l->other) : NULL,
                            values + s * n_values, NULL, error));
    }
    if (wanted && index < r->run->last)
        memcpy(wanted + place_in_results(r, index, 0), values,
               r->n_samples * n_values * sizeof *values);
    return STOCHSIM_OK;
}

static size_t lengths_in_a_run(const network_run *run) {
    return runs_each_length(run->plan) ? 1 : run->samples->n_lengths;
}

static stochsim_status run_all_lengths(batch_runner *r, stochsim_error *error) {
    const stochsim_network *network = r->network;
    const stochsim_samples *all = r->run->samples;
    const uint32_t *numbers = r->run->numbers;
    size_t n_inputs = count_values(network->input);
    const double *inputs = all->inputs + r->first_sample * n_inputs;
    /* Encoding checks the inputs that it reads, while they are in the cache. */
    bool are_encoded = !network->design.is_binary || network->layers->stage.kind == STAGE_SUM;
    if (!r->run->held && !are_encoded &&
        !are_inputs_valid(network, inputs, r->n_samples * n_inputs))
        return refuse_inputs(network, all, error);
    for (size_t s = 0, sample = r->first_sample; s < r->n_samples; s++, sample++)
        r->numbers[s] = numbers ? numbers[sample] : (uint32_t)(all->first_sample + sample);
    r->n_lengths = lengths_in_a_run(r->run);
    for (r->first_length = 0; r->first_length < all->n_lengths; r->first_length += r->n_lengths) {
        if (!network->design.is_binary)
            TRY(run_stream_layers(r, inputs, error));
        for (size_t i = r->run->first; network->design.is_binary && i <= r->run->last; i++)
            TRY(run_binary_layer(r, i, inputs, error));
    }
    return STOCHSIM_OK;
}

/* A circuit's lanes are consecutive, so with one, a batch ends where the samples' numbers jump. */
static size_t count_together(const network_run *run, size_t first, size_t end) {
    if (!run->numbers || !run->plan->network->has_circuits)
        return end - first;
    size_t n = 1;
    while (first + n < end && run->numbers[first + n] == run->numbers[first] + n)
        n++;
    return n;
}

static stochsim_status run_batch(void *own, layer_worker *worker, size_t first, size_t n_samples,
                                 stochsim_error *error) {
    batch_runner *r = own;
    r->worker = worker;
    for (r->first_sample = first; r->first_sample < first + n_samples;
         r->first_sample += r->n_samples) {
        r->n_samples = count_together(r->run, r->first_sample, first + n_samples);
        TRY(run_all_lengths(r, error));
    }
    return STOCHSIM_OK;
}

static bool is_counted(const network_run *run, size_t index) {
    const stochsim_network *network = run->plan->network;
    if (network->design.is_binary)
        return network->layers[index].stage.kind == STAGE_SUM;
    return run->wanted[index].counts || run->wanted[index].values;
}

/* The most that any of a binary design's sums needs for one sample. They take turns at the arrays.
 */
typedef struct {
    size_t n_codes, n_counts, n_row_scales, n_in_room;
} sum_needs;

static sum_needs needs_of_sums(const network_run *run) {
    const stochsim_network *network = run->plan->network;
    sum_needs most = {.n_codes = network->design.is_binary ? 0 : count_values(network->input)};
    for (size_t i = run->first; network->design.is_binary && i <= run->last; i++) {
        const layer *l = &network->layers[i];
        if (l->stage.kind == STAGE_SUM)
            most = (sum_needs){MAX(most.n_codes, count_values(l->stage.shape.in)),
                               MAX(most.n_counts, count_values(l->stage.shape.out)),
                               MAX(most.n_row_scales, count_row_scales(l)),
                               MAX(most.n_in_room, count_row_room(l))};
    }
    return most;
}

/* A lone layer writes its values straight into the caller's array. */
static bool needs_buffers(const network_run *run) {
    return run->plan->network->design.is_binary && !run->held &&
           (run->last || !run->wanted->values);
}

static void *equip(void *context, size_t batch_size, arena *memory) {
    const network_run *run = context;
    const stochsim_network *network = run->plan->network;
    sum_needs needs = needs_of_sums(run);
    batch_runner *r = ARENA_ARRAY(memory, batch_runner, 1);
    int32_t *counts_of_sums = ARENA_ROOM(memory, int32_t, batch_size * needs.n_counts);
    if (!r)
        return NULL;
    *r = (batch_runner){.run = run,
                        .network = network,
                        .numbers = ARENA_ARRAY(memory, uint32_t, batch_size),
                        .codes = ARENA_ROOM(memory, int32_t, batch_size * needs.n_codes),
                        .counts = ARENA_ARRAY(memory, int32_t *, network->n_layers),
                        .values =
                            needs_buffers(run) ? make_buffers(network, batch_size, memory) : NULL,
                        .row_scales = ARENA_ROOM(memory, double, batch_size *needs.n_row_scales),
                        .row_room = ARENA_ROOM(memory, double, needs.n_in_room),
                        .results = ARENA_ARRAY(memory, stage_results, network->n_layers)};
    for (size_t i = run->first; r->counts && i <= run->last; i++) {
        size_t n_values = batch_size * count_values(network->layers[i].out);
        if (network->design.is_binary)
            r->counts[i] = counts_of_sums;
        else if (is_counted(run, i) && !run->wanted[i].counts)
            r->counts[i] = ARENA_ROOM(memory, int32_t, lengths_in_a_run(run) * n_values);
    }
    return r;
}

static double count_products(const network_run *run) {
    const stochsim_samples *all = run->samples;
    double n_products = 0;
    for (size_t k = lengths_in_a_run(run) - 1; k < all->n_lengths; k++) {
        for (size_t i = run->first; i <= run->last; i++) {
            const planned_stage *stage = &run->plan->stages[i];
            uint32_t length =
                run->plan->network->design.is_binary ? run->plan->lengths[i] : all->lengths[k];
            n_products += work_of(stage->hardware) * cycles_of_work(stage, length);
        }
    }
    return n_products * (double)all->n_samples;
}

layer_job job_of_run(network_run *run, arena *memory) {
    static int32_t some_counts;
    const stochsim_network *network = run->plan->network;
    const stochsim_samples *all = run->samples;
    layer_batch *outlines = ARENA_ARRAY(memory, layer_batch, network->n_layers);
    stage_results *results = ARENA_ARRAY(memory, stage_results, network->n_layers);
    size_t n_lengths = lengths_in_a_run(run);
    layer_job job = {.outlines = outlines,
                     .conditions = &run->plan->conditions,
                     .n_samples = all->n_samples,
                     .n_products = count_products(run),
                     .equip = equip,
                     .run_batch = run_batch,
                     .context = run,
                     .warn = all->warn,
                     .warn_context = all->warn_context,
                     .progress = all->progress,
                     .progress_context = all->progress_context};
    bool is_binary = network->design.is_binary;
    sum_needs needs = needs_of_sums(run);
    if (is_binary)
        job.words_per_sample =
            needs.n_codes + needs.n_counts +
            2 * (needs.n_row_scales + (needs_buffers(run) ? values_in_buffers(network) : 0));
    for (size_t i = run->first; outlines && results && i <= run->last; i++) {
        const layer *l = &network->layers[i];
        job.words_per_sample +=
            !is_binary && is_counted(run, i) ? n_lengths * count_values(l->out) : 0;
        results[i].counts = is_counted(run, i) ? &some_counts : NULL;
        if (is_binary ? l->stage.kind != STAGE_NONE : i == 0)
            outlines[job.n_outlines++] =
                (layer_batch){.plan = plan_of_layers(run->plan, i, is_binary ? i : run->last),
                              .lengths = is_binary ? &run->plan->lengths[i]
                                                   : all->lengths + all->n_lengths - n_lengths,
                              .n_lengths = n_lengths,
                              .results = &results[i]};
    }
    return job;
}
