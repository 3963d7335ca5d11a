/* stochsim eval. */
#include "apps/base/output.h"
#include "apps/cli/commands.h"
#include "apps/jobs/evaluate.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    const evaluation *evaluation;
    output *csv;
    stochsim_table writer;
} rows;

static void write_row(void *context, uint32_t trial, size_t length_index, double seconds) {
    (void)length_index;
    rows *r = context;
    if (r->evaluation->rows == ROWS_TRIAL)
        set_whole(&r->writer, "trial", trial);
    describe_run(r->evaluation->task.engine, seconds, &r->writer);
    output_open_row(r->csv, &r->writer);
}

static void start_rows(rows *r) {
    const evaluation *e = r->evaluation;
    const task *t = &e->task;
    declare_eval_columns(t->setup, e->points, e->rows, &r->writer);
    describe_settings(t->setup, t->lengths[0], t->first_trial,
                      e->rows == ROWS_TRIAL ? 1 : t->n_trials, &r->writer);
    describe_design(t->setup, t->lengths[0], &r->writer);
    describe_run(NULL, 0, &r->writer);
}

static void print_errors(const evaluation *e, FILE *file) {
    size_t n_points = e->points->n_points;
    const design *d = &e->task.setup->design;
    fprintf(file, "%zu point%s, %u trial%s\n", n_points, n_points == 1 ? "" : "s", e->task.n_trials,
            e->task.n_trials == 1 ? "" : "s");
    for (size_t o = 0; o < d->summary->n_outputs; o++) {
        const error_sums *sums = &e->totals[o];
        double n_scored = (double)sums->scored;
        fprintf(file, "%s: ", stochsim_output_at(d->circuit, o)->name);
        if (n_points == 1 || !sums->scored)
            fprintf(file, "mean %.6g, ", sums->sum_values / (double)sums->samples);
        if (n_points == 1 && sums->scored)
            fprintf(file, "exact %.6g, ", e->points->exact[o]);
        if (sums->scored)
            fprintf(file, "MAE %.4g, RMSE %.4g, bias %.4g, worst error %.4g",
                    sums->sum_absolute / n_scored, sqrt(sums->sum_squared / n_scored),
                    sums->sum / n_scored, sums->largest);
        else
            fputs("no exact value to compare with", file);
        if (sums->scored && sums->scored < sums->samples)
            fprintf(file, " (%" PRIu64 " samples have no exact value)",
                    sums->samples - sums->scored);
        fputc('\n', file);
    }
}

void command_eval(const arguments *args) {
    double start = seconds_now();
    setup s = setup_from(args, JOB_EVAL);
    point_set points = {0};
    points_update(&points, args, &s);
    uint32_t length = setup_length(&s),
             n_trials = (uint32_t)whole_flag(args, "trials", 1, 1, UINT32_MAX);
    check_trials_fit(&points, (uint64_t)setup_trial(&s) + n_trials);
    warn_of_run(&s, n_trials);
    evaluation e = {
        {&s, engine_from(args, (named_list){0}), &length, 1, setup_trial(&s), n_trials, WHOLE_JOB},
        &points,
        (row_kind)choice_flag(args, "rows", ROW_KINDS, ROWS_POINT),
        true,
        .totals = NEW(error_sums, s.design.summary->n_outputs)};
    double lane_cycles = (double)points.n_points * n_trials * length;
    stochsim_engine_expect(e.task.engine, s.design.circuit, lane_cycles);
    rows r = {&e, .csv = output_claim(flag(args, "csv"))};
    if (r.csv) {
        e.sink = (row_sink){&r.writer, write_row, &r};
        start_rows(&r);
    }
    evaluate(&e);
    if (r.csv)
        output_finish(r.csv);
    progress_clear();
    print_settings(&s, summary_stream(args));
    print_errors(&e, summary_stream(args));
    print_engine(e.task.engine, seconds_now() - start, lane_cycles, summary_stream(args));
    table_free(&r.writer);
    stochsim_engine_free(e.task.engine);
    free(e.totals);
    points_free(&points);
    setup_free(&s);
}
