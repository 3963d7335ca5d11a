#include "apps/cli/sweep/costs.h"

row_cost estimate_row_cost(const workload *w, uint32_t length) {
    const stochsim_experiment *e = w->experiment;
    size_t mask = w->job.kind == JOB_SEGMENT ? w->job.model.output : SIZE_MAX;
    stochsim_error error;
    stochsim_options *options = NULL;
    row_cost cost = {0};
    must(options_at_length(e, length, &options, &error), &error);
    must(stochsim_estimate_mask_cost(e->circuit, options, mask, &cost.lane,
                                     flag(w->args, "lanes") ? &cost.shared : NULL, &error),
         &error);
    if (cost.lane.ideal_sources)
        note("note: the costs leave out ideal sources, which have no hardware; the column "
             "ideal_sources counts them");
    stochsim_options_free(options);
    return cost;
}

void describe_row_cost(const workload *w, const row_cost *cost, stochsim_table *row) {
    describe_cost(&cost->lane, row);
    if (flag(w->args, "lanes"))
        describe_shared_cost(&cost->shared, row);
}
