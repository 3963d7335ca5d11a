/* uGEMM (Wu et al., ISCA 2020) multiplies with uMUL, and adds with uNSADD or uSADD. */
#include "sce/networks/designs/adders.h"

#include <math.h>

enum { IS_SCALED, HAS_FSU_ADDER };

static const setting_row OPTIONS[] = {
    DESIGN_OPTION("coding", is_unipolar, CHOICE("CODING", "of all streams", "bipolar", "unipolar")),
    DESIGN_OPTION("scaled", own[IS_SCALED], SWITCH("divides each sum by its fan-in")),
    DESIGN_OPTION("adder", own[HAS_FSU_ADDER], CHOICE("KIND", "which adder", "paper", "fsu")),
    DESIGN_OPTION("depth", depth, WHOLE("N", "auto", 3, 29, "the bits of the adder's state")),
    DESIGN_OPTION("relu", has_temporal_relu, CHOICE("CODING", "a rectifier's", "rate", "temporal")),
    RELU_BITS_OPTION,
    DESIGN_OPTION("sobol_start", sobol_start,
                  WHOLE("N", "0", 0, STOCHSIM_MAX_LENGTH - 1, "the weights' first number")),
    DESIGN_OPTION("input_source", input_source, TEXT("KIND", NULL, "the inputs' numbers"),
                  .parse = parse_source),
    {.offset = 0}};

/* UnarySim's later adder, counted in halves. Its test is strict, and it is clamped to
 * 2^(depth - 2). */
static adder_rule fsu_adder(const layer_planner *p) {
    enum { USUAL_DEPTH = 12 };
    uint32_t n = p->l->stage.n_counted, scale = p->design->own[IS_SCALED] ? n : 1;
    uint32_t middle = 1U << ((p->design->depth ? p->design->depth : USUAL_DEPTH) - 1);
    return (adder_rule){.start = middle,
                        .top = 2 * middle,
                        .shift = 1,
                        .leak = is_bipolar(p->design) ? n - scale : 0,
                        .threshold = middle + 2 * scale + 1,
                        .payout = 2 * scale};
}

static stochsim_status plan_scaled(const layer_planner *p) {
    layer *l = p->l;
    TRY(scale_divided_sum(p));
    uint32_t n = l->stage.n_products;
    if (p->design->own[HAS_FSU_ADDER])
        set_adder(l, "uMUL and scaled FSU adder", fsu_adder(p));
    else
        set_adder(l, "uMUL and uSADD", scaled_adder(n));
    if (l->stage.adder.threshold > l->stage.adder.top)
        return LAYER_INVALID(
            p->error, l, "a scaled FSU adder of %u inputs never emits at this depth; give depth=%u",
            n, bits_for(n) + 3);
    return STOCHSIM_OK;
}

static stochsim_status plan_unscaled(const layer_planner *p) {
    TRY(scale_clipped_sum(p));
    if (p->design->own[HAS_FSU_ADDER])
        set_adder(p->l, "uMUL and FSU adder", fsu_adder(p));
    else
        set_adder(p->l, "uMUL and uNSADD", unscaled_adder(p));
    return STOCHSIM_OK;
}

/* Each product errs by about one count in a period, and no longer run mends that. A rectifier gives
 * many equal inputs, whose errors partly add up instead of cancelling. */
static void review_resolution(const layer_planner *p) {
    const layer *l = p->l;
    bool is_rectified = false;
    for (const layer *before = p->network->layers; before < l; before++)
        is_rectified |= before->stage.kind == STAGE_RECTIFIER;
    double n = l->stage.n_products, n_counts = sqrt(n) + (is_rectified ? n / 4 : 0);
    double noise = l->summary.output_scale *
                   (p->design->own[IS_SCALED] ? 1 + n_counts / n : n_counts) /
                   (1U << p->design->bits);
    if (l->typical_value > 0 && noise > l->typical_value / 4)
        TELL(keep_warning, p->network,
             "layer '%s': its sums may err by %.2g at any length, and typical values are %.2g, as "
             "its adder fixes the scale of "
             "its %.0f products; use more bits, a network that was trained for uGEMM, or Hybrid",
             l->given.name, noise, l->typical_value, n);
}

static stochsim_status plan_sum(const layer_planner *p) {
    p->l->stage.counting = COUNT_EXACT;
    TRY(p->design->own[IS_SCALED] ? plan_scaled(p) : plan_unscaled(p));
    review_resolution(p);
    return STOCHSIM_OK;
}

const design_kind UGEMM_DESIGN = {.name = "UGemm",
                                  .options = OPTIONS,
                                  .multiplier = MULTIPLIER_CONDITIONAL,
                                  .takes_correlated_products = true,
                                  .plan_sum = plan_sum};
