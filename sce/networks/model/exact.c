#include "sce/networks/model/exact.h"

#include "sce/networks/model/buffers.h"
#include "sce/networks/model/curves.h"
#include "sce/networks/model/pools.h"

#include <float.h>
#include <math.h>
#include <string.h>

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

static void gather_window(const layer *l, const double *in, size_t position, double *window) {
    window_shape windows = windows_of(l);
    size_t n_channels = l->n_window_inputs / l->n_taps, channel_values = count_positions(l->in);
    for (size_t tap = 0; tap < l->n_taps; tap++) {
        size_t tapped = tapped_position(&windows, position, tap);
        for (size_t c = 0; c < n_channels; c++)
            window[c * l->n_taps + tap] = tapped == NOWHERE ? 0 : in[c * channel_values + tapped];
    }
}

/* Several windows meet each neuron's weights while those are in the cache. */
static void convolve(const layer *l, const double *in, double *out, double *windows) {
    size_t n_positions = count_positions(l->out), fan_in = l->n_window_inputs;
    size_t n_rows = l->out.channels / l->given.n_groups, at_a_time = MIN(MOST_FAN_IN / fan_in, 16);
    for (size_t group = 0; group < l->given.n_groups;
         group++, in += count_values(l->in) / l->given.n_groups) {
        for (size_t first = 0; first < n_positions; first += at_a_time) {
            size_t n = MIN(at_a_time, n_positions - first);
            for (size_t i = 0; i < n; i++)
                gather_window(l, in, first + i, windows + i * fan_in);
            for (size_t o = group * n_rows; o < (group + 1) * n_rows; o++)
                for (size_t i = 0; i < n; i++)
                    out[o * n_positions + first + i] =
                        dot(windows + i * fan_in, l->given.weights + o * fan_in, fan_in) +
                        (l->given.biases ? l->given.biases[o] : 0);
        }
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

/* Each value of the second input may serve several of the first. */
ALSO_FOR_AVX2 static void combine(const layer *l, const double *in, const double *other,
                                  double *out) {
    size_t n_values = count_values(l->out), n_served = n_values / count_values(l->other);
    bool adds = l->given.kind == STOCHSIM_ADD;
    for (size_t i = 0; n_served == 1 && adds && i < n_values; i++)
        out[i] = in[i] + other[i];
    for (size_t i = 0; n_served == 1 && !adds && i < n_values; i++)
        out[i] = in[i] * other[i];
    for (size_t first = 0; n_served > 1 && first < n_values; first += n_served) {
        double second = *other++;
        for (size_t i = first; i < first + n_served; i++)
            out[i] = adds ? in[i] + second : in[i] * second;
    }
}

static void transpose(const layer *l, const double *in, double *out) {
    const size_t strides[] = {count_positions(l->in), l->in.width, 1};
    const uint32_t *axes = l->given.window;
    for (size_t channel = 0; channel < l->out.channels; channel++)
        for (size_t y = 0; y < l->out.height; y++)
            for (size_t x = 0; x < l->out.width; x++)
                *out++ = in[channel * strides[axes[0]] + y * strides[axes[1]] +
                            x * strides[3 - axes[0] - axes[1]]];
}

static void pad(const layer *l, const double *in, double *out) {
    memset(out, 0, count_values(l->out) * sizeof *out);
    out += (size_t)l->given.padding[0] * l->out.width + l->given.padding[1];
    for (size_t channel = 0; channel < l->in.channels; channel++)
        for (size_t y = 0; y < l->in.height; y++, in += l->in.width)
            memcpy(out + (channel * l->out.height + y) * l->out.width, in,
                   l->in.width * sizeof *out);
}

stochsim_status apply_layer(const layer *l, const double *in, const double *other, double *out,
                            double *window, stochsim_error *error) {
    stochsim_layer_kind kind = l->given.kind;
    if (kind == STOCHSIM_ACTIVATION)
        return activate(l, in, out, error);
    if (has_weights(l)) {
        convolve(l, in, out, window);
    } else if (has_windows(l) || is_adaptive_pool(l)) {
        apply_pool(l, in, out);
    } else if (kind == STOCHSIM_CONCATENATE) {
        memcpy(out, in, count_values(l->in) * sizeof *out);
        memcpy(out + count_values(l->in), other, count_values(l->other) * sizeof *out);
    } else if (has_two_inputs(l)) {
        combine(l, in, other, out);
    } else if (kind == STOCHSIM_TRANSPOSE) {
        transpose(l, in, out);
    } else if (kind == STOCHSIM_PAD) {
        pad(l, in, out);
    } else if (kind == STOCHSIM_FLATTEN || kind == STOCHSIM_RESHAPE || kind == STOCHSIM_SLICE) {
        size_t first = kind == STOCHSIM_SLICE ? l->given.window[0] * count_positions(l->in) : 0;
        memmove(out, in + first, count_values(l->out) * sizeof *out);
    } else {
        apply_curve(l, in, out);
    }
    return STOCHSIM_OK;
}

stochsim_status run_model(const stochsim_network *network, size_t n_samples, const double *inputs,
                          result_visitor *visit, void *context, stochsim_error *error) {
    arena memory = {0};
    double **results = make_buffers(network, n_samples > 0, &memory);
    double *window = ARENA_ARRAY(&memory, double, MOST_FAN_IN);
    stochsim_status status = results ? arena_status(&memory, error) : NO_MEMORY(error);
    for (size_t sample = 0; status == STOCHSIM_OK && sample < n_samples; sample++) {
        const double *input = inputs + sample * count_values(network->input);
        for (size_t i = 0; status == STOCHSIM_OK && i < network->n_layers; i++) {
            const layer *l = &network->layers[i];
            const double *in = l->inputs[0] == NOWHERE ? input : results[l->inputs[0]];
            status = apply_layer(l, in, l->inputs[1] == NOWHERE ? input : results[l->inputs[1]],
                                 results[i], window, error);
            visit(context, sample, i, in, results[i]);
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

static void keep_result(void *context, size_t sample, size_t index, const double *in,
                        const double *values) {
    (void)in;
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
