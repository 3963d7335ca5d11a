#include "sce/networks/designs/binary.h"

#include "sce/networks/designs/channel_scales.h"
#include "sce/networks/designs/row_scales.h"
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
    case STOCHSIM_MULTIPLY:
    case STOCHSIM_CONCATENATE:
        return is_never_negative(network, l->inputs[0]) && is_never_negative(network, l->inputs[1]);
    case STOCHSIM_QUANTISE:
        return (g->low >= 0 && !g->biases) || is_never_negative(network, l->inputs[0]);
    default:
        for (size_t i = 0; g->weights && i < g->n_weights; i++)
            if (g->weights[i] < 0 || (g->biases && i < g->n_outputs && g->biases[i] < 0))
                return false;
        return is_never_negative(network, l->inputs[0]);
    }
}

stochsim_status require_unipolar_inputs(const layer_planner *p) {
    if (p->in.lowest < 0 || !is_never_negative(p->network, p->l->inputs[0]))
        return LAYER_INVALID(p->error, p->l,
                             "%s's inputs are unipolar, but this layer's can be negative",
                             p->design->name);
    return STOCHSIM_OK;
}

/* An OR gate is not linear, so a network is trained for its operands as they are. They are scaled
 * only where they would not fit. */
static void fit_layer(const layer_planner *p) {
    stochsim_layer_summary *s = &p->l->summary;
    bool has_or_gates = p->l->stage.counting == COUNT_SPLIT_OR;
    s->input_scale = largest_in(p->in) > 0 ? largest_in(p->in) : 1;
    s->input_offset = 0;
    s->weight_scale = fit_weights(p, p->design->clip);
    if ((!p->network->is_calibrated || has_or_gates) && p->design->clip == 0)
        s->weight_scale = MAX(s->weight_scale, 1);
    if (has_or_gates)
        s->input_scale = MAX(s->input_scale, 1);
    p->l->gain = s->input_scale * s->weight_scale;
}

stochsim_status plan_accumulated_sum(const layer_planner *p, const char *hardware) {
    layer *l = p->l;
    uint32_t scales = p->design->scales;
    l->stage.accumulates = l->summary.has_counts = true;
    l->summary.hardware = hardware;
    l->summary.has_channel_scales = l->surveys || l->input_scales;
    if (l->input_scales && scales == SCALES_BY_ROW)
        return LAYER_INVALID(p->error, l, "%s",
                             "it is given scales, but row scales are found in each run");
    if (scales == SCALES_BY_ROW ||
        (scales == SCALES_BY_CHANNEL && !l->summary.has_channel_scales && !l->is_bare))
        return plan_chunks(p);
    fit_layer(p);
    if (!l->summary.has_channel_scales)
        return encode_weights(p, true);
    l->lowest_input = p->in.lowest;
    l->summary.clipped_weights = 0;
    TRY(count_products(p));
    return l->input_scales ? encode_channel_weights(p->design, l, p->error) : STOCHSIM_OK;
}

stochsim_status plan_binary_layer(const layer_planner *p) {
    layer *l = p->l;
    l->is_never_negative = keeps_from_negative(p->network, l);
    if (has_weights(l))
        return p->design->kind->plan_sum(p);
    l->stage.kind = l->given.kind == STOCHSIM_ACTIVATION ? STAGE_CIRCUIT : STAGE_NONE;
    l->summary.hardware = l->stage.kind == STAGE_CIRCUIT ? "circuit" : "binary";
    return STOCHSIM_OK;
}
