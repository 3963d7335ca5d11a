/* Faults one site at a time, and ranks the sites by the error that they add. Every run has the same
 * signal bits as the fault-free one, so the increase is taken trial by trial. */
#include "apps/cli/sweep/sweep.h"

#include "apps/base/output.h"
#include "apps/study/statistics.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TRIALS = 100000, MOST_SHOWN = 50, TASK_LANES = 1 << 24 };
static const char DEFAULT_RATE[] = "0.01";

typedef struct {
    const char *name, *class_name;
    size_t order;
    running_mean error, increase;
} site_result;

typedef struct {
    job job;
    task task;
    stochsim_table row;
    double *errors; /* By trial; the mean over the outputs. */
    VECTOR(site_result) sites;
} study;

static void add_site(void *context, const char *name, const char *site_class) {
    study *s = context;
    PUSH(s->sites, (site_result){KEPT_TEXT("%s", name), site_class, .order = s->sites.count});
}

static void take_error(void *context, uint32_t trial, size_t length_index, double seconds) {
    (void)length_index, (void)seconds;
    study *s = context;
    const char *cell =
        spelt_cell(&s->row, stochsim_find_column(&s->row, job_headlines(&s->job)[0]));
    if (!*cell)
        die("%s: a sensitivity report needs an exact value for every output",
            s->job.setup.design.name);
    s->errors[trial - s->task.first_trial] += strtod(cell, NULL) / (double)job_rows(&s->job);
}

/* Returns each trial's error, to free. */
static double *measure(study *s, size_t run) {
    uint32_t n_trials = s->task.n_trials,
             most_trials = (uint32_t)MAX(TASK_LANES / job_lanes(&s->job), 1);
    s->errors = NEW(double, n_trials);
    for (uint32_t n_done = 0; n_done < n_trials; n_done += most_trials) {
        task t = s->task;
        t.first_trial += n_done;
        t.n_trials = MIN(most_trials, n_trials - n_done);
        double share = 1 / (double)(s->sites.count + 1);
        t.progress = progress_within((progress_part){(double)run * share, share},
                                     (double)n_done / n_trials, (double)t.n_trials / n_trials);
        job_run(&s->job, &t, (row_sink){&s->row, take_error, s});
    }
    return s->errors;
}

/* A pattern that matches this name alone, even if the name is a class's or has a * in it. */
static void select_only(stochsim_options *options, const char *name) {
    char *pattern = NEW(char, 2 * strlen(name) + 1), *end = pattern;
    for (const char *c = name; *c; c++) {
        if (c == name || ispunct((unsigned char)*c))
            *end++ = '\\';
        *end++ = *c;
    }
    set_option(options, "fault-sites", pattern);
    free(pattern);
}

static int by_falling_increase(const void *left, const void *right) {
    const site_result *a = left, *b = right;
    if (a->increase.mean != b->increase.mean)
        return a->increase.mean < b->increase.mean ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

static void write_csv(study *s, const running_mean *baseline, double seconds, output *out) {
    stochsim_table w = {0};
    for (size_t i = 0; i < s->sites.count; i++) {
        const site_result *site = &s->sites.items[i];
        set_whole(&w, "rank", i + 1);
        set_text(&w, "site", site->name);
        set_text(&w, "class", site->class_name);
        set_text(&w, "metric", job_headlines(&s->job)[0]);
        set_number(&w, "fault_free_error", baseline->mean);
        set_number(&w, "faulted_error", site->error.mean);
        set_number(&w, "increase", site->increase.mean);
        set_number(&w, "increase_interval", mean_interval(&site->increase));
        describe_settings(&s->job.setup, s->task.lengths[0], s->task.first_trial, s->task.n_trials,
                          &w);
        if (s->job.frames)
            set_whole(&w, "trials", s->task.n_trials);
        describe_run(s->task.engine, seconds / (double)s->sites.count, &w);
        output_open_row(out, &w);
    }
    table_free(&w);
    output_finish(out);
}

static void print_ranking(const study *s, const running_mean *baseline, FILE *file) {
    const char *metric = job_headlines(&s->job)[0];
    print_settings(&s->job.setup, file);
    fprintf(file, "one site at a time; without faults, %s is %s\n", metric,
            text_of_mean(baseline).text);
    if (job_rows(&s->job) > 1)
        fprintf(file, "each error is the mean over the circuit's %zu outputs\n", job_rows(&s->job));
    fprintf(file, "%4s  %-24s %-8s %-12s %s\n", "rank", "site", "class", metric, "increase");
    for (size_t i = 0; i < MIN(s->sites.count, MOST_SHOWN); i++) {
        const site_result *site = &s->sites.items[i];
        fprintf(file, "%4zu  %-24s %-8s %-12.4g %s\n", i + 1, site->name, site->class_name,
                site->error.mean, text_of_mean(&site->increase).text);
    }
    if (s->sites.count > MOST_SHOWN)
        fprintf(file, "(and %zu more; --csv has them all)\n", s->sites.count - MOST_SHOWN);
}

static void study_sites(study *s, const char *rate, running_mean *baseline) {
    stochsim_options *options = s->job.setup.options;
    const char *patterns = KEPT_TEXT("%s", stochsim_options_get(options, "fault-sites"));
    set_option(options, "fault-rate", "0");
    double *fault_free = measure(s, 0);
    for (uint32_t k = 0; k < s->task.n_trials; k++)
        mean_add(baseline, fault_free[k]);
    set_option(options, "fault-rate", rate);
    for (size_t i = 0; i < s->sites.count; i++) {
        site_result *site = &s->sites.items[i];
        select_only(options, site->name);
        double *errors = measure(s, i + 1);
        for (uint32_t k = 0; k < s->task.n_trials; k++) {
            mean_add(&site->error, errors[k]);
            mean_add(&site->increase, errors[k] - fault_free[k]);
        }
        free(errors);
    }
    set_option(options, "fault-sites", patterns);
    free(fault_free);
    qsort(s->sites.items, s->sites.count, sizeof(site_result), by_falling_increase);
}

void run_sensitivity(const arguments *args, job_kind kind) {
    stochsim_error error;
    double start = seconds_now();
    named_list settings = settings_given(args, kind);
    study s = {.job = job_open(args, kind)};
    const setup *set = &s.job.setup;
    job_apply(&s.job, settings);
    setup_check_params(set, args, settings);
    const char *rate = flag_or(args, "fault-rate", DEFAULT_RATE);
    set_option(set->options, "fault-rate", rate);
    must(stochsim_check(set->design.circuit, set->options, &error), &error);
    must(stochsim_each_site(set->design.circuit, set->options, add_site, &s, &error), &error);
    if (!s.sites.count || same(stochsim_options_get(set->options, "fault-rate"), "0"))
        die("a sensitivity report needs a --fault-rate above 0, and a circuit with sites");
    uint32_t length = setup_length(set);
    s.task = (task){set,
                    engine_from(args, (named_list){0}),
                    &length,
                    1,
                    setup_trial(set),
                    (uint32_t)whole_flag(args, "trials", 1, 1, MOST_TRIALS),
                    UNSHOWN};
    check_trials_fit(&s.job.points, (uint64_t)s.task.first_trial + s.task.n_trials);
    warn_of_run(set, s.task.n_trials);
    start_saving(stochsim_engine_describe(s.task.engine)->most_threads);
    output *out = output_claim(flag(args, "csv"));
    running_mean baseline = {0};
    study_sites(&s, rate, &baseline);
    progress_clear();
    if (out)
        write_csv(&s, &baseline, seconds_now() - start, out);
    print_ranking(&s, &baseline, summary_stream(args));
    free(s.sites.items);
    table_free(&s.row);
    stochsim_engine_free(s.task.engine);
    job_close(&s.job);
}
