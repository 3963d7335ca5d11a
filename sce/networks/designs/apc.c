/* Apc multiplies with XNOR gates, counts the products in each cycle with a parallel counter, and
 * turns those counts into a stream with Btanh. */
#include "sce/networks/designs/adders.h"

#include <math.h>

enum { IS_APPROXIMATE, READS_AFTER };

static const setting_row OPTIONS[] = {
    DESIGN_OPTION("counter", own[IS_APPROXIMATE], CHOICE("KIND", "which", "exact", "approximate")),
    STATES_OPTION,
    DESIGN_OPTION("read_after", own[READS_AFTER], SWITCH("reads Btanh's state after its step")),
    RELU_BITS_OPTION,
    {.offset = 0}};

static const char BENT_PART[] = "the curve of its counter and Btanh";

/* The variance of a cycle's bipolar sum, on the inputs that calibration saw. */
static double variance_of_sum(const layer_planner *p) {
    const layer *l = p->l;
    /* Values with an offset are seldom negative, so their mean is that of their magnitudes. */
    double about_offset =
        (p->in.squares - 2 * p->offset * p->in.sum) / p->in.n_values + p->offset * p->offset;
    double squares = 0, of_inputs = fmax(about_offset, 0) / (p->scale * p->scale);
    for (size_t i = 0; i < l->given.n_weights; i++) {
        double weight = l->given.weights[i] / l->summary.weight_scale;
        squares += MIN(weight * weight, 1);
    }
    return l->stage.n_products - squares / l->out.channels * MIN(of_inputs, 1);
}

/* One step must not cross most of the states. */
static double enough_states(double half, double fan_in) {
    return MAX(half, 1.6 * sqrt(fan_in) + 1);
}

/* A step's variance is at most the fan-in, and calibration shows how much less. The steps overshoot
 * each end by 0.583 deviations (Siegmund), which acts like further states. */
static stochsim_status plan_btanh(const layer_planner *p) {
    double half = 0;
    TRY(scale_tanh_sum(p, enough_states, &half));
    if (is_tanh_fitted(p)) {
        double variance = variance_of_sum(p);
        half = MAX(half * variance / p->l->summary.fan_in + 0.5 - 0.583 * sqrt(variance), 1);
    }
    p->l->bent_by_correlation = BENT_PART;
    return set_tanh_counter(p, "XNOR, counter and Btanh", half, !p->design->own[READS_AFTER]);
}

static stochsim_status plan_sum(const layer_planner *p) {
    bool is_approximate = p->design->own[IS_APPROXIMATE];
    p->l->stage.counting = is_approximate ? COUNT_APPROXIMATE : COUNT_EXACT;
    p->l->bent_by_correlation = is_approximate ? BENT_PART : NULL;
    if (is_tanh_or_sigmoid_next(p))
        return plan_btanh(p);
    if (!p->next)
        return scale_accumulated_sum(p, "XNOR, counter and accumulator");
    if (!is_next(p, STOCHSIM_ACTIVATION))
        return LAYER_INVALID(
            p->error, p->next,
            "in Apc, what follows '%s' must be tanh, sigmoid or a circuit; Hybrid takes any layer",
            p->l->given.name);
    TRY(scale_clipped_sum(p));
    set_adder(p->l, "XNOR, counter and uNSADD", unscaled_adder(p));
    return STOCHSIM_OK;
}

const design_kind APC_DESIGN = {.name = "Apc",
                                .options = OPTIONS,
                                .multiplier = MULTIPLIER_GATE,
                                .fits_inputs = true,
                                .absorbs_tanh = true,
                                .plan_sum = plan_sum};
