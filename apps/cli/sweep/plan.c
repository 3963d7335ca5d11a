#include "apps/cli/sweep/plan.h"

#include "apps/lib/upsets/upsets.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

static const char WARNING_COLUMN[] = "warning";

uint32_t trials_in_a_row(const sweep_plan *plan) {
    return pools_trials(&plan->workload.job) ? plan->grid.n_trials : 1;
}

bool sweeps_upsets(const sweep_plan *plan) {
    return flag(plan->workload.args, "upsets");
}

size_t rows_of_a_key(const sweep_plan *plan) {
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
    w->experiment->user_columns = &plan->user_columns;
    clear_open_row(&plan->layout);
    (sweeps_upsets(plan) ? describe_upset_settings : describe_settings)(&w->job, &plan->layout);
    require_memory(&plan->layout.memory);
}

void describe_origin(sweep_plan *plan, const row_cost *cost) {
    const workload *w = &plan->workload;
    if (cost)
        describe_cost(&cost->lane, &plan->layout);
    if (cost && flag(w->args, "lanes"))
        describe_shared_cost(&w->job, &cost->shared, &plan->layout);
    set_text(&plan->layout, "inputs_digest",
             text_of_digest(w->frames ? plan->frames_digest : w->points_digest).text);
    set_text(&plan->layout, "circuit_digest", text_of_digest(w->choices.circuit_digest).text);
    set_whole(&plan->layout, "format", SWEEP_FORMAT);
}

void describe_warnings(sweep_plan *plan, const char *warnings) {
    set_text(&plan->layout, job_column(&plan->workload.job, WARNING_COLUMN).text, warnings);
}

static bool may_displace_a_column(const char *user_column) {
    bool may = is_form_of_column(user_column, WARNING_COLUMN) ||
               is_form_of_column(user_column, SAMPLE_COLUMN) || is_shared_cost_column(user_column);
    for (size_t i = 0; stochsim_setting_at(i); i++)
        may |= stochsim_setting_at(i)->column &&
               is_form_of_column(user_column, stochsim_setting_at(i)->column);
    return may;
}

/* Says whether the combination at hand brings any such column that is new. */
static bool add_user_columns(sweep_plan *plan) {
    const stochsim_points *points = plan->workload.job.points;
    size_t n_before = plan->user_columns.names.count;
    for (size_t i = 0; points && i < points->columns.names.count; i++) {
        const char *column = points->columns.names.items[i];
        if (may_displace_a_column(column) && name_set_find(&plan->user_columns, column) == SIZE_MAX)
            name_set_add(&plan->user_columns, &plan->memory, column);
    }
    require_memory(&plan->memory);
    return plan->user_columns.names.count > n_before;
}

static void find_key_columns(sweep_plan *plan) {
    for (size_t index = 0; index < plan->grid.n_combinations;) {
        enter_combination(plan, index++);
        if (add_user_columns(plan)) {
            table_free(&plan->layout);
            index = 0;
        }
    }
}

static void declare_other_columns(sweep_plan *plan) {
    const workload *w = &plan->workload;
    if (sweeps_upsets(plan)) {
        declare_upset_totals(&w->job, &plan->layout);
    } else {
        job_declare_results(&w->job, &plan->layout);
        describe_scoring(&w->job, 0, &plan->layout);
    }
    describe_origin(plan, flag(w->args, "cost") ? &(row_cost){0} : NULL);
    describe_run("", 0, &plan->layout);
    describe_warnings(plan, "");
    require_memory(&plan->layout.memory);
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

/* Where one circuit has no state, say, the others' is still worth a study. A class that none of
 * them has would fault nothing, so some circuit must have sites in each. `lists` has each
 * fault-sites, and why no circuit so far has had all of it. */
static void check_site_classes(const run_choices *c, named_list *lists) {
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
        stochsim_each_site(c->circuit, c->options, ignore_site, NULL, &error) == STOCHSIM_OK)
        *failure = NULL;
    else if (*failure && !**failure)
        *failure = KEPT_TEXT("%s", error.message);
}

static void add_combination(sweep_plan *plan, size_t index) {
    const stochsim_experiment *e = plan->workload.experiment;
    declare_other_columns(plan);
    for (size_t i = 0; stochsim_setting_at(i); i++)
        if (stochsim_setting_applies(stochsim_setting_at(i), e->circuit, e->options))
            plan->applying |= setting_bit(i);
    if (!plan->unscored_circuit && plan->workload.job.points && e->rows == ROWS_SUMMARY &&
        !e->summary->has_exact && !sweeps_upsets(plan))
        plan->unscored_circuit = arena_text(&plan->memory, e->summary->name);
    PUSH(plan->combinations, (uint32_t)index);
    plan->total_work += work_in_a_trial(plan) * e->n_trials;
}

static void check_flags(const arguments *args) {
    if (flag(args, "lanes") && !flag(args, "cost"))
        die("--lanes shares out the sources' cost, so it needs --cost");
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
    find_key_columns(plan);
    for (size_t index = 0; index < plan->grid.n_combinations; index++) {
        enter_combination(plan, index);
        if (!is_new(&keys, &memory, key_of(&plan->layout, NULL)))
            continue;
        check_site_classes(&w->choices, &site_lists);
        add_combination(plan, index);
        n_rows += (double)(rows_of_a_key(plan) * w->experiment->n_lengths) * plan->grid.n_trials /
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
    table_free(&plan->layout);
    workload_close(&plan->workload);
    grid_free(&plan->grid);
    arena_free(&plan->memory);
}

static void list_points_and_outputs(sweep_plan *plan, resume_plan *stored) {
    const stochsim_experiment *e = plan->workload.experiment;
    const stochsim_points *points = plan->workload.job.points;
    stochsim_table *layout = &plan->layout;
    for (size_t o = 0; o < e->summary->n_outputs; o++) {
        set_text(layout, "output", stochsim_output_at(e->circuit, o)->name);
        resume_plan_add_value(stored, layout, "output",
                              spelt_cell(layout, stochsim_find_column(layout, "output")));
    }
    for (size_t i = 0; e->rows != ROWS_SUMMARY && i < points->n_inputs; i++) {
        const point_input *in = &points->inputs[i];
        for (size_t k = 0; k < count_codes(points, in); k++)
            resume_plan_add_value(
                stored, layout, in->column,
                text_of_number(stochsim_decode(&in->declared, in->codes[k])).text);
    }
    column_name sample = job_column(&plan->workload.job, SAMPLE_COLUMN);
    for (size_t k = 0; points->is_signal && k < points->n_points; k++)
        resume_plan_add_value(stored, layout, sample.text, text_of_whole(k).text);
}

void list_planned_values(sweep_plan *plan, resume_plan *stored) {
    const workload *w = &plan->workload;
    uint64_t listed_points = 0;
    EACH (length, plan->grid.lengths)
        resume_plan_add_value(stored, &plan->layout, "length", text_of_whole(*length).text);
    for (size_t index = 0; index < plan->grid.n_combinations; index++) {
        enter_combination(plan, index);
        describe_origin(plan, NULL);
        resume_plan_add(stored, &plan->layout, rows_of_a_key(plan));
        if (flag(w->args, "lanes"))
            resume_plan_add_value(
                stored, &plan->layout, job_column(&w->job, "lanes").text,
                text_of_whole(stochsim_options_whole(w->choices.options, "lanes")).text);
        if (w->frames || sweeps_upsets(plan) ||
            w->points_key + w->job.points->grid == listed_points)
            continue;
        listed_points = w->points_key + w->job.points->grid;
        list_points_and_outputs(plan, stored);
    }
}
