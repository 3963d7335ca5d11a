#include "sce/networks/model/ranges.h"

#include "sce/networks/model/exact.h"

#include <math.h>
#include <string.h>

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
