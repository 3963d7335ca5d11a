/* Hybrid multiplies streams of magnitudes, and counts each product up or down by its sign. */
#include "sce/networks/designs/binary.h"

static const setting_row OPTIONS[] = {
    DESIGN_OPTION("scales", scales,
                  CHOICE("WHAT", "what one scale serves", "auto", "layer", "channel", "row")),
    CHUNK_OPTION,
    DESIGN_OPTION("shifts", has_shifts, SWITCH_ON("gives each place of the fan-in a mask")),
    DESIGN_OPTION("correction", corrects_biases, SWITCH_ON("takes the mean error off each bias")),
    DESIGN_OPTION("centred", centres_inputs, SWITCH_ON("gives each input channel an offset")),
    {.offset = 0}};

static stochsim_status settle(stochsim_design *design, bool can_fix_scales, stochsim_error *error) {
    if (design->scales == SCALES_BY_CHANNEL && !can_fix_scales)
        return INVALID(error, "channel scales need samples to calibrate with");
    if (design->scales == SCALES_UNSET)
        design->scales = can_fix_scales ? SCALES_BY_CHANNEL : SCALES_BY_ROW;
    return STOCHSIM_OK;
}

static stochsim_status plan_sum(const layer_planner *p) {
    p->l->stage.counting = COUNT_SIGNED;
    return plan_accumulated_sum(p, "AND and up-down counter");
}

const design_kind HYBRID_DESIGN = {.name = "Hybrid",
                                   .options = OPTIONS,
                                   .is_binary = true,
                                   .multiplier = MULTIPLIER_GATE,
                                   .takes_correlated_products = true,
                                   .settle = settle,
                                   .plan_sum = plan_sum};
