#include "apps/jobs/pictures.h"

#include <assert.h>
#include <stdlib.h>

/* A GPU needs about eight million lanes to be busy; its batch is four times that. */
enum { CPU_BATCH_LANES = 1 << 22, GPU_BATCH_LANES = 1 << 25 };

typedef struct {
    const picture_run *run;
    unsigned history;
    size_t output;
    reading *readings;
    size_t first, n_frames;
    frame *frames[MAX_BATCH_FRAMES];
    const image **by_age;    /* history + 1 for each frame */
    picture_result *results; /* By frame, then trial, then length. */
    progress_part progress;
    char *failure;
} batch;

size_t first_result_frame(const setup *s, const frame_sequence *frames) {
    size_t history = history_needed(s);
    size_t first = frames->background_path ? 0 : MAX(history, s->kind == JOB_SEGMENT);
    if (frames->n_frames <= first)
        die("%s needs at least %zu frame%s%s, but got %zu%s", s->design.name, first + 1,
            first ? "s" : "", first == 1 && s->kind == JOB_SEGMENT ? " or a --background" : "",
            frames->n_frames,
            frames->n_frames == 1 && !frames->is_stream
                ? "; for a video: ffmpeg -i clip.mp4 -f image2pipe -c:v pgm - | stochsim segment -"
                : "");
    bool lacks_truth = frames->truth_path && !frames->is_stream;
    for (size_t i = first; lacks_truth && i < frames->n_frames; i++)
        lacks_truth = !frames->frames[i].truth_path;
    if (lacks_truth)
        refuse_for_lack_of_truth(frames);
    return first;
}

double lanes_in_frames(const setup *s, frame_sequence *frames) {
    if (frames->is_stream)
        return 0;
    const frame *f = frames_get(frames, 0);
    if (f->failure)
        die("%s", f->failure);
    return (double)(f->picture.width * f->picture.height) *
           (double)(frames->n_frames - first_result_frame(s, frames));
}

static void read_pixels(void *context, stochsim_span span, size_t input_index,
                        uint32_t *restrict codes) {
    const batch *b = context;
    const stochsim_input *input =
        stochsim_input_at(b->run->task.setup->design.circuit, input_index);
    const image *picture =
        b->by_age[span.block / b->run->task.n_trials * (b->history + 1) + input->age];
    if (!input->dx && !input->dy) {
        for (size_t i = 0; i < span.n_lanes; i++)
            codes[i] = picture->pixels[span.lane + i];
        return;
    }
    for (size_t i = 0, x = span.lane % picture->width, y = span.lane / picture->width;
         i < span.n_lanes; x = 0, y++)
        for (; x < picture->width && i < span.n_lanes; x++)
            codes[i++] = neighbour(picture, x, y, input->dx, input->dy);
}

static void take_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                        const uint64_t *counts) {
    const batch *b = context;
    picture_result *result = &b->results[span.block * b->run->task.n_lengths + length_index];
    if (output == b->output)
        score_counts(&b->readings[length_index], result->frame, span.lane, span.n_lanes, counts,
                     result->picture.pixels, &result->tally);
}

static bool show_progress(void *context, double share) {
    progress_show(((batch *)context)->progress, share);
    return true;
}

/* Returns NULL past the end, or after setting b->failure. */
static frame *checked_frame(batch *b, size_t index, const image *earlier) {
    frame_sequence *frames = b->run->frames;
    frame *f = frames_get(frames, index);
    if (f && f->failure)
        b->failure = format_text("%s", f->failure);
    if (!f || f->failure)
        return NULL;
    const image *other = frames->background_path ? &frames->background : earlier;
    bool must_match = other && (b->history || frames->kind == JOB_SEGMENT);
    if (!must_match || (f->picture.width == other->width && f->picture.height == other->height))
        return f;
    b->failure = format_text("%s: is %zu x %zu, but %s is %zu x %zu",
                             f->path ? f->path : (char *)keep(frame_name(f)), f->picture.width,
                             f->picture.height,
                             other == earlier ? "the frame before it" : frames->background_path,
                             other->width, other->height);
    return NULL;
}

static void gather_frames(batch *b, const image **earlier) {
    const picture_run *run = b->run;
    const stochsim_engine_report *engine = stochsim_engine_describe(run->task.engine);
    size_t most_lanes = engine->is_gpu ? GPU_BATCH_LANES : CPU_BATCH_LANES, n_lanes = 0;
    size_t n_copies = run->task.n_trials * (run->wants_pictures ? run->task.n_lengths : 1);
    for (b->n_frames = 0; b->n_frames < MAX_BATCH_FRAMES && n_lanes < most_lanes; b->n_frames++) {
        size_t index = b->first + b->n_frames;
        frame *f = index < run->end ? checked_frame(b, index, *earlier) : NULL;
        if (!f)
            break;
        *earlier = &f->picture;
        size_t frame_lanes = f->picture.width * f->picture.height * n_copies;
        assert(frame_lanes > 0);
        size_t n_ahead = MIN(most_lanes / frame_lanes + engine->most_threads, MAX_BATCH_FRAMES);
        frames_request(run->frames, index + 1, MIN(n_ahead, run->end - index - 1));
        const image **by_age = b->by_age + b->n_frames * (b->history + 1);
        for (size_t age = 0; age <= b->history; age++)
            by_age[age] = age && run->frames->background_path
                              ? &run->frames->background
                              : &frames_get(run->frames, index - age)->picture;
        make_exact_picture(run->task.setup, f, by_age);
        b->frames[b->n_frames] = f;
        n_lanes += frame_lanes;
    }
}

static void simulate_batch(batch *b) {
    const picture_run *run = b->run;
    const task *t = &run->task;
    size_t n_blocks = b->n_frames * t->n_trials, n_results = n_blocks * t->n_lengths;
    stochsim_block *blocks = NEW(stochsim_block, n_blocks);
    b->results = NEW(picture_result, n_results);
    for (size_t i = 0; i < n_results; i++) {
        size_t block = i / t->n_lengths;
        const frame *f = b->frames[block / t->n_trials];
        uint32_t trial = t->first_trial + (uint32_t)(block % t->n_trials);
        blocks[block] =
            (stochsim_block){trial, f->position, 0, f->picture.width * f->picture.height};
        b->results[i] = (picture_result){f, trial, i % t->n_lengths, .tally.frames = 1};
        if (run->wants_pictures)
            b->results[i].picture = image_new(f->picture.width, f->picture.height);
    }
    stochsim_work work = {blocks,      n_blocks,    t->lengths,    t->n_lengths,
                          read_pixels, take_counts, show_progress, b};
    double start = seconds_now();
    run_work(t->engine, t->setup, &work);
    double seconds = seconds_for_a_cycle(t, seconds_now() - start) / (double)b->n_frames;
    for (picture_result *result = b->results; result < b->results + n_results; result++) {
        result->seconds = seconds * t->lengths[result->length_index];
        run->receive(run->context, result);
        stochsim_picture_free(&result->picture);
    }
    free(b->results);
    free(blocks);
}

void run_pictures(const picture_run *run) {
    const task *t = &run->task;
    frame_sequence *frames = run->frames;
    batch b = {run, history_needed(t->setup), picture_output(t->setup), NEW(reading, t->n_lengths),
               .first = run->first};
    b.by_age = NEW(const image *, (size_t)MAX_BATCH_FRAMES *(b.history + 1));
    for (size_t i = 0; i < t->n_lengths; i++)
        b.readings[i] = reading_of(stochsim_output_at(t->setup->design.circuit, b.output),
                                   t->lengths[i], frames->kind == JOB_SEGMENT, run->shows_share);
    size_t n_earlier = first_result_frame(t->setup, frames), oldest = run->first - n_earlier;
    const image *earlier = NULL;
    pool_start(&frames->pool, stochsim_engine_describe(t->engine)->most_threads);
    frames_request(frames, oldest, n_earlier + 1);
    for (size_t index = oldest; index < run->first && !b.failure; index++) {
        const frame *f = checked_frame(&b, index, earlier);
        earlier = f ? &f->picture : NULL;
    }
    double n_in_all =
        frames->is_stream ? 0 : (double)(MIN(run->end, frames->n_frames) - run->first);
    for (; !b.failure; b.first += b.n_frames) {
        gather_frames(&b, &earlier);
        if (!b.n_frames)
            break;
        b.progress = n_in_all > 0
                         ? progress_within(t->progress, (double)(b.first - run->first) / n_in_all,
                                           (double)b.n_frames / n_in_all)
                         : UNSHOWN;
        simulate_batch(&b);
        for (; oldest + MAX(n_earlier, 1) < b.first + b.n_frames; oldest++)
            frames_release(frames, oldest);
    }
    if (b.failure) {
        finish_saving();
        die("%s", b.failure);
    }
    first_result_frame(t->setup, frames); /* A stream's length is known only now. */
    for (; oldest < b.first; oldest++)
        frames_release(frames, oldest);
    free(b.by_age);
    free(b.readings);
}
