/* Hybrid and SplitOr: values become streams before each layer that has weights, and are counted
 * after it. */
#include "sce/networks/stages.h"
#include "sce/networks/weights.h"

static void doubt_or_gates(stochsim_network *network, const layer *l, value_range in) {
    const double noticeable_load = 0.1; /* An OR gate then loses a twentieth of its sum. */
    double weights = 0;
    for (size_t i = 0; i < l->given.n_weights; i++)
        weights += __builtin_fabs(l->given.weights[i]) / l->summary.weight_scale;
    double load =
        in.sum / in.n_values / l->summary.input_scale * weights / l->out.channels / l->n_counted;
    if (load > noticeable_load)
        APPEND(&network->memory, network->warnings,
               arena_printf(
                   &network->memory,
                   "layer '%s': the products at an OR gate add up to %.2f on average, so it "
                   "saturates; choose a smaller group, unless the network was trained for that",
                   l->given.name, load));
}

static stochsim_status plan_sum(stochsim_network *network, layer *l, value_range in,
                                stochsim_error *error) {
    const stochsim_design *design = &network->design;
    bool is_split = design->kind == DESIGN_SPLIT_OR;
    if (is_split && in.lowest < 0)
        return LAYER_INVALID(
            error, l, "SplitOr's inputs are unipolar, but this layer's go down to %.3g", in.lowest);
    l->stage = STAGE_SUM;
    l->has_multipliers = l->accumulates = l->summary.has_counts = true;
    l->counting = is_split ? COUNT_SPLIT_OR : COUNT_SIGNED;
    l->summary.hardware = is_split ? "AND, OR and up-down counter" : "AND and up-down counter";
    l->summary.input_scale = in.largest > 0 ? in.largest : 1;
    l->summary.weight_scale = fitting_weight_scale(network, l, 0, design->clip);
    if (!network->is_calibrated && design->clip == 0)
        l->summary.weight_scale = MAX(l->summary.weight_scale, 1);
    l->gain = l->summary.input_scale * l->summary.weight_scale;
    TRY(encode_weights(network, l, 0, true, error));
    l->adder.leak = is_split ? l->n_counted / 2 : 0;
    if (is_split && in.n_values > 0)
        doubt_or_gates(network, l, in);
    return STOCHSIM_OK;
}

stochsim_status plan_binary_layer(stochsim_network *network, size_t index, value_range in,
                                  stochsim_error *error) {
    layer *l = &network->layers[index];
    l->summary.carrier = index;
    if (has_weights(l))
        return plan_sum(network, l, in, error);
    l->stage = l->given.kind == STOCHSIM_ACTIVATION ? STAGE_CIRCUIT : STAGE_BINARY;
    l->summary.hardware = l->stage == STAGE_CIRCUIT ? "circuit" : "binary";
    return STOCHSIM_OK;
}
