#include "apps/cli/sweep/costs.h"

#include "apps/cli/cell_libraries.h"
#include "apps/lib/jobs/mapped_job.h"

void map_row_cost(const workload *w, stochsim_engine *engine, uint32_t length, row_cost *cost) {
    stochsim_error error;
    mapping_request request = {
        .library = library_of_choices(&w->choices), .engine = engine, .length = length};
    if (request.library)
        must(map_job(&w->job, &request, &cost->mapped, &error), &error);
}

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
    if (!chosen_liberty(&w->choices))
        return;
    describe_mapped_cost(&cost->mapped, row);
    set_text(row, "yosys_version", stochsim_cell_library_yosys(library_of_choices(&w->choices)));
}
