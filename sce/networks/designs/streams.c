#include "sce/networks/designs/streams.h"

#include "sce/networks/designs/adders.h"
#include "sce/networks/designs/weights.h"

#include <math.h>

static stochsim_status plan_sum(const layer_planner *p) {
    p->l->n_biases = p->l->given.biases || p->offset != 0;
    p->l->stage.is_bipolar = is_bipolar(p->design);
    return p->design->kind->plan_sum(p);
}

static stochsim_status plan_pool(const layer_planner *p) {
    layer *l = p->l;
    const stochsim_layer *g = &l->given;
    give_streams(p, p->scale, p->offset);
    if (g->kind == STOCHSIM_MAX_POOL) {
        l->stage.kind = STAGE_LARGEST;
        l->stage.n_products = l->n_window_inputs;
        l->stage.n_padded =
            (uint32_t)divide_up(l->stage.n_products, BUNDLE_PRODUCTS) * BUNDLE_PRODUCTS;
        l->stage.padding_code = 0;
        set_adder(l, "exact maximum", (adder_rule){.top = low_bits(MAX(p->design->bits, 8))});
        return STOCHSIM_OK;
    }
    if (is_padded(l) && (!g->averages_padding || g->padding[2] != l->asked_padding[2] ||
                         g->padding[3] != l->asked_padding[3]))
        return LAYER_INVALID(p->error, l,
                             "%s cannot average windows of different sizes; Hybrid can",
                             p->design->name);
    l->stage.kind = STAGE_SUM;
    TRY(encode_weights(p, true));
    set_adder(l, "uSADD", scaled_adder(l->stage.n_products));
    return STOCHSIM_OK;
}

static stochsim_status pass_on(const layer_planner *p, const char *hardware) {
    layer *l = p->l;
    l->summary.hardware = hardware;
    l->summary.input_scale = l->summary.input_offset = NAN;
    if (!p->before || p->before->summary.has_streams)
        give_streams(p, p->scale, p->offset);
    l->summary.has_counts = true;
    l->summary.has_values =
        !p->before || p->before->summary.has_values || l->given.kind != STOCHSIM_FLATTEN;
    if (p->before)
        l->summary.carrier = p->before->summary.carrier;
    return STOCHSIM_OK;
}

/* At 0 a rectifier of d bits errs by its scale / (2^d + 1). Unless d is given, that is kept within
 * a sixteenth of a typical value, which with no calibration is taken as 1: the paper's 4 bits. */
static uint32_t rectifier_bits(const layer_planner *p) {
    enum { MOST_BITS = 16, FEWEST_BITS = 4 };
    double typical = p->in.sum > 0 ? p->in.sum / p->in.n_values : 1;
    uint32_t bits = FEWEST_BITS, given = p->design->relu_bits;
    while (bits < MOST_BITS && 16 * p->scale > typical * (1U << bits))
        bits++;
    if (given && given + 2 < bits)
        TELL(keep_warning, p->network,
             "layer '%s': a rectifier of %u bits errs by up to %.3g, and typical values are %.3g; "
             "relu_bits=%u is sound here",
             p->l->given.name, given, p->scale / ((1U << given) + 1), typical, bits);
    return given ? given : bits;
}

/* A clip needs no hardware if the streams' own range has done it. A clip at 0 is a rectifier. */
static stochsim_status plan_clip(const layer_planner *p, double low, double high) {
    const double rounding = 1e-9 * p->scale;
    double bottom = is_bipolar(p->design) ? p->offset - p->scale : p->offset,
           top = p->offset + p->scale;
    if (top > high + rounding || (bottom < low - rounding && (low != 0 || p->offset != 0)))
        return LAYER_INVALID(p->error, p->l,
                             "%s cannot clip streams of %g to %g from %g to %g; Hybrid can",
                             p->design->name, bottom, top, low, high);
    if (bottom >= low - rounding)
        return pass_on(p, "within the streams' range");
    uint32_t half =
        1U << ((p->design->has_temporal_relu ? p->design->bits : rectifier_bits(p)) - 1);
    p->l->stage.kind = STAGE_RECTIFIER;
    p->l->stage.is_temporal = p->design->has_temporal_relu;
    if (p->design->has_temporal_relu)
        set_adder(p->l, "temporal uReLU", (adder_rule){.top = half, .threshold = half});
    else
        set_adder(p->l, "uReLU",
                  (adder_rule){.start = half, .top = 2 * half - 1, .threshold = half});
    give_streams(p, p->scale, 0);
    return STOCHSIM_OK;
}

static stochsim_status plan_circuit(const layer_planner *p) {
    layer *l = p->l;
    const stochsim_input *input = stochsim_input_at(l->given.circuit, 0);
    const stochsim_output *output = stochsim_output_at(l->given.circuit, 0);
    const char *coding = is_bipolar(p->design) ? "bipolar" : "unipolar";
    if (!input->is_stream || input->bipolar != is_bipolar(p->design) || p->offset != 0)
        return LAYER_INVALID(p->error, l,
                             "in %s a circuit is fed a %s stream with no offset, so declare its "
                             "input with stream() and that coding",
                             p->design->name, coding);
    if (output->n_bits > 1 || stochsim_output_wire(l->given.circuit, 0, 0) == SIZE_MAX)
        return LAYER_INVALID(p->error, l, "in %s a circuit's output must be one stream",
                             p->design->name);
    double of_zeros = stochsim_output_value(output, 0, 1),
           of_ones = stochsim_output_value(output, 1, 1);
    if (!(of_ones > of_zeros))
        return LAYER_INVALID(p->error, l, "%s", "its circuit's output must have a positive scale");
    l->stage.kind = STAGE_CIRCUIT;
    l->summary.hardware = "circuit";
    if (is_bipolar(p->design))
        give_streams(p, (of_ones - of_zeros) / 2, (of_ones + of_zeros) / 2);
    else
        give_streams(p, of_ones - of_zeros, of_zeros);
    return STOCHSIM_OK;
}

static stochsim_status plan_by_kind(const layer_planner *p) {
    layer *l = p->l;
    switch (l->given.kind) {
    case STOCHSIM_DENSE:
    case STOCHSIM_CONVOLUTION:
        return plan_sum(p);
    case STOCHSIM_AVERAGE_POOL:
    case STOCHSIM_MAX_POOL:
        return plan_pool(p);
    case STOCHSIM_FLATTEN:
        return pass_on(p, "wires");
    case STOCHSIM_RELU:
        return plan_clip(p, 0, INFINITY);
    case STOCHSIM_CLIP:
        return plan_clip(p, l->given.low, l->given.high);
    case STOCHSIM_ACTIVATION:
        return plan_circuit(p);
    case STOCHSIM_TANH:
    case STOCHSIM_SIGMOID:
        if (p->design->kind->absorbs_tanh && p->before && !p->before->summary.has_values)
            return pass_on(p, "in the layer before");
        return LAYER_INVALID(p->error, l, "%s has %s; Hybrid takes any layer", p->design->name,
                             !p->design->kind->absorbs_tanh
                                 ? "no tanh or sigmoid"
                                 : "tanh and sigmoid only straight after a layer with weights");
    default:
        return LAYER_INVALID(p->error, l, "%s cannot %s; Hybrid can", p->design->name,
                             l->given.kind == STOCHSIM_ADD ? "add two layers' results"
                             : l->given.kind == STOCHSIM_RESCALE
                                 ? "rescale streams, except in a layer's weights"
                                 : "do this to streams");
    }
}

stochsim_status plan_stream_layer(layer_planner *p) {
    const stochsim_network *network = p->network;
    layer *l = p->l;
    if (l->given.n_skipped[0])
        return LAYER_INVALID(p->error, l,
                             "in %s each layer reads the one before it; Hybrid takes branches",
                             p->design->name);
    for (const layer *later = network->layers + network->n_layers - 1; later > l; later--)
        if (later->given.kind != STOCHSIM_FLATTEN)
            p->next = later;
    p->before = l > network->layers ? l - 1 : NULL;
    p->scale = p->before ? p->before->summary.output_scale : network->input_scale;
    p->offset = p->before ? p->before->summary.output_offset : network->input_offset;
    l->typical_value = p->out.sum > 0 ? p->out.sum / p->out.n_values : 0;
    l->summary.input_scale = p->scale;
    l->summary.input_offset = p->offset;
    bool has_no_zero = fabs(p->offset) > p->scale || (p->offset > 0 && !is_bipolar(p->design));
    if (is_padded(l) && l->given.kind != STOCHSIM_MAX_POOL && has_no_zero)
        return LAYER_INVALID(p->error, l, "%s",
                             "its input's streams cannot stand for the padding's 0");
    l->stage.padding_code = (uint32_t)code_of(p->design, -p->offset / p->scale);
    return plan_by_kind(p);
}
