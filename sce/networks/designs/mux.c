/* Mux multiplies with XNOR gates, and passes one product in each cycle. Stanh computes a tanh or
 * sigmoid that follows. */
#include "sce/networks/designs/adders.h"

#include <math.h>

static const setting_row OPTIONS[] = {STATES_OPTION, RELU_BITS_OPTION, {.offset = 0}};

/* Stanh's gain is exactly half of its states, so that half is a whole number. */
static double enough_states(double half, double fan_in) {
    enum { FEWEST_STATES = 6 };
    (void)fan_in;
    return MAX(ceil(half), FEWEST_STATES / 2.0);
}

static stochsim_status plan_sum(const layer_planner *p) {
    layer *l = p->l;
    double half = 0;
    l->stage.counting = COUNT_SELECTED;
    if (is_tanh_or_sigmoid_next(p)) {
        TRY(scale_tanh_sum(p, enough_states, &half));
        return set_tanh_counter(p, "XNOR, MUX and Stanh", half, true);
    }
    /* This adder passes on what it gets, so it has no state. */
    l->summary.hardware = "XNOR and MUX";
    l->stage.adder = (adder_rule){.top = 1, .threshold = 1, .payout = 1};
    return scale_divided_sum(p);
}

static void review_length(const layer *l, uint32_t length, stochsim_text_visitor *visit,
                          void *context) {
    double n_states = l->summary.n_states, noise = l->summary.output_scale / sqrt(length);
    if (n_states * n_states > length)
        TELL(visit, context,
             "layer '%s': a Stanh of %.0f states needs about %.3g cycles to settle, and the run "
             "has %u",
             l->given.name, n_states, n_states * n_states, length);
    if (!l->summary.n_states && l->typical_value > 0 && noise > l->typical_value / 2)
        TELL(visit, context,
             "layer '%s': after %u cycles its MUX's noise is %.3g, and typical values are %.3g",
             l->given.name, length, noise, l->typical_value);
}

const design_kind MUX_DESIGN = {.name = "Mux",
                                .options = OPTIONS,
                                .multiplier = MULTIPLIER_GATE,
                                .fits_inputs = true,
                                .absorbs_tanh = true,
                                .plan_sum = plan_sum,
                                .review_length = review_length};
