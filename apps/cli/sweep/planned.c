#include "apps/cli/sweep/planned.h"

#include "apps/cli/sweep/keys.h"
#include "sim/support/digest.h"

#include <stdlib.h>

static void add_value(planned_values *planned, const sweep_layout *layout, const char *column,
                      const char *cell) {
    size_t i = layout_find(layout, column);
    if (i != SIZE_MAX)
        vocabulary_add(&planned->vocabularies[i], cell);
}

static void add_points_and_outputs(planned_values *planned, sweep_plan *plan) {
    const stochsim_experiment *e = plan->workload.experiment;
    const stochsim_points *points = plan->workload.job.points;
    sweep_layout *layout = &plan->layout;
    for (size_t o = 0; o < e->summary->n_outputs; o++) {
        set_text(&layout->row, "output", stochsim_output_at(e->circuit, o)->name);
        add_value(planned, layout, "output",
                  spelt_cell(&layout->row, layout_find(layout, "output")));
    }
    for (size_t i = 0; e->rows != ROWS_SUMMARY && i < points->n_inputs; i++) {
        const point_input *in = &points->inputs[i];
        for (size_t k = 0; k < count_codes(points, in); k++)
            add_value(planned, layout, in->column,
                      text_of_number(stochsim_decode(&in->declared, in->codes[k])).text);
    }
    for (size_t k = 0; points->is_signal && k < points->n_points; k++)
        add_value(planned, layout, "sample", text_of_whole(k).text);
}

static void add_origin(planned_values *planned, uint64_t origin, size_t combination) {
    if (combination_of_origin(planned, origin) != SIZE_MAX)
        return;
    name_set_add(&planned->origins, &planned->memory, text_of_digest(origin).text);
    require_memory(&planned->memory);
    PUSH(planned->combinations, combination);
}

static void add_settings(planned_values *planned, sweep_plan *plan, size_t combination) {
    const workload *w = &plan->workload;
    row_cost cost = {.shared.lanes = (uint32_t)stochsim_options_whole(w->choices.options, "lanes")};
    describe_origin(plan, has_cost_columns(w->args) ? &cost : NULL);
    const char *const *cells = layout_cells(&plan->layout);
    for (size_t i = 0; i < planned->n_columns; i++)
        if (plan->layout.roles[i] == KEY_COMBINATION || plan->layout.roles[i] == FIXED_SETTING)
            vocabulary_add(&planned->vocabularies[i], cells[i]);
    add_origin(planned, origin_key(&plan->layout, cells), combination);
    if (w->choices.summary->yosys_version)
        add_origin(planned, named_origin_key(&plan->layout, cells), combination);
    planned->most_rows_in_a_run = MAX(planned->most_rows_in_a_run, rows_in_a_run(plan));
}

planned_values list_planned_values(sweep_plan *plan) {
    const workload *w = &plan->workload;
    size_t n_columns = layout_count(&plan->layout);
    planned_values planned = {.n_columns = n_columns, .vocabularies = NEW(vocabulary, n_columns)};
    uint64_t listed_points = 0;
    EACH (length, plan->grid.lengths)
        add_value(&planned, &plan->layout, "length", text_of_whole(*length).text);
    for (size_t index = 0; index < plan->grid.n_combinations; index++) {
        enter_combination(plan, index);
        add_settings(&planned, plan, index);
        if (w->frames || sweeps_upsets(plan) ||
            w->points_key + w->job.points->grid == listed_points)
            continue;
        listed_points = w->points_key + w->job.points->grid;
        add_points_and_outputs(&planned, plan);
    }
    for (size_t i = 0; i < n_columns; i++)
        vocabulary_sort(&planned.vocabularies[i]);
    return planned;
}

size_t combination_of_origin(const planned_values *planned, uint64_t origin) {
    size_t i = name_set_find(&planned->origins, text_of_digest(origin).text);
    return i < planned->combinations.count ? planned->combinations.items[i] : SIZE_MAX;
}

void planned_values_free(planned_values *planned) {
    for (size_t i = 0; i < planned->n_columns; i++)
        vocabulary_free(&planned->vocabularies[i]);
    free(planned->vocabularies);
    free(planned->combinations.items);
    arena_free(&planned->memory);
}
