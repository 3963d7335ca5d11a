/* Hybrid and SplitOr: values become streams before each layer that has weights, and are counted
 * after it. */
#include "sce/networks/designs/planner.h"
#include "sce/networks/designs/weights.h"

/* The network's own inputs are checked in each run. */
static bool is_never_negative(const stochsim_network *network, size_t index) {
    return index == NOWHERE || network->layers[index].is_never_negative;
}

static bool keeps_from_negative(const stochsim_network *network, const layer *l) {
    const stochsim_layer *g = &l->given;
    switch (g->kind) {
    case STOCHSIM_RELU:
    case STOCHSIM_SIGMOID:
        return true;
    case STOCHSIM_CLIP:
        return g->low >= 0 || (g->high >= 0 && is_never_negative(network, l->inputs[0]));
    case STOCHSIM_ACTIVATION:
        /* A bipolar output may stay positive, as a rectifier's does; a run finds out. */
        return true;
    case STOCHSIM_ADD:
        return is_never_negative(network, l->inputs[0]) && is_never_negative(network, l->inputs[1]);
    default:
        for (size_t i = 0; g->weights && i < g->n_weights; i++)
            if (g->weights[i] < 0 || (g->biases && i < g->n_outputs && g->biases[i] < 0))
                return false;
        return is_never_negative(network, l->inputs[0]);
    }
}

static stochsim_status plan_sum(stochsim_network *network, layer *l, value_range in,
                                stochsim_error *error) {
    const stochsim_design *design = &network->design;
    bool is_split = design->kind == DESIGN_SPLIT_OR;
    if (is_split && (in.lowest < 0 || !is_never_negative(network, l->inputs[0])))
        return LAYER_INVALID(error, l, "%s",
                             "SplitOr's inputs are unipolar, but this layer's can be negative");
    l->stage = STAGE_SUM;
    l->has_multipliers = l->accumulates = l->summary.has_counts = true;
    l->counting = is_split ? COUNT_SPLIT_OR : COUNT_SIGNED;
    l->summary.hardware = is_split ? "AND, OR and up-down counter" : "AND and up-down counter";
    l->summary.input_scale = largest_in(in) > 0 ? largest_in(in) : 1;
    l->summary.weight_scale = fit_weights(network, l, 0, design->clip);
    if (!network->is_calibrated && design->clip == 0)
        l->summary.weight_scale = MAX(l->summary.weight_scale, 1);
    l->summary.input_offset = 0;
    l->gain = l->summary.input_scale * l->summary.weight_scale;
    TRY(encode_weights(network, l, 0, true, error));
    l->adder.leak = is_split ? l->n_counted / 2 : 0;
    return STOCHSIM_OK;
}

stochsim_status plan_binary_layer(stochsim_network *network, size_t index, value_range in,
                                  stochsim_error *error) {
    layer *l = &network->layers[index];
    l->summary.carrier = index;
    l->is_never_negative = keeps_from_negative(network, l);
    if (has_weights(l))
        return plan_sum(network, l, in, error);
    l->stage = l->given.kind == STOCHSIM_ACTIVATION ? STAGE_CIRCUIT : STAGE_BINARY;
    l->summary.hardware = l->stage == STAGE_CIRCUIT ? "circuit" : "binary";
    return STOCHSIM_OK;
}
