#include "sce/networks/designs/weights.h"

#include <math.h>

/* A bias is the weight of an input of ones. It undoes the offset for the weights as they are
 * clipped. */
static double weight_at(const layer *l, size_t neuron, size_t input, double input_offset) {
    if (l->is_bare)
        return 0;
    const double *weights = l->given.weights + neuron * l->n_window_inputs;
    if (input < l->n_window_inputs)
        return weights[input];
    double bias = l->given.biases ? l->given.biases[neuron] : 0;
    for (size_t i = 0; input_offset != 0 && i < l->n_window_inputs; i++)
        bias += input_offset *
                fmax(fmin(weights[i], l->summary.weight_scale), -l->summary.weight_scale);
    return bias / l->summary.input_scale / l->n_biases;
}

double fit_weights(const layer_planner *p, double clip) {
    enum { MOST_BIASES = 64 };
    layer *l = p->l;
    if (l->is_bare)
        return 1;
    double largest = 0, squares = 0, bias = 0;
    for (size_t i = 0; i < l->given.n_weights; i++) {
        largest = MAX(largest, fabs(l->given.weights[i]));
        squares += l->given.weights[i] * l->given.weights[i];
    }
    double scale =
        clip != 0 ? MIN(largest, clip * sqrt(squares / (double)l->given.n_weights)) : largest;
    l->summary.weight_scale = scale;
    for (size_t neuron = 0; l->n_biases && neuron < l->out.channels; neuron++)
        bias = MAX(bias, fabs(weight_at(l, neuron, l->n_window_inputs, p->offset)));
    if (bias > scale && l->stage.multiplier != MULTIPLIER_CONDITIONAL)
        l->n_biases = (uint32_t)ceil(MIN(bias / scale, MOST_BIASES));
    scale = MAX(scale, bias / MAX(l->n_biases, 1));
    return scale > 0 ? scale : 1;
}

stochsim_status count_products(const layer_planner *p) {
    enum { SMALL_COUNTER = 8, COUNTER = 16 };
    layer *l = p->l;
    layer_stage *s = &l->stage;
    uint32_t n = s->shape.n_inputs + l->n_biases;
    s->n_products = s->n_counted = n;
    if (s->counting == COUNT_SELECTED)
        s->n_counted = 1;
    if (s->counting == COUNT_APPROXIMATE)
        s->n_counted =
            n <= SMALL_COUNTER ? SMALL_COUNTER : (uint32_t)divide_up(n, COUNTER) * COUNTER;
    if (s->counting == COUNT_SPLIT_OR) {
        /* Each negative gate is counted from its limit down, and the leak takes that off again. */
        s->adder.leak = (uint32_t)divide_up(n, s->or_group) * s->or_limit;
        s->n_counted = 2 * s->adder.leak;
    }
    s->n_padded = (uint32_t)divide_up(n, BUNDLE_PRODUCTS) * BUNDLE_PRODUCTS;
    l->summary.fan_in = l->n_window_inputs + l->n_biases;
    l->summary.n_chunks = s->n_chunks;
    l->summary.n_products = has_weights(l) ? l->summary.fan_in * count_values(l->out) : 0;
    if (MAX(s->n_padded, s->n_counted) >> MOST_PLANES)
        return LAYER_INVALID(p->error, l, "a cycle's count is limited to %d bits", MOST_PLANES);
    return STOCHSIM_OK;
}

/* The places past the products, and those of a pool, have a weight of 1. */
stochsim_status encode_weights(const layer_planner *p, bool may_clip) {
    const double rounding = 1 + 1e-9;
    layer *l = p->l;
    layer_stage *s = &l->stage;
    TRY(count_products(p));
    s->weights = weight_codes_new((size_t)l->out.channels * s->n_padded);
    if (!s->weights)
        return NO_MEMORY(p->error);
    size_t n_clipped = 0;
    for (size_t neuron = 0; neuron < l->out.channels; neuron++) {
        for (size_t i = 0; i < s->n_padded; i++) {
            bool is_weight = has_weights(l) && i < s->n_products;
            double weight =
                is_weight ? weight_at(l, neuron, i, p->offset) / l->summary.weight_scale : 1;
            if (weight < 0 && p->design->is_unipolar)
                return LAYER_INVALID(
                    p->error, l,
                    "output %zu has a negative weight or bias, and the coding is unipolar", neuron);
            if (fabs(weight) > rounding && !may_clip)
                return LAYER_INVALID(p->error, l,
                                     "a weight or bias of output %zu needs a stream of %.4g, which "
                                     "is past 1; give samples to calibrate with",
                                     neuron, weight);
            n_clipped += fabs(weight) > rounding;
            s->weights->words[neuron * s->n_padded + i] =
                sign_and_magnitude(code_of(p->design, weight));
        }
    }
    if (has_weights(l))
        l->summary.clipped_weights = (double)n_clipped / s->n_products / l->out.channels;
    return STOCHSIM_OK;
}
