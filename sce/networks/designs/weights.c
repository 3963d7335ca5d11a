#include "sce/networks/designs/weights.h"

#include <math.h>

/* A bias is the weight of an input of ones. It undoes the offset for the weights as they are
 * clipped. */
static double weight_at(const layer *l, size_t neuron, size_t input, double input_offset) {
    const double *weights = l->given.weights + neuron * l->n_window_inputs;
    if (input < l->n_window_inputs)
        return weights[input];
    double bias = l->given.biases ? l->given.biases[neuron] : 0;
    for (size_t i = 0; input_offset != 0 && i < l->n_window_inputs; i++)
        bias += input_offset *
                fmax(fmin(weights[i], l->summary.weight_scale), -l->summary.weight_scale);
    return bias / l->summary.input_scale / l->n_biases;
}

double fit_weights(const stochsim_network *network, layer *l, double input_offset, double clip) {
    enum { MOST_BIASES = 64 };
    double largest = 0, squares = 0, bias = 0;
    for (size_t i = 0; i < l->given.n_weights; i++) {
        largest = MAX(largest, fabs(l->given.weights[i]));
        squares += l->given.weights[i] * l->given.weights[i];
    }
    double scale =
        clip != 0 ? MIN(largest, clip * sqrt(squares / (double)l->given.n_weights)) : largest;
    l->summary.weight_scale = scale;
    for (size_t neuron = 0; l->n_biases && neuron < l->out.channels; neuron++)
        bias = MAX(bias, fabs(weight_at(l, neuron, l->n_window_inputs, input_offset)));
    if (bias > scale && network->design.kind != DESIGN_UGEMM)
        l->n_biases = (uint32_t)ceil(MIN(bias / scale, MOST_BIASES));
    scale = MAX(scale, bias / MAX(l->n_biases, 1));
    return scale > 0 ? scale : 1;
}

static void count_products(const stochsim_network *network, layer *l) {
    enum { SMALL_COUNTER = 8, COUNTER = 16 };
    uint32_t n = l->n_products = l->n_window_inputs + l->n_biases;
    uint32_t n_places = n;
    l->n_counted = n;
    if (l->counting == COUNT_SELECTED)
        l->n_counted = 1;
    if (l->counting == COUNT_APPROXIMATE)
        l->n_counted =
            n <= SMALL_COUNTER ? SMALL_COUNTER : (uint32_t)divide_up(n, COUNTER) * COUNTER;
    if (l->counting == COUNT_SPLIT_OR) {
        uint32_t asked = network->design.or_group;
        l->or_group = MAX(asked && asked < n ? asked : n, 2);
        l->n_counted = 2 * (uint32_t)divide_up(n, l->or_group);
        n_places = l->n_counted / 2 * l->or_group + 1;
    }
    l->n_padded = (uint32_t)divide_up(n_places, CHUNK_PRODUCTS) * CHUNK_PRODUCTS;
    l->summary.fan_in = n;
    l->summary.n_products = l->has_multipliers ? n * count_values(l->out) : 0;
}

stochsim_status encode_weights(stochsim_network *network, layer *l, double input_offset,
                               bool may_clip, stochsim_error *error) {
    const stochsim_design *design = &network->design;
    const double rounding = 1 + 1e-9;
    count_products(network, l);
    if (l->n_padded >> MOST_PLANES)
        return LAYER_INVALID(error, l, "with its last group filled up, its fan-in is past %d",
                             MOST_FAN_IN);
    l->codes = ARENA_ARRAY(&network->memory, uint32_t, (size_t)l->out.channels * l->n_padded);
    if (!l->codes)
        return NO_MEMORY(error);
    size_t n_clipped = 0;
    for (size_t neuron = 0; neuron < l->out.channels; neuron++) {
        for (size_t i = 0; i < l->n_padded; i++) {
            bool is_weight = l->has_multipliers && i < l->n_products;
            double weight =
                is_weight ? weight_at(l, neuron, i, input_offset) / l->summary.weight_scale : 1;
            if (weight < 0 && design->is_unipolar)
                return LAYER_INVALID(
                    error, l,
                    "output %zu has a negative weight or bias, and the coding is unipolar", neuron);
            if (fabs(weight) > rounding && !may_clip)
                return LAYER_INVALID(error, l,
                                     "a weight or bias of output %zu needs a stream of %.4g, which "
                                     "is past 1; give samples to calibrate with",
                                     neuron, weight);
            n_clipped += fabs(weight) > rounding;
            l->codes[neuron * l->n_padded + i] = code_of(design, weight);
        }
    }
    if (l->has_multipliers)
        l->summary.clipped_weights = (double)n_clipped / l->n_products / l->out.channels;
    return STOCHSIM_OK;
}
