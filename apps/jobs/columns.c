#include "apps/jobs/columns.h"

#include <stdlib.h>
#include <string.h>

static const char *option(const setup *s, const char *name) {
    return stochsim_options_get(s->options, name);
}

void describe_circuit(const setup *s, uint32_t length, stochsim_table *w) {
    const design *d = &s->design;
    bool is_variant = s->kind == JOB_FILTER && d->origin && d->origin->filter;
    if (s->kind == JOB_FILTER)
        set_text(w, "filter", d->filter);
    set_text(w, "circuit", is_variant ? d->origin->variant : d->name);
    set_text(w, "source", d->summary->uses_run_source ? option(s, "source") : "");
    set_text(w, "lfsr_starts", d->summary->has_unseeded_lfsr ? option(s, "lfsr-starts") : "");
    set_whole(w, "length", length);
}

void describe_params(const setup *s, stochsim_table *w) {
    for (size_t i = 0; i < s->design.params.count; i++) {
        char column[128];
        snprintf(column, sizeof column, PARAM_PREFIX "%s", s->design.params.items[i].name);
        set_text(w, column, s->design.params.items[i].value);
    }
}

void describe_settings(const setup *s, uint32_t length, uint32_t trial, uint32_t n_trials,
                       stochsim_table *w) {
    set_text(w, "job", JOB_NAMES[s->kind]);
    describe_circuit(s, length, w);
    set_text(w, "fault_model", option(s, "fault-model"));
    set_text(w, "fault_rate", option(s, "fault-rate"));
    set_text(w, "fault_sites", option(s, "fault-sites"));
    set_text(w, "burst_length",
             same(option(s, "fault-model"), "burst") ? option(s, "burst-length") : "");
    set_text(w, "seed", option(s, "seed"));
    describe_params(s, w);
    if (s->kind == JOB_EVAL) {
        set_text(w, "grid", s->grid ? text_of_number(s->grid).text : "");
        set_text(w, "fixed_inputs", s->fixed_inputs);
        set_whole(w, "trials", n_trials);
    }
    set_whole(w, "trial", trial);
}

stochsim_options *options_at_length(const setup *s, uint32_t length) {
    stochsim_options *options = present(stochsim_options_copy(s->options));
    set_option(options, "length", text_of_number(length).text);
    return options;
}

static void count_site(void *n_sites, const char *name, const char *site_class) {
    (void)name, (void)site_class;
    ++*(size_t *)n_sites;
}

static size_t count_sites(const setup *s, uint32_t length) {
    stochsim_error error;
    size_t n_sites = 0;
    stochsim_options *options = options_at_length(s, length);
    must(stochsim_each_site(s->design.circuit, options, count_site, &n_sites, &error), &error);
    stochsim_options_free(options);
    return n_sites;
}

void describe_design(const setup *s, uint32_t length, stochsim_table *w) {
    const design *d = &s->design;
    set_whole(w, "sites", count_sites(s, length));
    set_text(w, "exact_model", d->model ? d->model->name : d->summary->has_exact ? d->name : "");
}

void describe_cost(const stochsim_cost *cost, stochsim_table *w) {
    set_whole(w, "gates", cost->gates);
    set_whole(w, "flip_flops", cost->flip_flops);
    set_whole(w, "source_gates", cost->source_gates);
    set_whole(w, "source_flip_flops", cost->source_flip_flops);
    set_whole(w, "ideal_sources", cost->ideal_sources);
    set_whole(w, "cycles", cost->cycles);
    set_number(w, "toggles_per_cycle", cost->toggles_per_cycle);
}

void describe_run(const stochsim_engine *engine, double seconds, stochsim_table *w) {
    number_text rounded;
    snprintf(rounded.text, sizeof rounded.text, "%.4g", seconds);
    set_text(w, "version", stochsim_version());
    set_text(w, "engine", engine ? stochsim_engine_describe(engine)->name : "");
    set_text(w, "seconds", rounded.text);
}

bool is_own_column(const char *name) {
    static const char NAMES[] =
        " job circuit source lfsr_starts length fault_model fault_rate fault_sites burst_length "
        "seed grid"
        " fixed_inputs trials trial sites exact_model gates flip_flops source_gates"
        " source_flip_flops ideal_sources cycles toggles_per_cycle inputs_digest circuit_digest"
        " format version engine seconds warning output count value mean std exact error ";
    char *padded = format_text(" %s ", name);
    bool is_own = !strchr(name, ' ') && strstr(NAMES, padded);
    free(padded);
    return is_own || param_name(name);
}

FILE *summary_stream(const arguments *args) {
    return same(flag_or(args, "csv", ""), "-") ? stderr : stdout;
}

void print_settings(const setup *s, FILE *file) {
    uint32_t length = setup_length(s);
    fputs(s->design.name, file);
    if (s->design.summary->uses_run_source)
        fprintf(file, ", %s sources", option(s, "source"));
    fprintf(file, ", %u cycle%s, seed %s", length, length == 1 ? "" : "s", option(s, "seed"));
    if (!same(option(s, "fault-rate"), "0"))
        fprintf(file, ", %s faults at %s on %zu sites", option(s, "fault-model"),
                option(s, "fault-rate"), count_sites(s, length));
    fprintf(file, "\n%s", s->data_lines);
}

void print_engine(const stochsim_engine *engine, double seconds, double lane_cycles, FILE *file) {
    const stochsim_engine_report *report = stochsim_engine_describe(engine);
    fprintf(file, "engine %s (%s", report->name, report->device);
    if (same(report->name, "openmp"))
        fprintf(file, ", %u thread%s", report->n_threads, report->n_threads == 1 ? "" : "s");
    fprintf(file, "): %.2f s, %.3g lane-cycles a second\n", seconds,
            lane_cycles / MAX(seconds, 1e-9));
}
