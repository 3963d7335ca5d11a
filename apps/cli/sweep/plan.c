#include "apps/cli/sweep/plan.h"

#include "apps/cli/cell_libraries.h"
#include "apps/cli/io/row_file.h"
#include "apps/cli/sweep/keys.h"
#include "apps/lib/jobs/pipeline.h"
#include "apps/lib/upsets/upsets.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

uint32_t trials_in_a_row(const sweep_plan *plan) {
    return pools_trials(&plan->workload.job) ? plan->grid.n_trials : 1;
}

bool sweeps_upsets(const sweep_plan *plan) {
    return flag(plan->workload.args, "upsets");
}

size_t rows_in_a_run(const sweep_plan *plan) {
    return sweeps_upsets(plan) ? 1 : job_count_rows(&plan->workload.job);
}

const char *const *headlines_of(const sweep_plan *plan) {
    static const char *const OF_FLIPS[] = {"mean_error", "masked_share", NULL};
    static const char *const OF_STUCK_FAULTS[] = {"mean_error", "masked_share", "coverage", NULL};
    const arguments *args = plan->workload.args;
    if (!sweeps_upsets(plan))
        return job_headlines(plan->workload.job.kind);
    bool has_stuck = flag(args, "stuck-at") || strstr(flag_or(args, "fault-model", ""), "stuck");
    return has_stuck ? OF_STUCK_FAULTS : OF_FLIPS;
}

double work_in_a_trial(const sweep_plan *plan) {
    const stochsim_experiment *e = plan->workload.experiment;
    if (!sweeps_upsets(plan))
        return workload_lanes(&plan->workload) * e->lengths[e->n_lengths - 1];
    stochsim_error error;
    double lane_cycles = 0;
    must(foresee_upsets(&plan->workload.job, &lane_cycles, &error), &error);
    return MAX(lane_cycles, 1);
}

void enter_combination(sweep_plan *plan, size_t index) {
    workload *w = &plan->workload;
    workload_apply(w, grid_combination(&plan->grid, index), plan->grid.lengths.items,
                   plan->grid.lengths.count);
    w->experiment->is_part_of_study = true;
    clear_open_row(&plan->layout.row);
    (sweeps_upsets(plan) ? describe_upset_settings : describe_settings)(&w->job, &plan->layout.row);
    describe_other_settings(w->experiment, &plan->layout.row);
    require_memory(&plan->layout.row.memory);
}

void describe_origin(sweep_plan *plan, const row_cost *cost) {
    const workload *w = &plan->workload;
    stochsim_table *row = &plan->layout.row;
    if (cost)
        describe_row_cost(w, cost, row);
    const stochsim_cell_library *library = library_of_choices(&w->choices);
    uint64_t inputs_digest = w->frames ? plan->frames_digest : w->points_digest;
    set_text(
        row, "inputs_digest",
        text_of_digest(inputs_digest + (library ? stochsim_cell_library_digest(library) : 0)).text);
    set_text(row, "circuit_digest", text_of_digest(w->circuit_digest).text);
    describe_yosys(w->choices.summary, row);
    set_whole(row, "format", SWEEP_FORMAT);
}

static row_contents contents_of_rows(const sweep_plan *plan) {
    if (sweeps_upsets(plan))
        return UPSET_ROWS;
    if (plan->workload.job.kind != JOB_EVAL)
        return PICTURE_ROWS;
    return plan->workload.experiment->rows == ROWS_SUMMARY ? SUMMARY_ROWS : POINT_ROWS;
}

/* Adds the columns that the combination at hand will fill, besides those of its settings. */
static void add_result_columns(sweep_plan *plan) {
    const workload *w = &plan->workload;
    stochsim_table *row = &plan->layout.row;
    if (contents_of_rows(plan) == POINT_ROWS)
        layout_add_points(&plan->layout, w->job.points);
    if (sweeps_upsets(plan)) {
        declare_upset_totals(&w->job, row);
    } else {
        job_declare_results(&w->job, row);
        describe_scoring(&w->job, 0, row);
    }
    describe_origin(plan, has_cost_columns(w->args) ? &(row_cost){0} : NULL);
    describe_run("", 0, row);
    set_text(row, "warning", "");
    set_text(row, SUPERSEDED_COLUMN, "");
    require_memory(&row->memory);
}

static void find_columns(sweep_plan *plan) {
    for (size_t index = 0; index < plan->grid.n_combinations; index++) {
        enter_combination(plan, index);
        add_result_columns(plan);
    }
    layout_arrange(&plan->layout, contents_of_rows(plan));
}

/* Adds a key to a set, and says whether it was new. */
static bool is_new(name_set *set, arena *memory, uint64_t key) {
    number_text name = text_of_digest(key);
    if (name_set_find(set, name.text) != SIZE_MAX)
        return false;
    name_set_add(set, memory, name.text);
    require_memory(memory);
    return true;
}

static void ignore_site(void *context, const char *name, const char *site_class) {
    (void)context, (void)name, (void)site_class;
}

/* One circuit may lack a class of sites, such as its state, and the others are still worth a study.
 * But a class that no circuit has would fault nothing. So `lists` has each value of fault-sites,
 * with the error that it gave, until some circuit has sites in all of its classes. */
static void check_site_classes(const workload *w, named_list *lists) {
    const run_choices *c = &w->choices;
    stochsim_experiment strict = *w->experiment;
    strict.options = c->options;
    stochsim_error error;
    const char *patterns = stochsim_options_get(c->options, "fault-sites");
    size_t place = 0;
    while (place < lists->count && !same(lists->items[place].name, patterns))
        place++;
    if (place == lists->count)
        PUSH(*lists, (named_text){KEPT_TEXT("%s", patterns), ""});
    const char **failure = &lists->items[place].value;
    set_option(c->options, "empty-classes", "refuse");
    if (*failure &&
        each_site_of_pipeline(&strict, chosen_length(c), ignore_site, NULL, &error) == STOCHSIM_OK)
        *failure = NULL;
    else if (*failure && !**failure)
        *failure = KEPT_TEXT("%s", error.message);
}

static void add_combination(sweep_plan *plan, size_t index) {
    const stochsim_experiment *e = plan->workload.experiment;
    if (!plan->unscored_circuit && plan->workload.job.points && e->rows == ROWS_SUMMARY &&
        !e->summary->has_exact && !sweeps_upsets(plan))
        plan->unscored_circuit = arena_text(&plan->memory, e->summary->name);
    PUSH(plan->combinations, (uint32_t)index);
    plan->total_work += work_in_a_trial(plan) * e->n_trials;
}

static void check_flags(const arguments *args) {
    if (flag(args, "lanes") && !has_cost_columns(args))
        die("--lanes shares out the sources' cost, so it needs --cost or --liberty");
    if (!flag(args, "upsets") && (flag(args, "sample") || flag(args, "stuck-at")))
        die("--sample and --stuck-at need --upsets");
    if (flag(args, "upsets") && (flag(args, "output") || flag(args, "sheet") || flag(args, "rows")))
        die("--upsets gives a row of totals and no pictures, so it takes no --rows, -o or --sheet");
}

void plan_sweep(sweep_plan *plan) {
    workload *w = &plan->workload;
    arena memory = {0};
    name_set keys = {0};
    named_list site_lists = {0};
    double n_rows = 0;
    check_flags(w->args);
    set_option(w->choices.defaults, "summaries", "each-trial");
    set_option(w->choices.defaults, "empty-classes", "allow");
    plan->frames_digest = w->frames ? given_frames_digest(w->frames) : 0;
    find_columns(plan);
    for (size_t index = 0; index < plan->grid.n_combinations; index++) {
        enter_combination(plan, index);
        if (!is_new(&keys, &memory, run_key(&plan->layout, layout_cells(&plan->layout))))
            continue;
        check_site_classes(w, &site_lists);
        add_combination(plan, index);
        n_rows += (double)(rows_in_a_run(plan) * w->experiment->n_lengths) * plan->grid.n_trials /
                  trials_in_a_row(plan);
    }
    EACH (list, site_lists)
        if (list->value)
            die("%s", list->value);
    free(site_lists.items);
    arena_free(&memory);
    choices_check_params(&w->choices, w->args, plan->grid.names);
    refuse_if_too_many_rows(n_rows);
}

void plan_free(sweep_plan *plan) {
    free(plan->combinations.items);
    layout_free(&plan->layout);
    workload_close(&plan->workload);
    grid_free(&plan->grid);
    arena_free(&plan->memory);
}
