#include "sce/networks/model/exact.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* e^-x for x of 0 or more, to about 14 digits. */
static double decay(double x) {
    enum { N_HALVINGS = 6, N_TERMS = 20, NEGLIGIBLE = 64 };
    double small = (x > NEGLIGIBLE ? NEGLIGIBLE : x) / (1 << N_HALVINGS), growth = 1;
    for (int k = N_TERMS; k > 0; k--)
        growth = 1 + growth * small / k;
    for (int k = 0; k < N_HALVINGS; k++)
        growth *= growth;
    return 1 / growth;
}

static double sigmoid(double x) {
    double rest = decay(fabs(x));
    return (x < 0 ? rest : 1) / (1 + rest);
}

ALSO_FOR_AVX2 static double dot(const double *a, const double *b, size_t n) {
    enum { WAYS = 16 };
    double sums[WAYS] = {0}, total = 0;
    size_t done = 0;
    for (; done + WAYS <= n; done += WAYS)
        for (size_t k = 0; k < WAYS; k++)
            sums[k] += a[done + k] * b[done + k];
    for (size_t k = 0; done && k < WAYS; k++)
        total += sums[k];
    for (; done < n; done++)
        total += a[done] * b[done];
    return total;
}

static void convolve(const layer *l, const double *in, double *out, double *window) {
    size_t n_positions = count_positions(l->out), n_channels = l->n_window_inputs / l->n_taps;
    window_shape windows = windows_of(l);
    size_t channel_values = count_positions(l->in), n_rows = group_rows(&windows);
    for (size_t group = 0; group < l->given.n_groups; group++, in += n_channels * channel_values) {
        for (size_t position = 0; position < n_positions; position++) {
            for (size_t tap = 0; tap < l->n_taps; tap++) {
                size_t tapped = tapped_position(&windows, position, tap);
                for (size_t c = 0; c < n_channels; c++)
                    window[c * l->n_taps + tap] =
                        tapped == NOWHERE ? 0 : in[c * channel_values + tapped];
            }
            for (size_t o = group * n_rows; o < (group + 1) * n_rows; o++)
                out[o * n_positions + position] =
                    dot(window, l->given.weights + o * l->n_window_inputs, l->n_window_inputs) +
                    (l->given.biases ? l->given.biases[o] : 0);
        }
    }
}

/* The taps along one axis that lie in the picture or in the padding that was asked for. */
static size_t taps_within_padding(const layer *l, size_t axis, size_t place, size_t size) {
    const stochsim_layer *g = &l->given;
    size_t room =
        size + l->asked_padding[axis] + l->asked_padding[axis + 2] - place * g->stride[axis];
    return MIN(g->window[axis], divide_up(room, g->dilation[axis]));
}

static void pool(const layer *l, const double *in, double *out) {
    size_t n_positions = count_positions(l->out), channel_values = count_positions(l->in);
    window_shape windows = windows_of(l);
    bool takes_largest = l->given.kind == STOCHSIM_MAX_POOL;
    for (size_t position = 0; position < n_positions; position++) {
        size_t n_taken = 0;
        for (size_t tap = 0; tap < l->n_taps; tap++) {
            size_t tapped = tapped_position(&windows, position, tap);
            for (size_t c = 0; tapped != NOWHERE && c < l->out.channels; c++) {
                double value = in[c * channel_values + tapped],
                       *so_far = &out[c * n_positions + position];
                *so_far = !n_taken ? value : takes_largest ? MAX(*so_far, value) : *so_far + value;
            }
            n_taken += tapped != NOWHERE;
        }
        if (l->given.averages_padding)
            n_taken = taps_within_padding(l, 0, position / l->out.width, l->in.height) *
                      taps_within_padding(l, 1, position % l->out.width, l->in.width);
        for (size_t c = 0; !takes_largest && c < l->out.channels; c++)
            out[c * n_positions + position] /= (double)n_taken;
    }
}

double activation_input(const layer *l, double value) {
    double seen = value / l->summary.input_scale;
    return fmin(fmax(seen, stochsim_input_at(l->given.circuit, 0)->bipolar ? -1 : 0), 1);
}

static stochsim_status activate(const layer *l, const double *in, double *out,
                                stochsim_error *error) {
    enum { AT_A_TIME = 4096 };
    size_t n_values = count_values(l->out);
    double seen[AT_A_TIME];
    for (size_t first = 0; first < n_values; first += AT_A_TIME) {
        stochsim_model_batch batch = {MIN(n_values - first, AT_A_TIME), seen, .exact = out + first};
        for (size_t i = 0; i < batch.n_points; i++)
            seen[i] = activation_input(l, in[first + i]);
        TRY(stochsim_exact_batch(l->given.circuit, &batch, error));
        for (size_t i = first; i < first + batch.n_points; i++)
            out[i] = isnan(in[i]) ? in[i] : out[i];
    }
    return STOCHSIM_OK;
}

static double apply_to_value(const stochsim_layer *g, double x) {
    switch (g->kind) {
    case STOCHSIM_RELU:
        return x < 0 ? 0 : x;
    case STOCHSIM_TANH:
        return 2 * sigmoid(2 * x) - 1;
    case STOCHSIM_SIGMOID:
        return sigmoid(x);
    case STOCHSIM_CLIP:
        return x < g->low ? g->low : x > g->high ? g->high : x;
    default:
        return x;
    }
}

stochsim_status apply_layer(const layer *l, const double *in, const double *other, double *out,
                            double *window, stochsim_error *error) {
    const stochsim_layer *g = &l->given;
    size_t n_values = count_values(l->out);
    if (g->kind == STOCHSIM_ACTIVATION)
        return activate(l, in, out, error);
    if (has_weights(l))
        convolve(l, in, out, window);
    else if (g->kind == STOCHSIM_AVERAGE_POOL || g->kind == STOCHSIM_MAX_POOL)
        pool(l, in, out);
    else if (g->kind == STOCHSIM_ADD)
        for (size_t i = 0; i < n_values; i++)
            out[i] = in[i] + other[i];
    else if (g->kind == STOCHSIM_RESCALE)
        for (size_t i = 0, n_alike = n_values / g->n_outputs; i < n_values; i++)
            out[i] = in[i] * g->weights[i / n_alike] + (g->biases ? g->biases[i / n_alike] : 0);
    else
        for (size_t i = 0; i < n_values; i++)
            out[i] = apply_to_value(g, in[i]);
    return STOCHSIM_OK;
}

stochsim_status run_model(const stochsim_network *network, size_t n_samples, const double *inputs,
                          result_visitor *visit, void *context, stochsim_error *error) {
    arena memory = {0};
    double **results = ARENA_ARRAY(&memory, double *, network->n_layers);
    double *window = ARENA_ARRAY(&memory, double, MOST_FAN_IN);
    for (size_t i = 0; results && i < network->n_layers; i++)
        results[i] = ARENA_ARRAY(&memory, double, count_values(network->layers[i].out));
    stochsim_status status = results ? arena_status(&memory, error) : NO_MEMORY(error);
    for (size_t sample = 0; status == STOCHSIM_OK && sample < n_samples; sample++) {
        const double *input = inputs + sample * count_values(network->input);
        for (size_t i = 0; status == STOCHSIM_OK && i < network->n_layers; i++) {
            const layer *l = &network->layers[i];
            status = apply_layer(l, l->inputs[0] == NOWHERE ? input : results[l->inputs[0]],
                                 l->inputs[1] == NOWHERE ? input : results[l->inputs[1]],
                                 results[i], window, error);
            visit(context, sample, i, results[i]);
        }
    }
    arena_free(&memory);
    return status;
}

stochsim_status check_inputs(const stochsim_network *network, size_t n_samples,
                             const double *inputs, double low, double high, stochsim_error *error) {
    size_t n_values = count_values(network->input);
    for (size_t i = 0; i < n_samples * n_values; i++) {
        if (inputs[i] >= low && inputs[i] <= high)
            continue;
        describe_error(error, "value %zu of sample %zu is %g", i % n_values, i / n_values,
                       inputs[i]);
        if (isfinite(inputs[i]) && inputs[i] < 0 && low == 0)
            extend_error(error, ", but this design's inputs are unipolar");
        else if (isfinite(inputs[i]))
            extend_error(error,
                         ", but inputs are from %g to %g unless samples calibrate the network", low,
                         high);
        return STOCHSIM_INVALID;
    }
    return STOCHSIM_OK;
}

typedef struct {
    const stochsim_network *network;
    double *const *values;
} wanted_results;

static void keep_result(void *context, size_t sample, size_t index, const double *values) {
    const wanted_results *wanted = context;
    size_t n_values = count_values(wanted->network->layers[index].out);
    if (wanted->values[index])
        memcpy(wanted->values[index] + sample * n_values, values, n_values * sizeof *values);
}

stochsim_status stochsim_network_exact(const stochsim_network *network, const double *inputs,
                                       size_t n_samples, double *const *values,
                                       stochsim_error *error) {
    TRY(check_inputs(network, n_samples, inputs, -DBL_MAX, DBL_MAX, error));
    return run_model(network, n_samples, inputs, keep_result, &(wanted_results){network, values},
                     error);
}
