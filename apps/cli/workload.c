#include "apps/cli/workload.h"

#include "apps/base/output.h"

#include <stdlib.h>

enum { DEFAULT_MEGABYTES = 1024 };

job job_open(const arguments *args, job_kind kind) {
    job j = {args, setup_new(args, kind),
             .rows = (row_kind)choice_flag(args, "rows", ROW_KINDS, ROWS_SUMMARY)};
    if (kind == JOB_EVAL) {
        if (same(flag_or(args, "inputs", ""), "-"))
            die("--inputs: a sweep reads its inputs more than once, so they must be in a file");
        return j;
    }
    j.frames =
        frames_open(args, kind, whole_flag(args, "memory", DEFAULT_MEGABYTES, 0, UINT32_MAX) << 20);
    if (j.frames->is_stream)
        die("a sweep reads its frames more than once, so they must be files: ffmpeg -i clip.mp4 "
            "frames/%%06d.png");
    j.frames_digest = frames_digest(j.frames);
    return j;
}

void job_close(job *j) {
    if (j->frames)
        frames_close(j->frames);
    points_free(&j->points);
    setup_free(&j->setup);
}

void job_apply(job *j, named_list settings) {
    setup_apply(&j->setup, settings);
    if (j->frames)
        first_result_frame(&j->setup, j->frames);
    else
        points_update(&j->points, j->args, &j->setup);
}

double job_lanes(job *j) {
    return j->frames ? lanes_in_frames(&j->setup, j->frames) : (double)j->points.n_points;
}

size_t job_rows(const job *j) {
    return j->frames ? 1
                     : j->setup.design.summary->n_outputs *
                           (j->rows == ROWS_SUMMARY ? 1 : j->points.n_points);
}

bool job_pools_trials(const job *j) {
    return j->rows == ROWS_POINT;
}

uint64_t job_inputs_digest(const job *j) {
    return j->frames ? j->frames_digest : j->points.digest;
}

const char *const *job_headlines(const job *j) {
    static const char *const HEADLINES[][4] = {
        {"error_rate", "f1", "truth_f1"}, {"mae", "psnr", "truth_psnr"}, {"mae", "rmse"}};
    return HEADLINES[j->setup.kind];
}

static void describe_pooled(const job *j, const tally *pooled, uint32_t length, stochsim_table *w) {
    const frame_sequence *frames = j->frames;
    set_whole(w, "frames", pooled->frames);
    describe_tally(pooled, frames, length, w);
    describe_frames(frames, w);
}

void job_declare_results(const job *j, stochsim_table *w) {
    if (j->frames)
        describe_pooled(j, &(tally){0}, 1, w);
    else
        declare_eval_columns(&j->setup, &j->points, j->rows, w);
}

typedef struct {
    tally tally;
    char *folder;
} pooled_result;

typedef struct {
    const task *task;
    pooled_result *results; /* By trial, then length. */
} pool;

static void pool_result(void *context, picture_result *result) {
    const pool *p = context;
    pooled_result *pooled =
        &p->results[(result->trial - p->task->first_trial) * p->task->n_lengths +
                    result->length_index];
    tally_add(&pooled->tally, &result->tally);
    if (pooled->folder)
        save_later(&result->picture, frame_output_path(result->frame, pooled->folder));
}

static void run_on_frames(job *j, const task *t, row_sink sink) {
    size_t n_results = t->n_trials * t->n_lengths, first = first_result_frame(t->setup, j->frames);
    pool p = {t, NEW(pooled_result, n_results)};
    for (size_t i = 0; j->folder_for && i < n_results; i++) {
        char *folder = j->folder_for(sink.context, t->first_trial + (uint32_t)(i / t->n_lengths),
                                     i % t->n_lengths);
        make_folder(p.results[i].folder = folder);
        claim_pictures(j->frames, first, folder);
    }
    double start = seconds_now();
    run_pictures(&(picture_run){*t, j->frames, j->folder_for != NULL, flag(j->args, "gray"), first,
                                SIZE_MAX, pool_result, &p});
    finish_saving();
    double seconds = seconds_for_a_cycle(t, seconds_now() - start);
    for (size_t i = 0; i < n_results; i++) {
        size_t l = i % t->n_lengths;
        describe_pooled(j, &p.results[i].tally, t->lengths[l], sink.writer);
        sink.take(sink.context, t->first_trial + (uint32_t)(i / t->n_lengths), l,
                  seconds * t->lengths[l]);
        free(p.results[i].folder);
    }
    free(p.results);
}

void job_run(job *j, const task *t, row_sink sink) {
    if (j->frames)
        run_on_frames(j, t, sink);
    else
        evaluate(&(evaluation){*t, &j->points, j->rows, job_pools_trials(j), sink, NULL});
}
