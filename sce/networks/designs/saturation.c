#include "sce/networks/designs/saturation.h"

#include "sce/networks/model/exact.h"

/* Clipping this little is within the streams' noise. */
static const double SLIGHT_EXCESS = 1.05;

static bool clips_unasked(const layer *l) {
    return l->clips_sums && l->summary.has_values;
}

bool may_saturate(const stochsim_network *network) {
    bool may = network->has_circuits || network->design.kind->review_inputs;
    for (size_t i = 0; i < network->n_layers; i++)
        may |= clips_unasked(&network->layers[i]);
    return may;
}

void review_ranges(const stochsim_network *network, const value_range *ranges,
                   stochsim_text_visitor *visit, void *context) {
    for (size_t i = 0; i < network->n_layers; i++) {
        const layer *l = &network->layers[i];
        value_range in = ranges[l->inputs[0] + 1], out = ranges[i + 1];
        bool is_rectified = i + 1 < network->n_layers && l[1].stage.kind == STAGE_RECTIFIER;
        double reach = is_rectified ? out.highest : largest_in(out);
        if (clips_unasked(l) && reach > SLIGHT_EXCESS * l->summary.output_scale)
            TELL(visit, context,
                 "layer '%s': its adder clips its sums at %.4g, and the model's reach %.4g; %s",
                 l->given.name, l->summary.output_scale, reach,
                 network->is_calibrated ? "a circuit takes no more"
                                        : "give samples to calibrate with");
        if (has_weights(l) && network->design.kind->review_inputs)
            network->design.kind->review_inputs(l, in, visit, context);
        if (l->stage.kind != STAGE_CIRCUIT || !network->design.is_binary)
            continue;
        double low = activation_input(l, -1);
        if (in.highest > SLIGHT_EXCESS || in.lowest < low + 1 - SLIGHT_EXCESS)
            TELL(visit, context,
                 "layer '%s': its circuit takes values from %g to 1, so those from %.4g to %.4g "
                 "are clipped, in `exact` too",
                 l->given.name, low, in.lowest, in.highest);
    }
}
