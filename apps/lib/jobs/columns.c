#include "apps/lib/jobs/columns.h"

#include "apps/lib/jobs/catalog.h"
#include "apps/lib/jobs/pipeline.h"

#include <stdlib.h>

static void describe_setting(const stochsim_experiment *e, const stochsim_setting *setting,
                             stochsim_table *row) {
    if (stochsim_setting_applies(setting, e->circuit, e->options))
        set_cell(row, setting->column, stochsim_options_cell(e->options, setting->name));
    else if (!setting->is_column_optional)
        set_text(row, setting->column, "");
}

/* Describes the settings whose scopes lie from `first` to `last`. */
static void describe_scopes(const stochsim_experiment *e, stochsim_scope first, stochsim_scope last,
                            stochsim_table *row) {
    const stochsim_setting *setting = NULL;
    for (size_t i = 0; (setting = stochsim_setting_at(i)); i++)
        if (setting->column && setting->scope >= first && setting->scope <= last)
            describe_setting(e, setting, row);
}

void describe_other_settings(const stochsim_experiment *e, stochsim_table *row) {
    const stochsim_setting *setting = NULL;
    for (size_t i = 0; (setting = stochsim_setting_at(i)); i++)
        if (setting->column && setting->scope > STOCHSIM_FOR_POINTS &&
            (setting->sweep_depth || setting->scope > STOCHSIM_FOR_FILTERS))
            describe_setting(e, setting, row);
}

static void describe_params(const stochsim_circuit *circuit, stochsim_table *row) {
    const stochsim_param *param = NULL;
    for (size_t i = 0; (param = stochsim_param_at(circuit, i)); i++) {
        column_name column;
        snprintf(column.text, sizeof column.text, PARAM_PREFIX "%s", param->name);
        set_cell(row, column.text, cell_of_text(param->value));
    }
}

void correct_cell(stochsim_table *row, const char *column, stochsim_cell cell) {
    size_t next = row->next;
    set_cell(row, column, cell);
    row->next = next;
}

static void correct_whole(stochsim_table *row, const char *column, uint64_t value) {
    correct_cell(row, column, (stochsim_cell){STOCHSIM_WHOLE, {.whole = value}});
}

void describe_yosys(const stochsim_summary *circuit, stochsim_table *row) {
    if (circuit->yosys_version)
        set_text(row, "yosys_version", circuit->yosys_version);
}

void describe_circuit(const stochsim_experiment *e, stochsim_table *row) {
    set_text(row, "circuit", e->summary->name);
    describe_scopes(e, STOCHSIM_FOR_BUILDING, STOCHSIM_FOR_NUMBERS, row);
    correct_whole(row, "length", e->lengths[0]);
    describe_params(e->circuit, row);
    describe_yosys(e->summary, row);
}

void describe_cost(const stochsim_cost *cost, stochsim_table *row) {
    set_whole(row, "gates", cost->gates);
    set_whole(row, "flip_flops", cost->flip_flops);
    set_whole(row, "source_gates", cost->source_gates);
    set_whole(row, "source_flip_flops", cost->source_flip_flops);
    set_whole(row, "ideal_sources", cost->ideal_sources);
    set_whole(row, "cycles", cost->cycles);
    set_number(row, "toggles_per_cycle", cost->toggles_per_cycle);
}

void describe_shared_cost(const stochsim_shared_cost *cost, stochsim_table *row) {
    set_whole(row, "lanes", cost->lanes);
    set_whole(row, "shared_gates", cost->shared_gates);
    set_whole(row, "shared_flip_flops", cost->shared_flip_flops);
    set_whole(row, "uncosted_sources", cost->uncosted_sources);
    set_number(row, "shared_toggles_per_cycle", cost->shared_toggles_per_cycle);
    set_number(row, "gates_per_lane", cost->gates_per_lane);
    set_number(row, "flip_flops_per_lane", cost->flip_flops_per_lane);
    set_number(row, "toggles_per_lane_cycle", cost->toggles_per_lane_cycle);
}

static void describe_names(const prepared_job *job, stochsim_table *row) {
    const char *name = job->experiment->summary->name;
    const built_in *origin =
        job->kind == JOB_FILTER ? built_in_behind(job->experiment->circuit) : NULL;
    bool is_form = origin && origin->filter;
    set_text(row, "job", JOB_NAMES[job->kind]);
    if (job->kind == JOB_FILTER)
        set_text(row, "filter", is_form ? origin->filter : name);
    set_text(row, "circuit", is_form ? origin->form : name);
}

void describe_settings(const prepared_job *job, stochsim_table *row) {
    const stochsim_experiment *e = job->experiment;
    describe_names(job, row);
    describe_scopes(e, STOCHSIM_FOR_BUILDING, STOCHSIM_FOR_RUNS, row);
    correct_whole(row, "length", e->lengths[0]);
    describe_params(e->circuit, row);
    if (job->model.has_own_threshold)
        set_whole(row, PARAM_PREFIX "threshold", (uint64_t)job->model.params[0]);
    if (job->kind == JOB_EVAL) {
        describe_scopes(e, STOCHSIM_FOR_POINTS, STOCHSIM_FOR_POINTS, row);
        if (job->points->grid)
            correct_whole(row, "grid", job->points->grid);
        set_text(row, "fixed_inputs", job->points->fixed_inputs);
        set_whole(row, "trials", pools_trials(job) ? e->n_trials : 1);
    }
    set_whole(row, "trial", e->first_trial);
}

void describe_trial(uint32_t trial, uint32_t length, stochsim_table *row) {
    correct_whole(row, "length", length);
    correct_whole(row, "trial", trial);
}

void describe_trials(const prepared_job *job, const stochsim_experiment *study,
                     stochsim_table *row) {
    (job->kind == JOB_EVAL ? correct_whole : set_whole)(row, "trials", study->n_trials);
}

void describe_frames(const prepared_job *job, stochsim_table *row) {
    const given_picture *background = &job->frames->background;
    const char *unnamed = background->where == NOT_GIVEN ? "" : "background";
    if (job->kind == JOB_SEGMENT || background->where != NOT_GIVEN)
        set_text(row, "background", background->name ? base_name(background->name) : unnamed);
    stochsim_scope own = job->kind == JOB_SEGMENT ? STOCHSIM_FOR_MASKS : STOCHSIM_FOR_FILTERS;
    describe_scopes(job->experiment, STOCHSIM_FOR_FRAMES, STOCHSIM_FOR_FRAMES, row);
    describe_scopes(job->experiment, own, own, row);
}

static void count_site(void *n_sites, const char *name, const char *site_class) {
    (void)name, (void)site_class;
    ++*(size_t *)n_sites;
}

stochsim_status count_sites(const stochsim_experiment *e, uint32_t length, size_t *n_sites,
                            stochsim_error *error) {
    *n_sites = 0;
    return each_site_of_pipeline(e, length, count_site, n_sites, error);
}

void describe_scoring(const prepared_job *job, size_t n_sites, stochsim_table *row) {
    const stochsim_summary *summary = job->experiment->summary;
    const char *own_model = summary->has_exact ? summary->name : "";
    set_whole(row, "sites", n_sites);
    set_text(row, "exact_model", job->model.built_in ? job->model.built_in->name : own_model);
    describe_yosys(summary, row);
}

void describe_run(const char *engine_name, double seconds, stochsim_table *row) {
    number_text rounded;
    snprintf(rounded.text, sizeof rounded.text, "%.4g", seconds);
    set_text(row, "version", stochsim_version());
    set_text(row, "engine", engine_name);
    set_number(row, "seconds", strtod(rounded.text, NULL));
}
