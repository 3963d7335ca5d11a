/* stochsim segment and stochsim filter. */
#include "apps/cli/base/progress.h"
#include "apps/cli/commands.h"
#include "apps/cli/pictures/resume.h"
#include "apps/cli/report.h"

#include <math.h>
#include <stdlib.h>

static double total(const stochsim_table *totals, const char *column) {
    return stochsim_number_at(totals, 0, column);
}

static void print_what_is_kept(const workload *w, double n_frames, size_t n_earlier, FILE *file) {
    const char *folder = flag(w->args, "output"), *video = flag(w->args, "video");
    fprintf(file, "%.0f %s%s", n_frames, w->job.kind == JOB_SEGMENT ? "mask" : "picture",
            n_frames == 1 ? "" : "s");
    if (folder)
        fprintf(file, " in %s", folder);
    if (video)
        fprintf(file, "%s in %s", folder ? " and" : "", video);
    if (!folder && !video)
        fputs(", not kept (-o DIR keeps them)", file);
    if (n_earlier)
        fprintf(file, ", of which %zu had been done already", n_earlier);
    fputc('\n', file);
}

static void print_scores(const workload *w, const stochsim_table *totals, FILE *file) {
    bool has_masks = w->job.kind == JOB_SEGMENT;
    if (has_masks)
        fprintf(file,
                "against the exact masks: F1 %.3f, error rate %.4g (empty masks: %.3f and %.4g)\n",
                total(totals, "f1"), total(totals, "error_rate"), total(totals, "trivial_f1"),
                total(totals, "trivial_error_rate"));
    if (has_masks && w->frames->footage->truth_path)
        fprintf(file,
                "against the true masks: F1 %.3f, where the exact method has %.3f (empty masks: "
                "%.3f)\n",
                total(totals, "truth_f1"), total(totals, "exact_truth_f1"),
                total(totals, "trivial_truth_f1"));
    if (!isnan(total(totals, "mae")))
        fprintf(
            file,
            "against the exact filter: MAE %.4f, PSNR %.1f dB (black pictures: %.4f and %.1f dB)\n",
            total(totals, "mae"), total(totals, "psnr"), total(totals, "trivial_mae"),
            total(totals, "trivial_psnr"));
    if (!isnan(total(totals, "truth_mae")))
        fprintf(file,
                "against the clean pictures: MAE %.4f, PSNR %.1f dB (black pictures: %.4f and %.1f "
                "dB)\n",
                total(totals, "truth_mae"), total(totals, "truth_psnr"),
                total(totals, "trivial_truth_mae"), total(totals, "trivial_truth_psnr"));
    if (w->frames->footage->n_paired)
        fprintf(file, "%zu of %.0f had a truth, paired as %s\n", w->frames->footage->n_paired,
                total(totals, "frames"), w->frames->first_pair);
}

static void write_curve(const workload *w, stochsim_result *result, output *file) {
    stochsim_error error;
    const stochsim_table *curve = NULL, *totals = stochsim_result_totals(result);
    must(stochsim_result_curve(result, &curve, &error), &error);
    output_rows(file, curve);
    output_finish(file);
    bool has_truths = w->frames->footage->truth_path;
    if (count_clean_stages(w->experiment))
        note("note: the curve is of the circuit's own masks, before they are cleaned");
    else
        fprintf(summary_stream(w->args),
                "the best threshold is a count of %.0f, with F1 %.3f against the %s masks\n",
                total(totals, has_truths ? "truth_best_threshold" : "best_threshold"),
                total(totals, has_truths ? "truth_best_f1" : "best_f1"),
                has_truths ? "true" : "exact");
}

static void run_on_frames(const arguments *args, job_kind kind) {
    double start = seconds_now();
    workload w = workload_open(args, kind, false);
    workload_apply_flags(&w);
    note_idle_fault_flags(args);
    stochsim_engine *engine = engine_from(args, (named_list){0});
    output *curve = output_claim(flag(args, "curve"));
    w.experiment->skips_curves = !curve && !flag(args, "csv");
    keeper kept;
    keeper_open(&kept, &w, stochsim_engine_describe(engine)->most_threads);
    resumption earlier = {.keeper = &kept};
    if (flag(args, "resume") && curve)
        note("note: --curve needs every frame's counts, so the job starts afresh");
    else if (flag(args, "resume"))
        resume_job(&earlier);
    stochsim_result *result = workload_run(&w, engine);
    const stochsim_table *totals = stochsim_result_totals(result);
    keeper_finish(&kept);
    progress_clear();
    print_settings(&w.choices, summary_stream(args));
    print_what_is_kept(&w, total(totals, "frames"), earlier.n_frames, summary_stream(args));
    print_scores(&w, totals, summary_stream(args));
    if (curve)
        write_curve(&w, result, curve);
    print_engine(engine, seconds_now() - start, summary_stream(args));
    free(earlier.snapshot.codes);
    stochsim_result_free(result);
    stochsim_engine_free(engine);
    workload_close(&w);
}

void command_segment(const arguments *args) {
    run_on_frames(args, JOB_SEGMENT);
}

void command_filter(const arguments *args) {
    run_on_frames(args, JOB_FILTER);
}
