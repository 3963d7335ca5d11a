/* stochsim sensitivity. */
#include "apps/lib/sensitivity/sensitivity.h"

#include "apps/cli/base/progress.h"
#include "apps/cli/commands.h"
#include "apps/cli/report.h"
#include "apps/cli/workload.h"

enum { MOST_SHOWN = 50 };

static void print_ranking(const stochsim_result *result, FILE *file) {
    const stochsim_table *rows = stochsim_result_rows(result),
                         *totals = stochsim_result_totals(result);
    const char *metric = text_at(totals, 0, "metric");
    size_t n_sites = stochsim_count_rows(rows);
    fprintf(file, "one site at a time; without faults, %s is %s\n", metric,
            mean_at(totals, 0, "fault_free_error", "fault_free_interval").text);
    if (stochsim_number_at(totals, 0, "outputs") > 1)
        fprintf(file, "each error is the mean over the circuit's %.0f outputs\n",
                stochsim_number_at(totals, 0, "outputs"));
    fprintf(file, "%4s  %-24s %-8s %-12s %s\n", "rank", "site", "class", metric, "increase");
    for (size_t i = 0; i < MIN(n_sites, MOST_SHOWN); i++)
        fprintf(file, "%4zu  %-24s %-8s %-12.4g %s\n", i + 1, text_at(rows, i, "site"),
                text_at(rows, i, "class"), stochsim_number_at(rows, i, "faulted_error"),
                mean_at(rows, i, "increase", "increase_interval").text);
    if (n_sites > MOST_SHOWN)
        fprintf(file, "(and %zu more; --csv has them all)\n", n_sites - MOST_SHOWN);
}

void command_sensitivity(const arguments *args, job_kind kind) {
    stochsim_error error;
    workload w = workload_open(args, kind, true);
    set_option(w.choices.defaults, "fault-rate", DEFAULT_SENSITIVITY_RATE);
    workload_apply_flags(&w);
    w.experiment->keeps_rows = true;
    stochsim_engine *engine = engine_from(args, (named_list){0});
    output *csv = output_claim(flag(args, "csv"));
    stochsim_result *result = NULL;
    must(rank_sites(w.job, engine, &result, &error), &error);
    progress_clear();
    if (csv) {
        output_rows(csv, stochsim_result_rows(result));
        output_finish(csv);
    }
    print_settings(&w.choices, summary_stream(args));
    print_ranking(result, summary_stream(args));
    stochsim_result_free(result);
    stochsim_engine_free(engine);
    workload_close(&w);
}
