/* UGemm, Apc and Mux: each layer hands its streams to the next. A stream of value v stands for the
 * model's offset + scale * v. */
#include "sce/networks/designs/planner.h"
#include "sce/networks/designs/weights.h"

#include <math.h>

/* Btanh needs many cycles to cross its states, and those grow with the weight scale. */
static const double USUAL_APC_CLIP = 2.5;
static const double MOST_STATES = 1 << 28;

typedef struct {
    stochsim_network *network;
    const stochsim_design *design;
    layer *l;
    const layer *before, *next; /* Either may be NULL. The next is past any flattening. */
    double scale, offset;       /* Of the input. */
    value_range in;
    stochsim_error *error;
} planner;

static bool is_next(const planner *p, stochsim_layer_kind kind) {
    return p->next && p->next->given.kind == kind;
}

static void give_streams(const planner *p, double scale, double offset) {
    layer *l = p->l;
    l->summary.output_scale = scale;
    l->summary.output_offset = offset;
    l->summary.has_streams = l->summary.has_counts = true;
    l->summary.is_bipolar = is_bipolar(p->design);
    l->gain = l->summary.is_bipolar ? 2 * scale : scale;
    l->base = l->summary.is_bipolar ? offset - scale : offset;
}

static void set_adder(layer *l, const char *hardware, adder_rule rule) {
    l->summary.hardware = hardware;
    l->adder = rule;
    l->state_bits = bits_for(rule.top);
    l->summary.n_states = rule.top + 1;
}

/* It emits a 1 for every n ones, in either coding. */
static adder_rule scaled_adder(uint32_t n) {
    return (adder_rule){.top = 2 * n - 1, .threshold = n, .payout = n};
}

/* Its state is what the output owes, in halves if bipolar, and rests in the middle. Unless a depth
 * is given, it cannot fill up within 2^bits cycles. */
static adder_rule owing_adder(const planner *p) {
    enum { DEEPEST = 29 };
    uint32_t n = p->l->n_counted, halves = is_bipolar(p->design), depth = p->design->depth;
    uint32_t middle = 1U << (MIN(depth ? depth : bits_for(n) + p->design->bits + 2, DEEPEST) - 1);
    return (adder_rule){middle,     2 * middle - 1,        halves, halves ? n - 1 : 0,
                        middle + 1, .payout = 1U << halves};
}

/* UnarySim's later adder, in halves. Its test is strict, and it is clamped to 2^(depth - 2). */
static adder_rule fsu_adder(const planner *p) {
    enum { USUAL_DEPTH = 12 };
    uint32_t n = p->l->n_counted, scale = p->design->is_scaled ? n : 1;
    uint32_t middle = 1U << ((p->design->depth ? p->design->depth : USUAL_DEPTH) - 1);
    return (adder_rule){middle,
                        2 * middle,
                        1,
                        is_bipolar(p->design) ? n - scale : 0,
                        middle + 2 * scale + 1,
                        .payout = 2 * scale};
}

static stochsim_status encode(const planner *p, double weight_scale) {
    p->l->summary.weight_scale = weight_scale;
    return encode_weights(p->network, p->l, p->offset,
                          p->network->is_calibrated || p->design->clip != 0, p->error);
}

static double weight_scale_of(const planner *p, double usual_clip) {
    if (!p->network->is_calibrated && p->design->clip == 0)
        return 1;
    return fit_weights(p->network, p->l, p->offset,
                       p->design->clip != 0 ? p->design->clip : usual_clip);
}

/* The adder clips the sum at its output's scale, which can be that of a clip that follows. */
static stochsim_status plan_unscaled(const planner *p, value_range out) {
    double scale = MAX(weight_scale_of(p, 0) * p->scale, largest_in(out));
    if (is_next(p, STOCHSIM_CLIP) && p->next->given.high > 0 && p->next->given.high <= scale) {
        scale = p->next->given.high;
        p->l->summary.has_values = false;
    }
    if (is_next(p, STOCHSIM_ACTIVATION))
        scale = 1;
    TRY(encode(p, scale / p->scale));
    p->l->clips_sums = true;
    if (p->l->summary.clipped_weights > 0 && p->design->clip == 0)
        TELL(keep_warning, p->network,
             "layer '%s': '%s' needs its sums on a scale of %.4g, which clips %.3g%% of its "
             "weights; "
             "scale its inputs down, or use Hybrid",
             p->l->given.name, p->next ? p->next->given.name : "", scale,
             100 * p->l->summary.clipped_weights);
    if (p->design->has_fsu_adder)
        set_adder(p->l, "uMUL and FSU adder", fsu_adder(p));
    else
        set_adder(p->l,
                  p->design->kind == DESIGN_UGEMM ? "uMUL and uNSADD" : "XNOR, counter and uNSADD",
                  owing_adder(p));
    give_streams(p, scale, 0);
    return STOCHSIM_OK;
}

static stochsim_status plan_scaled(const planner *p) {
    layer *l = p->l;
    TRY(encode(p, weight_scale_of(p, 0)));
    if (p->design->kind == DESIGN_MUX)
        set_adder(l, "XNOR and MUX", (adder_rule){.top = 1, .threshold = 1, .payout = 1});
    else if (p->design->has_fsu_adder)
        set_adder(l, "uMUL and scaled FSU adder", fsu_adder(p));
    else
        set_adder(l, "uMUL and uSADD", scaled_adder(l->n_products));
    if (l->adder.threshold > l->adder.top)
        return LAYER_INVALID(
            p->error, l, "a scaled FSU adder of %u inputs never emits at this depth; give depth=%u",
            l->n_products, bits_for(l->n_products) + 3);
    if (p->design->kind == DESIGN_MUX)
        l->state_bits = l->summary.n_states = 0;
    give_streams(p, l->n_products * p->scale * l->summary.weight_scale, 0);
    return STOCHSIM_OK;
}

/* The variance of a cycle's bipolar sum, on the inputs that calibration saw. */
static double variance_of_sum(const planner *p) {
    const layer *l = p->l;
    /* Values with an offset are seldom negative, so their mean is that of their magnitudes. */
    double about_offset =
        (p->in.squares - 2 * p->offset * p->in.sum) / p->in.n_values + p->offset * p->offset;
    double squares = 0, of_inputs = fmax(about_offset, 0) / (p->scale * p->scale);
    for (size_t i = 0; i < l->given.n_weights; i++) {
        double weight = l->given.weights[i] / l->summary.weight_scale;
        squares += MIN(weight * weight, 1);
    }
    return l->n_products - squares / l->out.channels * MIN(of_inputs, 1);
}

/* A counter of r states gives about tanh(r sum / 2 variance), and sigmoid(x) is (1 + tanh(x / 2))
 * / 2. A step of a MUX has a variance of about 1, and of a parallel counter, of up to n. The
 * counter's steps overshoot each end by 0.583 deviations (Siegmund), which acts like further
 * states. None of that holds with too few states, so calibration raises the weight scale until
 * there are enough. */
static stochsim_status plan_squashed(const planner *p) {
    enum { FEWEST_STANH_STATES = 6 };
    layer *l = p->l;
    bool is_sigmoid = is_next(p, STOCHSIM_SIGMOID), is_mux = p->design->kind == DESIGN_MUX;
    bool is_fitted = p->in.n_values > 0 && !p->design->n_states;
    double weight_scale = weight_scale_of(p, USUAL_APC_CLIP), n = l->n_window_inputs + l->n_biases;
    double unit = p->scale / (is_sigmoid ? 2 : 1), half = n * unit * weight_scale;
    if (is_fitted) {
        half = is_mux ? MAX(ceil(half), FEWEST_STANH_STATES / 2.0) : MAX(half, 1.6 * sqrt(n) + 1);
        weight_scale = half / (n * unit);
    }
    TRY(encode(p, weight_scale));
    if (is_fitted && !is_mux)
        half = MAX(half * variance_of_sum(p) / n + 0.5 - 0.583 * sqrt(variance_of_sum(p)), 1);
    if (2 * half > MOST_STATES && !p->design->n_states)
        return LAYER_INVALID(p->error, l, "its activation needs %.3g states, and the limit is 2^28",
                             2 * half);
    uint32_t middle = p->design->n_states ? p->design->n_states / 2 : MAX(nearest_code(half), 1);
    set_adder(
        l, is_mux ? "XNOR, MUX and Stanh" : "XNOR, counter and Btanh",
        (adder_rule){middle, 2 * middle - 1, 1, l->n_counted, middle, 0, !p->design->reads_after});
    give_streams(p, is_sigmoid ? 0.5 : 1, is_sigmoid ? 0.5 : 0);
    l->summary.has_values = false;
    return STOCHSIM_OK;
}

/* The last layer's counts are added up, as no stream has to carry them. */
static stochsim_status plan_counted(const planner *p) {
    layer *l = p->l;
    if (p->next)
        return LAYER_INVALID(
            p->error, p->next,
            "in Apc, what follows '%s' must be tanh, sigmoid or a circuit; Hybrid takes any layer",
            l->given.name);
    TRY(encode(p, weight_scale_of(p, 0)));
    l->summary.hardware = "XNOR, counter and accumulator";
    l->accumulates = l->summary.has_counts = true;
    l->gain = 2 * p->scale * l->summary.weight_scale;
    l->base = -l->gain / 2 * l->n_counted;
    return STOCHSIM_OK;
}

static stochsim_status plan_sum(const planner *p, value_range out) {
    const stochsim_design *design = p->design;
    layer *l = p->l;
    l->stage = STAGE_SUM;
    l->has_multipliers = true;
    l->n_biases = l->given.biases || p->offset != 0;
    l->is_bipolar = is_bipolar(design);
    l->counting = design->kind == DESIGN_MUX ? COUNT_SELECTED
                  : design->is_approximate   ? COUNT_APPROXIMATE
                                             : COUNT_EXACT;
    if (design->kind == DESIGN_UGEMM)
        return design->is_scaled ? plan_scaled(p) : plan_unscaled(p, out);
    if (is_next(p, STOCHSIM_TANH) || is_next(p, STOCHSIM_SIGMOID))
        return plan_squashed(p);
    if (design->kind == DESIGN_MUX)
        return plan_scaled(p);
    return is_next(p, STOCHSIM_ACTIVATION) ? plan_unscaled(p, out) : plan_counted(p);
}

static stochsim_status plan_pool(const planner *p) {
    layer *l = p->l;
    const stochsim_layer *g = &l->given;
    give_streams(p, p->scale, p->offset);
    if (g->kind == STOCHSIM_MAX_POOL) {
        l->stage = STAGE_LARGEST;
        l->n_products = l->n_window_inputs;
        l->n_padded = (uint32_t)divide_up(l->n_products, CHUNK_PRODUCTS) * CHUNK_PRODUCTS;
        l->padding_code = 0;
        set_adder(l, "exact maximum", (adder_rule){.top = low_bits(MAX(p->design->bits, 8))});
        return STOCHSIM_OK;
    }
    if (has_padding(l) && (!g->averages_padding || g->padding[2] != l->asked_padding[2] ||
                           g->padding[3] != l->asked_padding[3]))
        return LAYER_INVALID(p->error, l,
                             "%s cannot average windows of different sizes; Hybrid can",
                             p->design->name);
    l->stage = STAGE_SUM;
    TRY(encode_weights(p->network, l, 0, true, p->error));
    set_adder(l, "uSADD", scaled_adder(l->n_products));
    return STOCHSIM_OK;
}

static stochsim_status pass_on(const planner *p, const char *hardware) {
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
static uint32_t rectifier_bits(const planner *p) {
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

/* A clip that the streams' own range has done, or a rectifier. */
static stochsim_status plan_clip(const planner *p, double low, double high) {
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
    p->l->stage = STAGE_RECTIFIER;
    if (p->design->has_temporal_relu)
        set_adder(p->l, "temporal uReLU", (adder_rule){.top = half, .threshold = half});
    else
        set_adder(p->l, "uReLU", (adder_rule){half, 2 * half - 1, .threshold = half});
    give_streams(p, p->scale, 0);
    return STOCHSIM_OK;
}

static stochsim_status plan_circuit(const planner *p) {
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
    l->stage = STAGE_CIRCUIT;
    l->summary.hardware = "circuit";
    if (is_bipolar(p->design))
        give_streams(p, (of_ones - of_zeros) / 2, (of_ones + of_zeros) / 2);
    else
        give_streams(p, of_ones - of_zeros, of_zeros);
    return STOCHSIM_OK;
}

static stochsim_status plan(const planner *p, value_range out) {
    layer *l = p->l;
    const layer *carrier = p->before ? &p->network->layers[p->before->summary.carrier] : NULL;
    switch (l->given.kind) {
    case STOCHSIM_DENSE:
    case STOCHSIM_CONVOLUTION:
        return plan_sum(p, out);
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
        if (p->design->kind != DESIGN_UGEMM && carrier && !p->before->summary.has_values)
            return pass_on(p, "in the layer before");
        return LAYER_INVALID(p->error, l, "%s has %s; Hybrid takes any layer", p->design->name,
                             p->design->kind == DESIGN_UGEMM
                                 ? "no tanh or sigmoid"
                                 : "tanh and sigmoid only straight after a layer with weights");
    default:
        return LAYER_INVALID(p->error, l, "%s cannot %s; Hybrid can", p->design->name,
                             l->given.kind == STOCHSIM_ADD
                                 ? "add two layers' results"
                                 : "rescale streams, except in a layer's weights");
    }
}

stochsim_status plan_stream_layer(stochsim_network *network, size_t index, value_range in,
                                  value_range out, stochsim_error *error) {
    layer *l = &network->layers[index];
    planner p = {network,
                 &network->design,
                 l,
                 index ? l - 1 : NULL,
                 NULL,
                 network->input_scale,
                 network->input_offset,
                 in,
                 error};
    l->typical_value = out.sum > 0 ? out.sum / out.n_values : 0;
    for (size_t i = network->n_layers; --i > index;)
        if (network->layers[i].given.kind != STOCHSIM_FLATTEN)
            p.next = &network->layers[i];
    if (l->given.n_skipped[0])
        return LAYER_INVALID(error, l,
                             "in %s each layer reads the one before it; Hybrid takes branches",
                             p.design->name);
    if (p.before) {
        p.scale = p.before->summary.output_scale;
        p.offset = p.before->summary.output_offset;
    }
    l->summary.carrier = index;
    l->summary.input_scale = p.scale;
    l->summary.input_offset = p.offset;
    if (has_padding(l) && l->given.kind != STOCHSIM_MAX_POOL &&
        (p.offset > p.scale || p.offset < -p.scale || (p.offset > 0 && !is_bipolar(p.design))))
        return LAYER_INVALID(error, l, "%s",
                             "its input's streams cannot stand for the padding's 0");
    l->padding_code = code_of(p.design, -p.offset / p.scale);
    return plan(&p, out);
}
