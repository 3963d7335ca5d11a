#include "apps/cli/sweep/costs.h"

row_cost estimate_row_cost(const workload *w, uint32_t length) {
    const stochsim_experiment *e = w->experiment;
    stochsim_error error;
    stochsim_options *options = NULL;
    row_cost cost = {0};
    stochsim_shared_cost *shared = flag(w->args, "lanes") ? &cost.shared : NULL;
    must(options_at_length(e, length, &options, &error), &error);
    must(w->job.kind == JOB_SEGMENT
             ? stochsim_estimate_segment_cost(e, length, &cost.lane, shared, &error)
             : stochsim_estimate_shared_cost(e->circuit, options, &cost.lane, shared, &error),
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
