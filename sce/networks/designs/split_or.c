/* SplitOr, as in ACOUSTIC and GEO, adds products with an OR gate for each sign of the weights. */
#include "sce/networks/designs/binary.h"

#include <math.h>

enum { GROUP };

static const setting_row OPTIONS[] = {
    DESIGN_OPTION("group", own[GROUP], WHOLE("N", "all", 2, 1 << 15, "the products at a gate")),
    {.offset = 0}};

static stochsim_status plan_sum(const layer_planner *p) {
    layer_stage *s = &p->l->stage;
    uint32_t asked = p->design->own[GROUP], fan_in = p->l->n_window_inputs;
    TRY(require_unipolar_inputs(p));
    s->counting = COUNT_SPLIT_OR;
    s->or_group = MAX(asked && asked < fan_in ? asked : fan_in, 2);
    p->l->bent_by_correlation = "its OR gates";
    return plan_accumulated_sum(p, "AND, OR and up-down counter");
}

/* The mean sum of the products at one OR gate. */
static double load_of_gates(const layer *l, value_range in) {
    double weights = 0;
    for (size_t i = 0; i < l->given.n_weights; i++)
        weights += fabs(l->given.weights[i]) / l->summary.weight_scale;
    double mean_input = in.sum / in.n_values / l->summary.input_scale;
    return mean_input * weights / l->out.channels / l->stage.n_counted;
}

static void review_inputs(const layer *l, value_range in, stochsim_text_visitor *visit,
                          void *context) {
    const double noticeable_load = 0.1; /* An OR gate then loses a twentieth of its sum. */
    if (load_of_gates(l, in) > noticeable_load)
        TELL(visit, context,
             "layer '%s': the products at an OR gate add up to %.2f on average, so it saturates; "
             "choose a smaller group, unless the network was trained for that",
             l->given.name, load_of_gates(l, in));
}

const design_kind SPLIT_OR_DESIGN = {.name = "SplitOr",
                                     .options = OPTIONS,
                                     .is_binary = true,
                                     .multiplier = MULTIPLIER_GATE,
                                     .plan_sum = plan_sum,
                                     .review_inputs = review_inputs};
