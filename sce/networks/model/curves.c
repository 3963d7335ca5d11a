#include "sce/networks/model/curves.h"

#include <math.h>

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

/* By the series whose terms all have one sign (Abramowitz and Stegun, 7.1.6). */
static double error_function(double x) {
    const double flat_from = 6, negligible = 1e-17;
    if (!(fabs(x) < flat_from))
        return x > 0 ? 1 : x < 0 ? -1 : x;
    double sum = x, term = x;
    for (int odd = 3; fabs(term) > negligible * fabs(sum); odd += 2)
        sum += term *= 2 * x * x / odd;
    return M_2_SQRTPI * decay(x * x) * sum;
}

static double clip(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

static double smooth_curve(const stochsim_layer *g, double x) {
    switch (g->kind) {
    case STOCHSIM_TANH:
        return 2 * sigmoid(2 * x) - 1;
    case STOCHSIM_SIGMOID:
        return sigmoid(x);
    case STOCHSIM_ELU:
        return x < 0 ? g->low * (decay(-x) - 1) : x;
    case STOCHSIM_GELU:
        return x * (1 + error_function(x * M_SQRT1_2)) / 2;
    case STOCHSIM_TANH_GELU:
        return x * sigmoid(2 * M_2_SQRTPI * M_SQRT1_2 * (x + 0.044715 * x * x * x));
    case STOCHSIM_SILU:
        return x * sigmoid(x);
    case STOCHSIM_HARDSWISH:
        return x * clip(x + 3, 0, 6) / 6;
    default:
        return error_function(x);
    }
}

/* Quantised models often land just on a step, and the order of a sum must not decide the side. */
static double rounded(double x, stochsim_rounding rule) {
    const double within_rounding = 1e-9;
    double nearest_half = rint(2 * x) / 2;
    x = fabs(x - nearest_half) < within_rounding ? nearest_half : x;
    switch (rule) {
    case STOCHSIM_ROUND_FLOOR:
        return floor(x);
    case STOCHSIM_ROUND_CEILING:
        return ceil(x);
    case STOCHSIM_ROUND_TO_ZERO:
        return trunc(x);
    case STOCHSIM_ROUND_FROM_ZERO:
        return copysign(ceil(fabs(x)), x);
    case STOCHSIM_ROUND_HALF_TO_ZERO:
        return copysign(ceil(fabs(x) - 0.5), x);
    case STOCHSIM_ROUND_HALF_FROM_ZERO:
        return round(x);
    default:
        return rint(x);
    }
}

/* For values that share this weight and bias. */
ALSO_FOR_AVX2 static void apply_with(const stochsim_layer *g, double weight, double bias,
                                     const double *in, size_t n, double *out) {
    for (size_t i = 0; g->kind == STOCHSIM_RESCALE && i < n; i++)
        out[i] = in[i] * weight + bias;
    for (size_t i = 0; g->kind == STOCHSIM_LEAKY_RELU && i < n; i++)
        out[i] = in[i] * (in[i] < 0 ? weight : 1);
    for (size_t i = 0; g->kind == STOCHSIM_QUANTISE && i < n; i++)
        out[i] =
            (rounded(clip(in[i] / weight + bias, g->low, g->high), g->rounding) - bias) * weight;
}

ALSO_FOR_AVX2 static void clip_all(const double *in, size_t n_values, double low, double high,
                                   double *out) {
    for (size_t i = 0; i < n_values; i++) {
        double raised = in[i] < low ? low : in[i];
        out[i] = raised > high ? high : raised;
    }
}

void apply_curve(const layer *l, const double *in, double *out) {
    const stochsim_layer *g = &l->given;
    size_t n_values = count_values(l->out);
    if (g->kind == STOCHSIM_RELU)
        clip_all(in, n_values, 0, INFINITY, out);
    else if (g->kind == STOCHSIM_CLIP)
        clip_all(in, n_values, g->low, g->high, out);
    else if (has_channel_numbers(l))
        for (size_t c = 0, n = n_values / g->n_outputs; c < g->n_outputs; c++)
            apply_with(g, g->weights[c], g->biases ? g->biases[c] : 0, in + c * n, n, out + c * n);
    else
        for (size_t i = 0; i < n_values; i++)
            out[i] = smooth_curve(g, in[i]);
}
