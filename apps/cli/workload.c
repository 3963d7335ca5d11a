#include "apps/cli/workload.h"

#include "apps/cli/base/progress.h"
#include "apps/cli/clean_circuits.h"
#include "apps/cli/given_points.h"
#include "apps/cli/io/saving.h"
#include "apps/cli/report.h"

enum { DEFAULT_MEGABYTES = 1024 };

workload workload_open(const arguments *args, job_kind kind, bool is_study) {
    workload w = {args, choices_new(args, kind), .job.kind = kind,
                  .is_for_upsets = flag(args, "upsets")};
    if (is_study && !flag(args, "rows"))
        set_option(w.choices.defaults, "rows", "summary");
    if (is_study && same(flag_or(args, "inputs", ""), "-"))
        die("--inputs: a study reads its inputs more than once, so they must be in a file");
    if (kind == JOB_EVAL || !is_study)
        return w;
    size_t most_megabytes = whole_flag(args, "memory", DEFAULT_MEGABYTES, 0, UINT32_MAX);
    w.frames = given_frames_open(args, &w.choices, &most_megabytes);
    if (w.frames->is_stream)
        die("a study reads its frames more than once, so they must be files or a video");
    stochsim_keep_frames(w.frames->frames, most_megabytes << 20);
    return w;
}

void check_flags_of_upsets(const arguments *args) {
    static const char *const UNUSED[] = {"truth", "truth-moving", "truth-unscored", "gray"};
    for (size_t i = 0; i < COUNT_OF(UNUSED); i++)
        if (flag(args, UNUSED[i]))
            die("upsets compare counts with the fault-free run's, so they take no --%s", UNUSED[i]);
}

void workload_close(workload *w) {
    if (w->frames)
        given_frames_close(w->frames);
    stochsim_points_free(w->job.points);
    stochsim_experiment_free(w->experiment);
    choices_free(&w->choices);
}

static bool show_progress(void *unused, double share) {
    (void)unused;
    progress_show(share);
    return true;
}

static void find_inputs(workload *w) {
    const run_choices *c = &w->choices;
    uint64_t key = c->summary->model_digest + stochsim_options_is_set(c->options, "grid");
    if (c->kind != JOB_EVAL) {
        w->frames = w->frames ? w->frames : given_frames_open(w->args, c, NULL);
        w->job.frames = w->frames->frames;
    } else if (!w->job.points || key != w->points_key) {
        stochsim_points_free(w->job.points);
        w->job.points = points_from(w->args, c, &w->points_digest);
        w->points_key = key;
    }
}

static void must_succeed(const workload *w, stochsim_status status, stochsim_error *error) {
    bool has_too_few = status != STOCHSIM_OK && w->frames &&
                       count_frames(w->frames->frames) <= w->job.first_result;
    /* A file that is refused as a whole may have been meant to give many frames. */
    if (has_too_few && w->frames->names.count == 1)
        must(frames_get(w->frames->frames, 0, &(frame *){NULL}, error), error);
    if (has_too_few && w->job.first_result == 1 && w->job.kind == JOB_SEGMENT)
        extend_error(error, "; --background gives one");
    must(status, error);
}

static void prepare(workload *w, const uint32_t *lengths, size_t n_lengths) {
    stochsim_error error;
    stochsim_experiment_free(w->experiment);
    stochsim_experiment *e = experiment_of_choices(&w->choices);
    w->circuit_digest = digest_with_stages(&w->choices, e);
    w->job.experiment = w->experiment = e;
    e->is_for_upsets = w->is_for_upsets;
    if (n_lengths)
        must(stochsim_experiment_set_lengths(e, lengths, n_lengths, &error), &error);
    stochsim_experiment_on_progress(e, show_progress, NULL);
    stochsim_experiment_on_note(e, show_note, NULL);
    stochsim_experiment_on_warning(e, show_warning, NULL);
    stochsim_experiment_on_rows(e, NULL, NULL);
    stochsim_experiment_on_picture(e, NULL, NULL);
    find_inputs(w);
    must_succeed(w, job_prepare(&w->job, &error), &error);
    if (w->frames)
        given_frames_start_at(w->frames, w->job.first_result);
}

void workload_apply(workload *w, named_list settings, const uint32_t *lengths, size_t n_lengths) {
    choices_apply(&w->choices, settings);
    prepare(w, lengths, n_lengths);
}

void workload_apply_flags(workload *w) {
    named_list settings = settings_given(w->args, w->choices.kind);
    choices_apply(&w->choices, settings);
    choices_check_params(&w->choices, w->args, settings);
    prepare(w, NULL, 0);
}

static bool write_rows(void *context, const stochsim_table *rows) {
    output *csv = context;
    output_rows(csv, rows);
    if (csv->file == stdout)
        output_flush(csv);
    return true;
}

void workload_write_rows(const workload *w, output *csv) {
    if (csv)
        stochsim_experiment_on_rows(w->experiment, write_rows, csv);
}

stochsim_result *workload_run(const workload *w, stochsim_engine *engine) {
    stochsim_error error;
    stochsim_result *result = NULL;
    stochsim_status status = job_run(&w->job, engine, &result, &error);
    finish_saving();
    must_succeed(w, status, &error);
    return result;
}

double workload_lanes(const workload *w) {
    stochsim_error error;
    double n_lanes = 0;
    must(job_count_lanes(&w->job, &n_lanes, &error), &error);
    return n_lanes;
}
