#include "sce/networks/model/ranges.h"

#include "sce/networks/model/exact.h"

#include <math.h>
#include <string.h>

/* Clipping this little is within the streams' noise. */
static const double SLIGHT_EXCESS = 1.05;

typedef struct {
    const stochsim_network *network;
    value_range *ranges;
} survey;

/* What follows a circuit with no exact model is NaN, and is left out. */
static void widen(value_range *range, const double *values, size_t n_values) {
    for (size_t i = 0; i < n_values; i++) {
        if (!isfinite(values[i]))
            continue;
        range->lowest = MIN(range->lowest, values[i]);
        range->highest = MAX(range->highest, values[i]);
        range->sum += fabs(values[i]);
        range->squares += values[i] * values[i];
        range->n_values++;
    }
}

static void note_result(void *context, size_t sample, size_t index, const double *values) {
    (void)sample;
    const survey *s = context;
    widen(&s->ranges[index + 1], values, count_values(s->network->layers[index].out));
}

stochsim_status find_ranges(const stochsim_network *network, size_t n_samples, const double *inputs,
                            value_range *ranges, stochsim_error *error) {
    memset(ranges, 0, (network->n_layers + 1) * sizeof *ranges);
    widen(ranges, inputs, n_samples * count_values(network->input));
    return run_model(network, n_samples, inputs, note_result, &(survey){network, ranges}, error);
}

static bool clips_unasked(const layer *l) {
    return l->clips_sums && l->summary.has_values;
}

bool may_saturate(const stochsim_network *network) {
    bool may = network->has_circuits || network->design.kind == DESIGN_SPLIT_OR;
    for (size_t i = 0; i < network->n_layers; i++)
        may |= clips_unasked(&network->layers[i]);
    return may;
}

/* The mean sum of the products at one OR gate. */
static double load_of_gates(const layer *l, value_range in) {
    double weights = 0;
    for (size_t i = 0; i < l->given.n_weights; i++)
        weights += fabs(l->given.weights[i]) / l->summary.weight_scale;
    return in.sum / in.n_values / l->summary.input_scale * weights / l->out.channels / l->n_counted;
}

void doubt_ranges(const stochsim_network *network, const value_range *ranges,
                  stochsim_text_visitor *visit, void *context) {
    const double noticeable_load = 0.1; /* An OR gate then loses a twentieth of its sum. */
    for (size_t i = 0; i < network->n_layers; i++) {
        const layer *l = &network->layers[i];
        value_range in = ranges[l->inputs[0] + 1], out = ranges[i + 1];
        bool is_rectified = i + 1 < network->n_layers && l[1].stage == STAGE_RECTIFIER;
        double reach = is_rectified ? out.highest : largest_in(out);
        if (clips_unasked(l) && reach > SLIGHT_EXCESS * l->summary.output_scale)
            TELL(visit, context,
                 "layer '%s': its adder clips its sums at %.4g, and the model's reach %.4g; %s",
                 l->given.name, l->summary.output_scale, reach,
                 network->is_calibrated ? "a circuit takes no more"
                                        : "give samples to calibrate with");
        if (l->counting == COUNT_SPLIT_OR && load_of_gates(l, in) > noticeable_load)
            TELL(visit, context,
                 "layer '%s': the products at an OR gate add up to %.2f on average, so it "
                 "saturates; choose a "
                 "smaller group, unless the network was trained for that",
                 l->given.name, load_of_gates(l, in));
        if (l->stage != STAGE_CIRCUIT || !is_binary(&network->design))
            continue;
        double low = activation_input(l, -1);
        if (in.highest > SLIGHT_EXCESS || in.lowest < low + 1 - SLIGHT_EXCESS)
            TELL(visit, context,
                 "layer '%s': its circuit takes values from %g to 1, so those from %.4g to %.4g "
                 "are clipped, in `exact` too",
                 l->given.name, low, in.lowest, in.highest);
    }
}
