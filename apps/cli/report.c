#include "apps/cli/report.h"

#include "apps/cli/clean_circuits.h"
#include "apps/lib/jobs/columns.h"
#include "apps/lib/jobs/pipeline.h"

void show_note(void *unused, const char *text) {
    (void)unused;
    note("note: %s", text);
}

void show_warning(void *unused, const char *text) {
    (void)unused;
    note("warning: %s", text);
}

void warn_of_run(const run_choices *c) {
    stochsim_error error;
    stochsim_experiment *e = experiment_of_choices(c);
    e->n_trials = 1;
    must(each_warning_of_pipeline(e, show_warning, NULL, &error), &error);
    stochsim_experiment_free(e);
}

FILE *summary_stream(const arguments *args) {
    bool is_taken = same(flag_or(args, "csv", ""), "-") || same(flag_or(args, "curve", ""), "-");
    return is_taken ? stderr : stdout;
}

static const char *option(const run_choices *c, const char *name) {
    return stochsim_options_get(c->options, name);
}

static void print_faults(const run_choices *c, FILE *file) {
    stochsim_error error;
    size_t n_sites = 0;
    stochsim_experiment *e = experiment_of_choices(c);
    must(count_sites(e, e->lengths[0], &n_sites, &error), &error);
    stochsim_experiment_free(e);
    fprintf(file, ", %s faults at %s on %zu sites", option(c, "fault-model"),
            option(c, "fault-rate"), n_sites);
}

static void print_module(const stochsim_module_summary *module, FILE *file) {
    fprintf(file, "module %s: %zu flip-flop%s, clock %s, reset %s", module->name,
            module->n_flip_flops, module->n_flip_flops == 1 ? "" : "s",
            module->clock ? module->clock : "none", module->reset ? module->reset : "none");
    fprintf(file, module->reset ? ", active at %d\n" : "\n", !module->is_reset_low);
}

void print_settings(const run_choices *c, FILE *file) {
    uint32_t length = chosen_length(c);
    fputs(c->summary->name, file);
    if (!same(option(c, "clean"), "none"))
        fprintf(file, " with %s", option(c, "clean"));
    if (c->summary->uses_run_source)
        fprintf(file, ", %s sources", option(c, "source"));
    fprintf(file, ", %u cycle%s, seed %s", length, length == 1 ? "" : "s", option(c, "seed"));
    if (!same(option(c, "protect"), "none"))
        fprintf(file, ", protected by %s", option(c, "protect"));
    if (!same(option(c, "fault-rate"), "0"))
        print_faults(c, file);
    fprintf(file, "\n%s", c->data_lines);
    if (c->module)
        print_module(stochsim_module_describe(c->module), file);
}

void print_engine(const stochsim_engine *engine, double seconds, FILE *file) {
    const stochsim_engine_report *report = stochsim_engine_describe(engine);
    fprintf(file, "engine %s (%s", report->name, report->device);
    if (same(report->name, "openmp"))
        fprintf(file, ", %u thread%s", report->n_threads, report->n_threads == 1 ? "" : "s");
    fprintf(file, "): %.2f s, %.3g lane-cycles a second%s\n", seconds,
            report->lane_cycles / MAX(seconds, 1e-9),
            report->n_alike_lanes ? "; alike lanes were simulated and counted once" : "");
}

const char *text_at(const stochsim_table *table, size_t row, const char *column) {
    return stochsim_cell_at(table, row, stochsim_find_column(table, column)).as.text;
}

mean_text mean_at(const stochsim_table *table, size_t row, const char *mean, const char *interval) {
    return text_of_mean(stochsim_number_at(table, row, mean),
                        stochsim_number_at(table, row, interval));
}
