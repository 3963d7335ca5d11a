/* stochsim segment and stochsim filter. */
#include "apps/jobs/pictures.h"
#include "apps/base/output.h"
#include "apps/cli/commands.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    setup setup;
    frame_sequence *frames;
    stochsim_engine *engine;
    const char *folder;
    output *csv;
    stochsim_table writer;
    tally total;
    uint64_t n_truths;
    const char *first_pair;
} picture_job;

static void write_row(picture_job *s, const picture_result *result) {
    stochsim_table *w = &s->writer;
    uint32_t length = setup_length(&s->setup);
    char *name = frame_name(result->frame);
    set_text(w, "frame", name);
    set_whole(w, "position", result->frame->position);
    describe_settings(&s->setup, length, result->trial, 1, w);
    describe_tally(&result->tally, s->frames, length, w);
    describe_frames(s->frames, w);
    if (!w->is_settled)
        describe_design(&s->setup, length, w);
    describe_run(s->engine, result->seconds, w);
    output_open_row(s->csv, w);
    if (s->csv->file == stdout)
        fflush(stdout);
    output_check(s->csv);
    free(name);
}

static void take_result(void *context, picture_result *result) {
    picture_job *s = context;
    tally_add(&s->total, &result->tally);
    if (result->frame->truth_path && !s->n_truths++)
        s->first_pair = KEPT_TEXT("%s with %s", (char *)keep(frame_name(result->frame)),
                                  base_name(result->frame->truth_path));
    if (s->folder) {
        char *path = frame_output_path(result->frame, s->folder);
        if (s->frames->is_stream && access(path, F_OK) == 0)
            claim_output(path);
        save_later(&result->picture, path);
    }
    if (s->csv)
        write_row(s, result);
}

static void print_scores(const picture_job *s, FILE *file) {
    const tally *t = &s->total;
    const char *noun = s->setup.kind == JOB_SEGMENT ? "mask" : "picture";
    fprintf(file, "%" PRIu64 " %s%s%s%s\n", t->frames, noun, t->frames == 1 ? "" : "s",
            s->folder ? " in " : ", not kept (-o DIR keeps them)", s->folder ? s->folder : "");
    if (s->setup.kind == JOB_SEGMENT)
        fprintf(file, "against the exact masks: F1 %.3f, error rate %.4g\n", f1_of(t->mask),
                error_rate_of(t->mask));
    if (s->setup.kind == JOB_SEGMENT && s->frames->truth_path)
        fprintf(file, "against the true masks: F1 %.3f, where the exact method has %.3f\n",
                f1_of(t->mask_truth), f1_of(t->exact_truth));
    if (t->grey.pixels)
        fprintf(file, "against the exact filter: MAE %.4f, PSNR %.1f dB\n", mae_of(t->grey),
                psnr_of(t->grey));
    if (t->grey_truth.pixels)
        fprintf(file, "against the clean pictures: MAE %.4f, PSNR %.1f dB\n", mae_of(t->grey_truth),
                psnr_of(t->grey_truth));
    if (s->n_truths)
        fprintf(file, "%" PRIu64 " of %" PRIu64 " had a truth, paired as %s\n", s->n_truths,
                t->frames, s->first_pair);
}

static void run_job(const arguments *args, job_kind kind) {
    double start = seconds_now();
    picture_job s = {setup_from(args, kind), frames_open(args, kind, 0),
                     engine_from(args, (named_list){0}), .folder = flag(args, "output")};
    uint32_t length = setup_length(&s.setup);
    size_t first = first_result_frame(&s.setup, s.frames);
    warn_of_run(&s.setup, 1);
    start_saving(stochsim_engine_describe(s.engine)->most_threads);
    frames_request(s.frames, 0, first + 1);
    stochsim_engine_expect(s.engine, s.setup.design.circuit,
                           lanes_in_frames(&s.setup, s.frames) * length);
    if (s.folder) {
        make_folder(s.folder);
        claim_pictures(s.frames, first, s.folder);
    }
    s.csv = output_claim(flag(args, "csv"));

    task t = {&s.setup, s.engine, &length, 1, setup_trial(&s.setup), 1, WHOLE_JOB};
    run_pictures(&(picture_run){t, s.frames, s.folder != NULL, flag(args, "gray"), first, SIZE_MAX,
                                take_result, &s});
    finish_saving();
    if (s.frames->truth_path && !s.n_truths)
        refuse_for_lack_of_truth(s.frames);
    if (s.csv)
        output_finish(s.csv);
    progress_clear();
    print_settings(&s.setup, summary_stream(args));
    print_scores(&s, summary_stream(args));
    print_engine(s.engine, seconds_now() - start, (double)s.total.pixels * length,
                 summary_stream(args));
    table_free(&s.writer);
    stochsim_engine_free(s.engine);
    frames_close(s.frames);
    setup_free(&s.setup);
}

void command_segment(const arguments *args) {
    run_job(args, JOB_SEGMENT);
}

void command_filter(const arguments *args) {
    run_job(args, JOB_FILTER);
}
