#include "sce/networks/designs/adders.h"

#include "sce/networks/designs/weights.h"

stochsim_status check_states(const char *text, void *member, stochsim_error *error) {
    return *(uint32_t *)member % 2 ? INVALID(error, "states must be even, not %s", text)
                                   : STOCHSIM_OK;
}

bool is_next(const layer_planner *p, stochsim_layer_kind kind) {
    return p->next && p->next->given.kind == kind;
}

bool is_tanh_or_sigmoid_next(const layer_planner *p) {
    return is_next(p, STOCHSIM_TANH) || is_next(p, STOCHSIM_SIGMOID);
}

void give_streams(const layer_planner *p, double scale, double offset) {
    layer *l = p->l;
    l->summary.output_scale = scale;
    l->summary.output_offset = offset;
    l->summary.has_streams = l->summary.has_counts = true;
    l->summary.is_bipolar = is_bipolar(p->design);
    l->gain = l->summary.is_bipolar ? 2 * scale : scale;
    l->base = l->summary.is_bipolar ? offset - scale : offset;
}

void set_adder(layer *l, const char *hardware, adder_rule rule) {
    l->summary.hardware = hardware;
    l->stage.adder = rule;
    l->stage.state_bits = bits_for(rule.top);
    l->summary.n_states = rule.top + 1;
}

adder_rule scaled_adder(uint32_t n) {
    return (adder_rule){.top = 2 * n - 1, .threshold = n, .payout = n};
}

/* The state is what the output owes, in halves if it is bipolar, and rests in the middle. Unless a
 * depth is given, it cannot fill up within 2^bits cycles. */
adder_rule unscaled_adder(const layer_planner *p) {
    enum { DEEPEST = 29 };
    uint32_t n = p->l->stage.n_counted, halves = is_bipolar(p->design), depth = p->design->depth;
    uint32_t middle = 1U << (MIN(depth ? depth : bits_for(n) + p->design->bits + 2, DEEPEST) - 1);
    return (adder_rule){.start = middle,
                        .top = 2 * middle - 1,
                        .shift = halves,
                        .leak = halves ? n - 1 : 0,
                        .threshold = middle + 1,
                        .payout = 1U << halves};
}

static stochsim_status encode(const layer_planner *p, double weight_scale) {
    p->l->summary.weight_scale = weight_scale;
    return encode_weights(p, p->network->is_calibrated || p->design->clip != 0);
}

static double weight_scale_of(const layer_planner *p, double usual_clip) {
    if (!p->network->is_calibrated && p->design->clip == 0)
        return 1;
    return fit_weights(p, p->design->clip != 0 ? p->design->clip : usual_clip);
}

/* The adder clips the sum at its output's scale, which can be that of a clip that follows. */
stochsim_status scale_clipped_sum(const layer_planner *p) {
    layer *l = p->l;
    double scale = MAX(weight_scale_of(p, 0) * p->scale, largest_in(p->out));
    if (is_next(p, STOCHSIM_CLIP) && p->next->given.high > 0 && p->next->given.high <= scale) {
        scale = p->next->given.high;
        l->summary.has_values = false;
    }
    if (is_next(p, STOCHSIM_ACTIVATION))
        scale = 1;
    TRY(encode(p, scale / p->scale));
    l->clips_sums = true;
    if (l->summary.clipped_weights > 0 && p->design->clip == 0)
        TELL(keep_warning, p->network,
             "layer '%s': '%s' needs its sums on a scale of %.4g, which clips %.3g%% of its "
             "weights; scale its inputs down, or use Hybrid",
             l->given.name, p->next ? p->next->given.name : "", scale,
             100 * l->summary.clipped_weights);
    give_streams(p, scale, 0);
    return STOCHSIM_OK;
}

stochsim_status scale_divided_sum(const layer_planner *p) {
    TRY(encode(p, weight_scale_of(p, 0)));
    give_streams(p, p->l->stage.n_products * p->scale * p->l->summary.weight_scale, 0);
    return STOCHSIM_OK;
}

stochsim_status scale_accumulated_sum(const layer_planner *p, const char *hardware) {
    layer *l = p->l;
    TRY(encode(p, weight_scale_of(p, 0)));
    l->summary.hardware = hardware;
    l->stage.accumulates = l->summary.has_counts = true;
    l->gain = 2 * p->scale * l->summary.weight_scale;
    l->base = -l->gain / 2 * l->stage.n_counted;
    return STOCHSIM_OK;
}

bool is_tanh_fitted(const layer_planner *p) {
    return p->in.n_values > 0 && !p->design->n_states;
}

/* A counter of r states gives about tanh(r sum / 2 variance), where the variance is that of a step,
 * and sigmoid(x) is (1 + tanh(x / 2)) / 2. That does not hold with too few states. */
stochsim_status scale_tanh_sum(const layer_planner *p, double (*enough)(double half, double fan_in),
                               double *half) {
    /* The counter needs many cycles to cross its states, and those grow with the weight scale. */
    const double usual_clip = 2.5;
    double weight_scale = weight_scale_of(p, usual_clip);
    double fan_in = p->l->n_window_inputs + p->l->n_biases;
    double unit = p->scale / (is_next(p, STOCHSIM_SIGMOID) ? 2 : 1);
    *half = fan_in * unit * weight_scale;
    if (is_tanh_fitted(p)) {
        *half = enough(*half, fan_in);
        weight_scale = *half / (fan_in * unit);
    }
    return encode(p, weight_scale);
}

stochsim_status set_tanh_counter(const layer_planner *p, const char *hardware, double half,
                                 bool reads_before) {
    const double most_states = 1 << 28;
    layer *l = p->l;
    uint32_t given = p->design->n_states;
    if (2 * half > most_states && !given)
        return LAYER_INVALID(p->error, l, "its activation needs %.3g states, and the limit is 2^28",
                             2 * half);
    uint32_t middle = given ? given / 2 : (uint32_t)MAX(nearest_code(half), 1);
    set_adder(l, hardware,
              (adder_rule){.start = middle,
                           .top = 2 * middle - 1,
                           .shift = 1,
                           .leak = l->stage.n_counted,
                           .threshold = middle,
                           .reads_before = reads_before});
    bool is_sigmoid = is_next(p, STOCHSIM_SIGMOID);
    give_streams(p, is_sigmoid ? 0.5 : 1, is_sigmoid ? 0.5 : 0);
    l->summary.has_values = false;
    return STOCHSIM_OK;
}
