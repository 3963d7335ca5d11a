#include "sce/networks/run/batches.h"

#include "sce/networks/model/exact.h"

#include <float.h>
#include <string.h>

/* One worker's arrays, and the batch that it is running. */
typedef struct {
    const network_run *run;
    const stochsim_network *network;
    uint32_t *numbers;
    int32_t *codes;
    int32_t **counts; /* By layer, for counts that the caller does not want. */
    double **values;  /* By layer, in a binary design. */
    stage_results *results;

    layer_worker *worker;
    size_t first_sample, n_samples, first_length, n_lengths;
} batch_runner;

double highest_input(const stochsim_network *network) {
    return network->is_calibrated || network->design.is_binary ? DBL_MAX : 1;
}

double lowest_input(const stochsim_network *network) {
    return network->design.is_unipolar ? 0 : -highest_input(network);
}

double input_scale_of(const stochsim_network *network, size_t index) {
    return network->design.is_binary ? network->layers[index].summary.input_scale
                                     : network->input_scale;
}

/* NaN is outside too. */
ALSO_FOR_AVX2 static uint64_t count_outside(const double *values, size_t n_values, double low,
                                            double high) {
    uint64_t n_inside = 0;
    for (size_t i = 0; i < n_values; i++)
        n_inside += (values[i] >= low) & (values[i] <= high);
    return n_values - n_inside;
}

ALSO_FOR_AVX2 static void encode_values(const stochsim_design *design,
                                        const double *restrict values, double offset, double factor,
                                        size_t n_values, int32_t *restrict codes) {
    const stochsim_design own = *design;
    for (size_t i = 0; i < n_values; i++)
        codes[i] = code_of(&own, (values[i] - offset) * factor);
}

static stochsim_status encode_inputs(const batch_runner *r, size_t index, const double *inputs,
                                     stochsim_error *error) {
    const stochsim_network *network = r->network;
    const layer *l = &network->layers[index];
    size_t n_values = r->n_samples * count_values(l->in);
    double scale = input_scale_of(network, index), offset = network->input_offset;
    /* A little past a calibrated scale is only the streams' noise. */
    double reach = scale * (network->is_calibrated ? 1.1 : 1 + 1e-9);
    bool is_unipolar = network->design.is_binary && l->stage.counting != COUNT_SIGNED;
    if (is_unipolar && count_outside(inputs, n_values, 0, DBL_MAX))
        return LAYER_INVALID(error, l,
                             "%s's inputs are unipolar, but some of this layer's are negative",
                             network->design.name);
    if (highest_input(network) > 1) {
        clipping_tally *tally = &r->run->clipping[index];
        tally->n_seen += n_values;
        tally->n_clipped += count_outside(inputs, n_values, offset - reach, offset + reach);
    }
    encode_values(&network->design, inputs, offset, 1 / scale, n_values, r->codes);
    return STOCHSIM_OK;
}

ALSO_FOR_AVX2 static void decode_counts(const batch_runner *r, const layer *l, uint32_t length,
                                        const int32_t *restrict counts, double *restrict values) {
    const stochsim_design *design = &r->network->design;
    size_t n_positions = count_positions(l->out);
    double gain = l->gain / length;
    for (size_t sample = 0; sample < r->n_samples; sample++) {
        for (size_t channel = 0; channel < l->out.channels; channel++) {
            double base = base_of(design, l, channel);
            for (size_t i = 0; i < n_positions; i++)
                *values++ = base + gain * *counts++;
        }
    }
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
    if (wanted->counts) {
        to->counts = wanted->counts + place_in_results(r, index, r->first_length);
        to->length_stride = all->n_samples * n_values;
    }
    size_t n_steps = divide_up(all->lengths[all->n_lengths - 1], STEP_CYCLES);
    if (wanted->streams && r->first_length + r->n_lengths == all->n_lengths)
        to->streams = wanted->streams + r->first_sample * n_values * n_steps;
}

static layer_batch batch_of(const batch_runner *r, size_t first, size_t last) {
    return (layer_batch){.plan = plan_of_layers(r->run->plan, first, last),
                         .lengths = r->run->samples->lengths + r->first_length,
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
    TRY(encode_inputs(r, 0, inputs, error));
    TRY(run_layer_batch(r->worker, b, error));
    for (size_t i = 0; i <= r->run->last; i++) {
        double *values = r->run->wanted[i].values;
        for (size_t k = 0; values && k < b.n_lengths; k++)
            decode_counts(r, &r->network->layers[i], b.lengths[k],
                          r->results[i].counts + k * r->results[i].length_stride,
                          values + place_in_results(r, i, r->first_length + k));
    }
    return STOCHSIM_OK;
}

static stochsim_status run_binary_layer(const batch_runner *r, size_t index, const double *inputs,
                                        stochsim_error *error) {
    const layer *l = &r->network->layers[index];
    const double *in = l->inputs[0] == NOWHERE ? inputs : r->values[l->inputs[0]];
    const double *other = l->inputs[1] == NOWHERE ? inputs : r->values[l->inputs[1]];
    size_t n_values = count_values(l->out);
    double *values = r->values[index], *wanted = r->run->wanted[index].values;
    layer_batch b = batch_of(r, index, index);
    if (l->stage.kind == STAGE_SUM) {
        aim_results(r, index);
        TRY(encode_inputs(r, index, in, error));
        TRY(run_layer_batch(r->worker, b, error));
        decode_counts(r, l, *b.lengths, b.results->counts, values);
    } else if (l->stage.kind == STAGE_CIRCUIT) {
        for (size_t i = 0; i < r->n_samples * n_values; i++)
            values[i] = activation_input(l, in[i]);
        TRY(run_circuit_batch(r->worker, b, values, error));
    }
    for (size_t s = 0; l->stage.kind == STAGE_NONE && s < r->n_samples; s++)
        TRY(apply_layer(l, in + s * count_values(l->in),
                        l->given.kind == STOCHSIM_ADD ? other + s * n_values : NULL,
                        values + s * n_values, NULL, error));
    if (wanted)
        memcpy(wanted + place_in_results(r, index, r->first_length), values,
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
    double low = lowest_input(network), high = highest_input(network);
    if (count_outside(inputs, r->n_samples * n_inputs, low, high))
        return check_inputs(network, all->n_samples, all->inputs, low, high, error);
    for (size_t s = 0, sample = r->first_sample; s < r->n_samples; s++, sample++)
        r->numbers[s] = numbers ? numbers[sample] : (uint32_t)(all->first_sample + sample);
    r->n_lengths = lengths_in_a_run(r->run);
    for (r->first_length = 0; r->first_length < all->n_lengths; r->first_length += r->n_lengths) {
        if (!network->design.is_binary)
            TRY(run_stream_layers(r, inputs, error));
        for (size_t i = 0; network->design.is_binary && i <= r->run->last; i++)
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

static void *equip(void *context, size_t batch_size, arena *memory) {
    const network_run *run = context;
    const stochsim_network *network = run->plan->network;
    batch_runner *r = ARENA_ARRAY(memory, batch_runner, 1);
    if (!r)
        return NULL;
    *r = (batch_runner){.run = run,
                        .network = network,
                        .numbers = ARENA_ARRAY(memory, uint32_t, batch_size),
                        .counts = ARENA_ARRAY(memory, int32_t *, network->n_layers),
                        .values = ARENA_ARRAY(memory, double *, network->n_layers),
                        .results = ARENA_ARRAY(memory, stage_results, network->n_layers)};
    size_t most_codes = count_values(network->input);
    for (size_t i = 0; r->counts && r->values && i <= run->last; i++) {
        size_t n_values = batch_size * count_values(network->layers[i].out);
        if (is_counted(run, i) && !run->wanted[i].counts)
            r->counts[i] = ARENA_ARRAY(memory, int32_t, lengths_in_a_run(run) * n_values);
        if (network->design.is_binary) {
            r->values[i] = ARENA_ARRAY(memory, double, n_values);
            most_codes = MAX(most_codes, count_values(network->layers[i].in));
        }
    }
    r->codes = ARENA_ARRAY(memory, int32_t, batch_size * most_codes);
    return r;
}

static double count_products(const network_run *run) {
    const stochsim_samples *all = run->samples;
    double n_steps = 0, n_products = 0;
    for (size_t k = lengths_in_a_run(run) - 1; k < all->n_lengths; k++)
        n_steps += (double)divide_up(all->lengths[k], STEP_CYCLES);
    for (size_t i = 0; i <= run->last; i++)
        n_products += work_of(&run->plan->network->layers[i].stage);
    return n_products * n_steps * STEP_CYCLES * (double)all->n_samples;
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
    for (size_t i = 0; outlines && results && i <= run->last; i++) {
        const layer *l = &network->layers[i];
        bool is_binary = network->design.is_binary;
        size_t n_words = (is_counted(run, i) ? n_lengths : 0) + (is_binary ? 2 : 0);
        job.words_per_sample += n_words * count_values(l->out);
        results[i].counts = is_counted(run, i) ? &some_counts : NULL;
        if (is_binary ? l->stage.kind != STAGE_NONE : i == 0)
            outlines[job.n_outlines++] =
                (layer_batch){.plan = plan_of_layers(run->plan, i, is_binary ? i : run->last),
                              .lengths = all->lengths + all->n_lengths - n_lengths,
                              .n_lengths = n_lengths,
                              .results = &results[i]};
    }
    return job;
}
