/* Hybrid multiplies streams of magnitudes, and counts each product up or down by its sign. */
#include "sce/networks/designs/binary.h"

static stochsim_status plan_sum(const layer_planner *p) {
    p->l->stage.counting = COUNT_SIGNED;
    return plan_accumulated_sum(p, "AND and up-down counter");
}

const design_kind HYBRID_DESIGN = {.name = "Hybrid",
                                   .is_binary = true,
                                   .multiplier = MULTIPLIER_GATE,
                                   .takes_correlated_products = true,
                                   .plan_sum = plan_sum};
