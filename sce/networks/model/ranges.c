#include "sce/networks/model/ranges.h"

#include <math.h>
#include <string.h>

typedef struct {
    const stochsim_network *network;
    value_range *ranges;
    result_visitor *visit;
    void *context;
} range_finder;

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

static void note_result(void *context, size_t sample, size_t index, const double *in,
                        const double *values) {
    const range_finder *f = context;
    widen(&f->ranges[index + 1], values, count_values(f->network->layers[index].out));
    if (f->visit)
        f->visit(f->context, sample, index, in, values);
}

stochsim_status find_ranges(const stochsim_network *network, size_t n_samples, const double *inputs,
                            value_range *ranges, result_visitor *visit, void *context,
                            stochsim_error *error) {
    memset(ranges, 0, (network->n_layers + 1) * sizeof *ranges);
    widen(ranges, inputs, n_samples * count_values(network->input));
    return run_model(network, n_samples, inputs, note_result,
                     &(range_finder){network, ranges, visit, context}, error);
}
