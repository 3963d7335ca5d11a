/* Every run has the same signal bits as the fault-free one, so the increase is taken trial by
 * trial. */
#include "apps/lib/sensitivity/sensitivity.h"

#include "apps/lib/jobs/job.h"
#include "apps/lib/jobs/pipeline.h"
#include "apps/lib/jobs/result.h"
#include "apps/lib/sensitivity/statistics.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TRIALS = 100000, BATCH_LANES = 1 << 24 };

typedef struct {
    const char *name, *class_name;
    size_t order;
    running_mean error, increase;
} site_result;

typedef struct {
    const stochsim_experiment *whole;
    stochsim_experiment part; /* Some trials, with one site's faults. */
    prepared_job job;
    stochsim_engine *engine;
    stochsim_result *result;
    arena memory;
    LIST(site_result) sites;
    uint32_t batch_trials;
    progress_part progress;
    double *errors, *fault_free; /* By trial; the mean over the outputs. */
    running_mean baseline;
} site_study;

static void add_site(void *context, const char *name, const char *site_class) {
    site_study *s = context;
    site_result site = {arena_text(&s->memory, name), site_class, .order = s->sites.count};
    APPEND(&s->memory, s->sites, site);
}

static bool take_errors(void *context, const stochsim_table *rows) {
    site_study *s = context;
    for (size_t i = 0; i < stochsim_count_rows(rows); i++) {
        size_t trial = (size_t)stochsim_number_at(rows, i, "trial") - s->whole->first_trial;
        s->errors[trial] += stochsim_number_at(rows, i, job_headlines(s->job.kind)[0]) /
                            (double)job_count_rows(&s->job);
    }
    return true;
}

static bool relay_progress(void *context, double share) {
    const site_study *s = context;
    return report_progress(s->whole, s->progress, share);
}

/* Fills s->errors. The fault-free run is number 0. */
static stochsim_status measure(site_study *s, size_t run_number, stochsim_error *error) {
    uint32_t n_trials = s->whole->n_trials;
    double share = 1 / (double)(s->sites.count + 1);
    memset(s->errors, 0, n_trials * sizeof *s->errors);
    for (uint32_t n_done = 0; n_done < n_trials; n_done += s->batch_trials) {
        s->part.first_trial = s->whole->first_trial + n_done;
        s->part.n_trials = MIN(s->batch_trials, n_trials - n_done);
        s->progress =
            progress_within((progress_part){(double)run_number * share, share},
                            (double)n_done / n_trials, (double)s->part.n_trials / n_trials);
        stochsim_result *unused = NULL;
        TRY(job_run(&s->job, s->engine, &unused, error));
        stochsim_result_free(unused);
    }
    if (isnan(s->errors[0]))
        return INVALID(error, "%s: a sensitivity report needs an exact value for every output",
                       s->whole->summary->name);
    return STOCHSIM_OK;
}

/* By a pattern that matches this name alone, even if the name is a class's or has a * in it. */
static stochsim_status select_only(site_study *s, const char *name, stochsim_error *error) {
    char *pattern = ARENA_ARRAY(&s->memory, char, 2 * strlen(name) + 1), *end = pattern;
    if (!pattern)
        return NO_MEMORY(error);
    bool is_tmr = same(stochsim_options_get(s->part.options, "protect"), "tmr");
    const char *copy = is_tmr ? strrchr(name, '#') : NULL;
    for (const char *c = name; *c; c++) {
        if (c == copy) {
            *end++ = '#';
            *end++ = '0'; /* Then it is a copy, even beside a wire that is called NAME#2. */
            continue;
        }
        if (c == name || ispunct((unsigned char)*c))
            *end++ = '\\';
        *end++ = *c;
    }
    return stochsim_options_set(s->part.options, "fault-sites", pattern, error);
}

static int by_falling_increase(const void *left, const void *right) {
    const site_result *a = left, *b = right;
    if (a->increase.mean != b->increase.mean)
        return a->increase.mean < b->increase.mean ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

static const char *rate_of(const stochsim_options *options) {
    return stochsim_options_is_set(options, "fault-rate")
               ? stochsim_options_get(options, "fault-rate")
               : DEFAULT_SENSITIVITY_RATE;
}

static stochsim_status study_sites(site_study *s, stochsim_error *error) {
    uint32_t n_trials = s->whole->n_trials;
    TRY(stochsim_options_set(s->part.options, "fault-rate", "0", error));
    TRY(measure(s, 0, error));
    memcpy(s->fault_free, s->errors, n_trials * sizeof *s->errors);
    for (uint32_t k = 0; k < n_trials; k++)
        mean_add(&s->baseline, s->fault_free[k]);
    TRY(stochsim_options_set(s->part.options, "fault-rate", rate_of(s->whole->options), error));
    EACH (site, s->sites) {
        TRY(select_only(s, site->name, error));
        TRY(measure(s, site->order + 1, error));
        for (uint32_t k = 0; k < n_trials; k++) {
            mean_add(&site->error, s->errors[k]);
            mean_add(&site->increase, s->errors[k] - s->fault_free[k]);
        }
    }
    qsort(s->sites.items, s->sites.count, sizeof(site_result), by_falling_increase);
    s->part.first_trial = s->whole->first_trial;
    return stochsim_options_set(s->part.options, "fault-sites",
                                stochsim_options_get(s->whole->options, "fault-sites"), error);
}

static stochsim_status add_rows(site_study *s, double seconds, stochsim_error *error) {
    const char *metric = job_headlines(s->job.kind)[0];
    stochsim_table *row = &s->result->rows, *totals = &s->result->totals;
    for (size_t i = 0; i < s->sites.count; i++) {
        const site_result *site = &s->sites.items[i];
        set_whole(row, "rank", i + 1);
        set_text(row, "site", site->name);
        set_text(row, "class", site->class_name);
        set_text(row, "metric", metric);
        set_number(row, "fault_free_error", s->baseline.mean);
        set_number(row, "faulted_error", site->error.mean);
        set_number(row, "increase", site->increase.mean);
        set_number(row, "increase_interval", mean_interval(&site->increase));
        describe_settings(&s->job, row);
        describe_trials(&s->job, s->whole, row);
        if (count_clean_stages(s->whole))
            set_text(row, "clean", stochsim_options_get(s->whole->options, "clean"));
        describe_run(stochsim_engine_describe(s->engine)->name, seconds / (double)s->sites.count,
                     row);
        TRY(result_add_row(s->result, error));
    }
    set_text(totals, "metric", metric);
    set_whole(totals, "outputs", job_count_rows(&s->job));
    set_number(totals, "fault_free_error", s->baseline.mean);
    set_number(totals, "fault_free_interval", mean_interval(&s->baseline));
    table_add_row(totals);
    return STOCHSIM_OK;
}

/* Only a multiple of 1 keeps both the lowest rate and the highest within their limits. */
static stochsim_status refuse_multiples(const site_study *s, stochsim_error *error) {
    static const char *const LIMITS[] = {"1e-15", "1"};
    const char *sites = stochsim_options_get(s->whole->options, "fault-sites");
    if (!strchr(sites, '@'))
        return STOCHSIM_OK;
    stochsim_experiment tried = s->part;
    stochsim_options *options = tried.options = stochsim_options_copy(s->part.options);
    stochsim_status status =
        options ? stochsim_options_set(options, "fault-model", "stuck0", error) : NO_MEMORY(error);
    for (size_t i = 0; i < COUNT_OF(LIMITS) && status == STOCHSIM_OK; i++) {
        status = stochsim_options_set(options, "fault-rate", LIMITS[i], error);
        if (status == STOCHSIM_OK)
            status = check_pipeline_lengths(&tried, error);
    }
    stochsim_options_free(options);
    if (status == STOCHSIM_INVALID)
        return INVALID(error,
                       "a sensitivity report faults every site at one rate, so fault-sites '%s' "
                       "can have no multiple but @0",
                       sites);
    return status;
}

static stochsim_status find_sites(site_study *s, stochsim_error *error) {
    const stochsim_experiment *e = s->whole;
    if (e->n_trials > MOST_TRIALS || e->n_lengths > 1)
        return INVALID(error, "a sensitivity report takes one length, and 1 to %d trials",
                       MOST_TRIALS);
    if (s->job.frames && s->job.frames->pull)
        return INVALID(
            error,
            "a sensitivity report reads its frames more than once, so they cannot be pulled");
    TRY(stochsim_options_set(s->part.options, "fault-rate", rate_of(e->options), error));
    TRY(job_prepare(&s->job, error));
    TRY(each_site_of_pipeline(&s->part, e->lengths[0], add_site, s, error));
    TRY(arena_status(&s->memory, error));
    if (!s->sites.count || same(stochsim_options_get(s->part.options, "fault-rate"), "0"))
        return INVALID(error,
                       "a sensitivity report needs a fault-rate above 0, and a circuit with sites");
    return refuse_multiples(s, error);
}

static stochsim_status run_study(site_study *s, stochsim_error *error) {
    const stochsim_experiment *e = s->whole;
    double start = seconds_now(), n_lanes = 0;
    if (!s->result || !s->part.options)
        return NO_MEMORY(error);
    TRY(find_sites(s, error));
    TRY(result_review_run(s->result, error));
    TRY(job_count_lanes(&s->job, &n_lanes, error));
    s->batch_trials = (uint32_t)MAX(BATCH_LANES / n_lanes, 1);
    s->errors = ARENA_ARRAY(&s->memory, double, e->n_trials);
    s->fault_free = ARENA_ARRAY(&s->memory, double, e->n_trials);
    if (!s->errors || !s->fault_free)
        return NO_MEMORY(error);
    TRY(study_sites(s, error));
    return add_rows(s, seconds_now() - start, error);
}

stochsim_status rank_sites(prepared_job job, stochsim_engine *engine, stochsim_result **result,
                           stochsim_error *error) {
    *result = result_new(job.experiment);
    site_study s = {job.experiment, *job.experiment, job, engine, .result = *result};
    s.job.experiment = &s.part;
    s.part.options = stochsim_options_copy(s.whole->options);
    s.part.rows = ROWS_SUMMARY;
    s.part.keeps_trials_apart = s.part.is_part_of_study = true;
    stochsim_experiment_on_progress(&s.part, relay_progress, &s);
    stochsim_experiment_on_rows(&s.part, take_errors, &s);
    stochsim_experiment_on_picture(&s.part, NULL, NULL);
    stochsim_experiment_on_note(&s.part, result_add_note, s.result);
    stochsim_status status = run_study(&s, error);
    stochsim_options_free(s.part.options);
    arena_free(&s.memory);
    return result_finish(result, status, error);
}

stochsim_status stochsim_evaluate_sensitivity(stochsim_engine *engine,
                                              const stochsim_experiment *experiment,
                                              stochsim_points *points, stochsim_result **result,
                                              stochsim_error *error) {
    return rank_sites((prepared_job){JOB_EVAL, experiment, .points = points}, engine, result,
                      error);
}

stochsim_status stochsim_segment_sensitivity(stochsim_engine *engine,
                                             const stochsim_experiment *experiment,
                                             stochsim_frames *frames, stochsim_result **result,
                                             stochsim_error *error) {
    return rank_sites((prepared_job){JOB_SEGMENT, experiment, .frames = frames}, engine, result,
                      error);
}

stochsim_status stochsim_filter_sensitivity(stochsim_engine *engine,
                                            const stochsim_experiment *experiment,
                                            stochsim_frames *frames, stochsim_result **result,
                                            stochsim_error *error) {
    return rank_sites((prepared_job){JOB_FILTER, experiment, .frames = frames}, engine, result,
                      error);
}
