/* stochsim search. */
#include "apps/lib/search/search.h"

#include "apps/cli/base/progress.h"
#include "apps/cli/commands.h"
#include "apps/cli/report.h"
#include "apps/cli/workload.h"

#include <math.h>

enum { MOST_SHOWN = 10 };

static void cancel_experiment(void *experiment) {
    stochsim_experiment_cancel(experiment);
}

static void print_score(const stochsim_table *table, size_t row, const char *column, FILE *file) {
    double score = stochsim_number_at(table, row, column);
    fprintf(file, isnan(score) ? "             " : "%-12.5g ", score);
}

static void print_extent(const stochsim_table *totals, FILE *file) {
    double n_tried = stochsim_number_at(totals, 0, "candidates");
    size_t n_trials = (size_t)stochsim_number_at(totals, 0, "fresh_trials");
    size_t n_points = (size_t)stochsim_number_at(totals, 0, "fresh_points");
    fprintf(file, "tried %.0f candidates, %.0f a second, among %.6g choices\n", n_tried,
            n_tried / stochsim_number_at(totals, 0, "seconds"),
            stochsim_number_at(totals, 0, "possible"));
    if (!n_trials && !n_points)
        return;
    fputs("the fresh score is on", file);
    if (n_points)
        fprintf(file, " %zu other points%s", n_points, n_trials ? " and" : "");
    if (n_trials)
        fprintf(file, " %zu other trials", n_trials);
    fputs(", where the search's luck does not help\n", file);
}

static void print_ranking(const stochsim_result *result, FILE *file) {
    const stochsim_table *rows = stochsim_result_rows(result),
                         *totals = stochsim_result_totals(result);
    size_t n_candidates = (size_t)stochsim_number_at(totals, 0, "candidates");
    size_t n_each = stochsim_count_rows(rows) / n_candidates;
    print_extent(totals, file);
    fprintf(file, "%5s  %-12s %-12s %s\n", "rank", text_at(totals, 0, "metric"), "fresh", "source");
    for (size_t i = 0; i < MIN(n_candidates, MOST_SHOWN); i++) {
        fprintf(file, "%5zu  ", i + 1);
        print_score(rows, i * n_each, "score", file);
        print_score(rows, i * n_each, "fresh_score", file);
        fprintf(file, "%s\n", text_at(rows, i * n_each, "source"));
    }
    fputs("given  ", file);
    print_score(totals, 0, "given_score", file);
    print_score(totals, 0, "given_fresh_score", file);
    fprintf(file, "%s\n", text_at(totals, 0, "given_source"));
}

void command_search(const arguments *args, job_kind kind) {
    stochsim_error error;
    workload w = workload_open(args, kind, true);
    workload_apply_flags(&w);
    w.experiment->keeps_rows = true;
    stochsim_engine *engine = engine_from(args, (named_list){0});
    output *csv = output_claim(flag(args, "csv"));
    stochsim_result *result = NULL;
    defer_interruption(cancel_experiment, w.experiment);
    stochsim_status status = search_sources(w.job, engine, &result, &error);
    progress_clear();
    if (status == STOCHSIM_CANCELLED)
        end_deferral();
    must(status, &error);
    if (csv) {
        output_rows(csv, stochsim_result_rows(result));
        output_finish(csv);
    }
    FILE *summary = summary_stream(args);
    set_option(w.choices.options, "source",
               text_at(stochsim_result_totals(result), 0, "given_source"));
    print_settings(&w.choices, summary);
    print_ranking(result, summary);
    show_printed(summary);
    end_deferral();
    stochsim_result_free(result);
    stochsim_engine_free(engine);
    workload_close(&w);
}
