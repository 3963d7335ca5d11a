/* SplitOr, as in ACOUSTIC and GEO, adds products with an OR gate for each sign of the weights.
 * With a limit of n it is REX-SC's OR-n, whose gates count up to n ones in a cycle. */
#include "sce/networks/designs/binary.h"

#include <math.h>

enum { GROUP, LIMIT };

static const setting_row OPTIONS[] = {
    DESIGN_OPTION("group", own[GROUP], WHOLE("N", "all", 2, 1 << 15, "the products at a gate")),
    DESIGN_OPTION("limit", own[LIMIT],
                  WHOLE("N", "1", 1, MOST_OR_LIMIT, "the ones that a gate counts")),
    DESIGN_OPTION("input_seed", first_seeds[0],
                  WHOLE("N", "none", 1, 1023, "of the first input's LFSR")),
    DESIGN_OPTION("weight_seed", first_seeds[1],
                  WHOLE("N", "none", 1, 1023, "of the first weight's LFSR")),
    {.offset = 0}};

static stochsim_status settle(stochsim_design *design, bool can_fix_scales, stochsim_error *error) {
    enum { FEWEST_BITS = 3, MOST_BITS = 10 };
    (void)can_fix_scales;
    uint32_t lower = MIN(design->first_seeds[0], design->first_seeds[1]),
             higher = MAX(design->first_seeds[0], design->first_seeds[1]);
    if (higher && (!lower || higher >> design->bits || design->sharing ||
                   design->bits < FEWEST_BITS || design->bits > MOST_BITS))
        return INVALID(error,
                       "input_seed and weight_seed go together, are below 2^bits, need %d to %d "
                       "bits, and take no sharing",
                       FEWEST_BITS, MOST_BITS);
    return STOCHSIM_OK;
}

static stochsim_status plan_sum(const layer_planner *p) {
    layer_stage *s = &p->l->stage;
    uint32_t asked = p->design->own[GROUP], fan_in = p->l->n_window_inputs;
    TRY(require_unipolar_inputs(p));
    s->counting = COUNT_SPLIT_OR;
    s->or_group = MAX(asked && asked < fan_in ? asked : fan_in, 2);
    s->or_limit = MIN(p->design->own[LIMIT], s->or_group);
    p->l->bent_by_correlation = "its OR gates";
    return plan_accumulated_sum(p, s->or_limit > 1 ? "AND, OR-n and up-down counter"
                                                   : "AND, OR and up-down counter");
}

/* The mean sum of the products at one OR gate. */
static double load_of_gates(const layer *l, value_range in) {
    double weights = 0;
    for (size_t i = 0; i < l->given.n_weights; i++)
        weights += fabs(l->given.weights[i]) / l->summary.weight_scale;
    double mean_input = in.sum / in.n_values / l->summary.input_scale;
    return mean_input * weights / l->out.channels / l->stage.n_counted * l->stage.or_limit;
}

static void review_inputs(const layer *l, value_range in, stochsim_text_visitor *visit,
                          void *context) {
    const double noticeable_load = 0.1; /* An OR gate then loses a twentieth of its sum. */
    /* Scales that are given come from training. */
    if (!l->input_scales &&
        load_of_gates(l, in) > noticeable_load * l->stage.or_limit * l->stage.or_limit)
        TELL(visit, context,
             "layer '%s': the products at an OR gate add up to %.2f on average, so it saturates; "
             "choose a smaller group, unless the network was trained for that",
             l->given.name, load_of_gates(l, in));
}

const design_kind SPLIT_OR_DESIGN = {.name = "SplitOr",
                                     .options = OPTIONS,
                                     .is_binary = true,
                                     .multiplier = MULTIPLIER_GATE,
                                     .settle = settle,
                                     .plan_sum = plan_sum,
                                     .review_inputs = review_inputs};
