/* stochsim eval. */
#include "apps/cli/base/progress.h"
#include "apps/cli/commands.h"
#include "apps/cli/report.h"
#include "apps/cli/workload.h"

#include <math.h>

static void print_output_errors(const stochsim_table *totals, size_t row, bool is_one_point,
                                FILE *file) {
    bool is_scored = stochsim_number_at(totals, row, "samples") > 0;
    fprintf(file,
            "%s: ", stochsim_cell_at(totals, row, stochsim_find_column(totals, "output")).as.text);
    if (is_one_point || !is_scored)
        fprintf(file, "mean %.6g, ", stochsim_number_at(totals, row, "mean"));
    if (!is_scored) {
        fputs("no exact value to compare with\n", file);
        return;
    }
    if (is_one_point)
        fprintf(file, "exact %.6g, ", stochsim_number_at(totals, row, "exact"));
    fprintf(file, "MAE %.4g, RMSE %.4g, bias %.4g, worst error %.4g",
            stochsim_number_at(totals, row, "mae"), stochsim_number_at(totals, row, "rmse"),
            stochsim_number_at(totals, row, "bias"), stochsim_number_at(totals, row, "max_error"));
    if (!isnan(stochsim_number_at(totals, row, "snr")))
        fprintf(file, ", SNR %.1f dB", stochsim_number_at(totals, row, "snr"));
    if (stochsim_number_at(totals, row, "unscored") > 0)
        fprintf(file, " (%.0f samples have no exact value)",
                stochsim_number_at(totals, row, "unscored"));
    fputc('\n', file);
}

static void print_errors(const workload *w, const stochsim_table *totals, FILE *file) {
    size_t n_points = w->job.points->n_points;
    uint32_t n_trials = w->experiment->n_trials;
    fprintf(file, "%zu %s%s, %u trial%s\n", n_points, w->job.points->is_signal ? "sample" : "point",
            n_points == 1 ? "" : "s", n_trials, n_trials == 1 ? "" : "s");
    for (size_t row = 0; row < stochsim_count_rows(totals); row++)
        print_output_errors(totals, row, n_points == 1, file);
}

void command_eval(const arguments *args) {
    double start = seconds_now();
    workload w = workload_open(args, JOB_EVAL, false);
    workload_apply_flags(&w);
    note_idle_fault_flags(args);
    stochsim_engine *engine = engine_from(args, (named_list){0});
    output *csv = output_claim(flag(args, "csv"));
    workload_write_rows(&w, csv);
    stochsim_result *result = workload_run(&w, engine);
    if (csv)
        output_finish(csv);
    progress_clear();
    print_settings(&w.choices, summary_stream(args));
    print_errors(&w, stochsim_result_totals(result), summary_stream(args));
    print_engine(engine, seconds_now() - start, summary_stream(args));
    stochsim_result_free(result);
    stochsim_engine_free(engine);
    workload_close(&w);
}
