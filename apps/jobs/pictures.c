#include "apps/jobs/pictures.h"

#include "apps/jobs/columns.h"
#include "apps/jobs/score.h"

#include <assert.h>

/* A GPU needs about eight million lanes to be busy; its batch is four times that. */
enum { CPU_BATCH_LANES = 1 << 22, GPU_BATCH_LANES = 1 << 25 };

/* One frame in one trial at one length. */
typedef struct {
    tally tally;
    image picture;
} frame_outcome;

typedef struct {
    running_job *run;
    const stochsim_experiment *experiment;
    stochsim_frames *frames;
    const picture_model *model;
    exact_painter painter;
    reading *readings; /* By length. */
    tally *pooled;     /* By trial, then length. */
    double seconds;    /* So far, for a cycle of a trial. */
    size_t first_result, end;

    /* The batch at hand. */
    size_t first, n_frames;
    const image **by_age;    /* history + 1 for each frame */
    frame_outcome *outcomes; /* By frame, then trial, then length. */
} picture_pass;

static bool has_background(const stochsim_frames *frames) {
    return frames->background.where != NOT_GIVEN;
}

static stochsim_status check_has_enough_frames(const prepared_job *job, stochsim_error *error) {
    size_t first = job->first_result;
    if (count_frames(job->frames) > first)
        return STOCHSIM_OK;
    return INVALID(error, "%s needs at least %zu frame%s%s, but got %zu",
                   job->experiment->summary->name, first + 1, first ? "s" : "",
                   first == 1 && job->kind == JOB_SEGMENT ? " or a background" : "",
                   count_frames(job->frames));
}

stochsim_status prepare_pictures(prepared_job *job, stochsim_error *error) {
    bool makes_masks = job->kind == JOB_SEGMENT;
    TRY(choose_picture_model(job->experiment, makes_masks, &job->model, error));
    TRY(frames_begin(job->frames, job->experiment->options, makes_masks, error));
    job->first_result = has_background(job->frames) ? 0 : MAX(job->model.history, makes_masks);
    return check_has_enough_frames(job, error);
}

stochsim_status count_pixels(const prepared_job *job, double *n_pixels, stochsim_error *error) {
    stochsim_frames *frames = job->frames;
    frame *f = NULL;
    if (!frames->pull && !frames->first_pixels)
        TRY(frames_get(frames, 0, &f, error));
    if (f)
        frames->first_pixels = f->given.picture.width * f->given.picture.height;
    *n_pixels = frames->pull
                    ? 0
                    : (double)frames->first_pixels * (double)(frames->n_added - job->first_result);
    return STOCHSIM_OK;
}

static size_t first_frame_with_result(const running_job *run) {
    size_t only = run->experiment->only_frame;
    return only == SIZE_MAX ? run->job->first_result : only;
}

void start_decoding(const running_job *run) {
    size_t n_earlier = run->job->first_result;
    run->job->frames->n_threads = stochsim_engine_describe(run->engine)->most_threads;
    frames_request(run->job->frames, first_frame_with_result(run) - n_earlier, n_earlier + 1);
}

static void read_pixels(void *context, stochsim_span span, size_t input_index,
                        uint32_t *restrict codes) {
    const picture_pass *p = context;
    const stochsim_input *input = stochsim_input_at(p->experiment->circuit, input_index);
    size_t in_batch = span.block / p->experiment->n_trials;
    const image *picture = p->by_age[in_batch * (p->model->history + 1) + input->age];
    if (!input->dx && !input->dy) {
        for (size_t i = 0; i < span.n_lanes; i++)
            codes[i] = picture->pixels[span.lane + i];
        return;
    }
    size_t x = span.lane % picture->width, y = span.lane / picture->width;
    for (size_t i = 0; i < span.n_lanes; x = 0, y++)
        for (; x < picture->width && i < span.n_lanes; x++)
            codes[i++] = neighbour(picture, x, y, input->dx, input->dy);
}

static void take_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                        const uint64_t *counts) {
    const picture_pass *p = context;
    frame_outcome *outcome = &p->outcomes[span.block * p->experiment->n_lengths + length_index];
    const frame *f = frame_at(p->frames, p->first + span.block / p->experiment->n_trials);
    if (output == p->model->output)
        score_counts(&p->readings[length_index], f, span.lane, span.n_lanes, counts,
                     outcome->picture.pixels, &outcome->tally);
}

static uint32_t position_of(const picture_pass *p, size_t index) {
    return p->frames->first_position + (uint32_t)index;
}

/* *found is NULL past the end. `is_first` says that the frame before it is not at hand. */
static stochsim_status get_checked_frame(const picture_pass *p, size_t index, bool is_first,
                                         frame **found, stochsim_error *error) {
    stochsim_frames *frames = p->frames;
    TRY(frames_get(frames, index, found, error));
    bool must_match = p->model->history || p->model->makes_masks;
    if (!*found || !must_match || (is_first && !has_background(frames)))
        return STOCHSIM_OK;
    const given_picture *own = &(*found)->given;
    const given_picture *other =
        has_background(frames) ? &frames->background : &frame_at(frames, index - 1)->given;
    if (own->picture.width == other->picture.width && own->picture.height == other->picture.height)
        return STOCHSIM_OK;
    const char *background = frames->background.name ? frames->background.name : "the background";
    number_text unnamed = name_of_position(position_of(p, index));
    return INVALID(error, "%s: is %zu x %zu, but %s is %zu x %zu",
                   own->name ? own->name : unnamed.text, own->picture.width, own->picture.height,
                   has_background(frames) ? background : "the frame before it",
                   other->picture.width, other->picture.height);
}

/* On failure, the batch holds the frames before the bad one. */
static stochsim_status gather_frames(picture_pass *p, stochsim_error *error) {
    const stochsim_experiment *e = p->experiment;
    const stochsim_engine_report *engine = stochsim_engine_describe(p->run->engine);
    size_t most_lanes = engine->is_gpu ? GPU_BATCH_LANES : CPU_BATCH_LANES, n_lanes = 0;
    size_t n_copies = e->n_trials * (makes_pictures(e) ? e->n_lengths : 1);
    for (p->n_frames = 0; p->n_frames < MAX_BATCH_FRAMES && n_lanes < most_lanes; p->n_frames++) {
        size_t index = p->first + p->n_frames;
        frame *f = NULL;
        if (index < p->end)
            TRY(get_checked_frame(p, index, false, &f, error));
        if (!f)
            break;
        size_t frame_lanes = f->given.picture.width * f->given.picture.height * n_copies;
        assert(frame_lanes > 0);
        size_t n_ahead = MIN(most_lanes / frame_lanes + engine->most_threads, MAX_BATCH_FRAMES);
        frames_request(p->frames, index + 1, MIN(n_ahead, p->end - index - 1));
        const image **by_age = p->by_age + p->n_frames * (p->model->history + 1);
        for (size_t age = 0; age <= p->model->history; age++)
            by_age[age] = age && has_background(p->frames)
                              ? &p->frames->background.picture
                              : &frame_at(p->frames, index - age)->given.picture;
        TRY(paint_exact_picture(&p->painter, f, by_age, error));
        n_lanes += frame_lanes;
    }
    return STOCHSIM_OK;
}

/* `index` counts trials, then lengths. */
static void describe_scores(const picture_pass *p, size_t index, const tally *scores,
                            double seconds, stochsim_table *row) {
    const stochsim_experiment *e = p->experiment;
    size_t length_index = index % e->n_lengths;
    describe_trial(e->first_trial + (uint32_t)(index / e->n_lengths), e->lengths[length_index],
                   row);
    describe_tally(scores, &p->readings[length_index], p->frames->has_truths, row);
    describe_frames(p->run->job, row);
    describe_outcome(p->run, length_index, seconds * e->lengths[length_index], row);
}

static stochsim_status deliver_frame(picture_pass *p, size_t index, frame_outcome *outcomes,
                                     double seconds, stochsim_error *error) {
    const stochsim_experiment *e = p->experiment;
    const frame *f = frame_at(p->frames, index);
    stochsim_result *result = p->run->result;
    number_text unnamed = name_of_position(position_of(p, index));
    const char *name = f->given.name ? base_name(f->given.name) : unnamed.text;
    for (size_t i = 0; i < e->n_trials * e->n_lengths; i++) {
        tally_add(&p->pooled[i], &outcomes[i].tally);
        stochsim_frame_result made = {name,
                                      position_of(p, index),
                                      e->first_trial + (uint32_t)(i / e->n_lengths),
                                      e->lengths[i % e->n_lengths],
                                      &f->given.picture,
                                      &f->exact,
                                      outcomes[i].picture};
        stochsim_status status = result_add_picture(result, &made, error);
        outcomes[i].picture = made.picture;
        TRY(status);
        if (e->rows == ROWS_SUMMARY || !makes_rows(e))
            continue;
        set_text(&result->rows, "frame", name);
        set_whole(&result->rows, "position", made.position);
        describe_settings(p->run->job, &result->rows);
        describe_scores(p, i, &outcomes[i].tally, seconds, &result->rows);
        TRY(result_add_row(result, error));
    }
    return STOCHSIM_OK;
}

static stochsim_status simulate_batch(picture_pass *p, stochsim_block *blocks,
                                      stochsim_error *error) {
    const stochsim_experiment *e = p->experiment;
    size_t n_blocks = p->n_frames * e->n_trials;
    for (size_t b = 0; b < n_blocks; b++) {
        size_t index = p->first + b / e->n_trials;
        const image *picture = &frame_at(p->frames, index)->given.picture;
        blocks[b] = (stochsim_block){e->first_trial + (uint32_t)(b % e->n_trials),
                                     position_of(p, index), 0, picture->width * picture->height};
        for (frame_outcome *o = &p->outcomes[b * e->n_lengths];
             o < &p->outcomes[(b + 1) * e->n_lengths]; o++) {
            o->tally.frames = 1;
            if (makes_pictures(e) &&
                !(o->picture = image_new(picture->width, picture->height)).pixels)
                return NO_MEMORY(error);
        }
    }
    double start = seconds_now();
    TRY(run_blocks(
        p->run,
        (stochsim_work){blocks, n_blocks, .read = read_pixels, .write = take_counts, .context = p},
        error));
    double seconds = seconds_for_a_cycle(e, seconds_now() - start);
    p->seconds += seconds;
    for (size_t i = 0; i < p->n_frames; i++)
        TRY(deliver_frame(p, p->first + i, &p->outcomes[i * e->n_trials * e->n_lengths],
                          seconds / (double)p->n_frames, error));
    return result_flush_rows(p->run->result, error);
}

static stochsim_status run_batch(picture_pass *p, stochsim_error *error) {
    arena scratch = {0};
    size_t n_blocks = p->n_frames * p->experiment->n_trials,
           n_outcomes = n_blocks * p->experiment->n_lengths;
    if (!p->frames->pull) {
        double n_in_all = (double)(MIN(p->end, p->frames->n_added) - p->first_result);
        p->run->progress = (progress_part){(double)(p->first - p->first_result) / n_in_all,
                                           (double)p->n_frames / n_in_all};
        p->painter.share_done = p->run->progress.start + p->run->progress.size;
    }
    stochsim_block *blocks = ARENA_ARRAY(&scratch, stochsim_block, n_blocks);
    p->outcomes = ARENA_ARRAY(&scratch, frame_outcome, n_outcomes);
    stochsim_status status =
        blocks && p->outcomes ? simulate_batch(p, blocks, error) : NO_MEMORY(error);
    for (size_t i = 0; p->outcomes && i < n_outcomes; i++)
        stochsim_picture_free(&p->outcomes[i].picture);
    arena_free(&scratch);
    return status;
}

static stochsim_status run_batches(picture_pass *p, stochsim_error *error) {
    size_t n_earlier = p->run->job->first_result, oldest = p->first - n_earlier;
    for (size_t index = oldest; index < p->first; index++)
        TRY(get_checked_frame(p, index, index == oldest, &(frame *){NULL}, error));
    do {
        stochsim_error cause;
        stochsim_status gathering = gather_frames(p, &cause);
        if (*p->frames->dim_note.message)
            result_add_note(p->run->result, p->frames->dim_note.message);
        if (p->n_frames && gathering != STOCHSIM_CANCELLED)
            TRY(run_batch(p, error));
        if (gathering != STOCHSIM_OK)
            return FAIL(error, gathering, "%s", cause.message);
        p->first += p->n_frames;
        for (; oldest + n_earlier < p->first; oldest++)
            frames_release(p->frames, oldest);
    } while (p->n_frames);
    /* The number of pulled frames is known only now. */
    TRY(check_has_enough_frames(p->run->job, error));
    for (; oldest < p->first; oldest++)
        frames_release(p->frames, oldest);
    return STOCHSIM_OK;
}

void declare_pooled_results(const prepared_job *job, stochsim_table *row) {
    set_whole(row, "frames", 0);
    describe_tally(&(tally){0}, &(reading){.length = 1, .is_mask = job->model.makes_masks},
                   job->frames->has_truths, row);
    describe_frames(job, row);
}

static void describe_pooled(const picture_pass *p, size_t index, stochsim_table *row) {
    if (index == 0)
        describe_settings(p->run->job, row);
    set_whole(row, "frames", p->pooled[index].frames);
    describe_scores(p, index, &p->pooled[index], p->seconds, row);
}

static stochsim_status add_pooled_rows(const picture_pass *p, stochsim_error *error) {
    const stochsim_experiment *e = p->experiment;
    stochsim_result *result = p->run->result;
    for (size_t i = 0; i < e->n_trials * e->n_lengths; i++) {
        describe_pooled(p, i, &result->totals);
        table_add_row(&result->totals);
        if (e->rows == ROWS_SUMMARY) {
            describe_pooled(p, i, &result->rows);
            TRY(result_add_row(result, error));
        }
    }
    return STOCHSIM_OK;
}

stochsim_status run_pictures(running_job *run, stochsim_error *error) {
    const stochsim_experiment *e = run->experiment;
    const picture_model *model = &run->job->model;
    picture_pass p = {run, e, run->job->frames, model,
                      .painter = {.experiment = e, .model = model}};
    p.first = p.first_result = first_frame_with_result(run);
    p.end = e->only_frame == SIZE_MAX ? SIZE_MAX : p.first + 1;
    p.readings = ARENA_ARRAY(&run->memory, reading, e->n_lengths);
    p.pooled = ARENA_ARRAY(&run->memory, tally, e->n_trials * e->n_lengths);
    p.by_age =
        ARENA_ARRAY(&run->memory, const image *, (size_t)MAX_BATCH_FRAMES *(model->history + 1));
    if (!p.readings || !p.pooled || !p.by_age)
        return NO_MEMORY(error);
    bool shows_share = model->makes_masks && stochsim_options_whole(e->options, "gray");
    for (size_t i = 0; i < e->n_lengths; i++)
        p.readings[i] = reading_of(stochsim_output_at(e->circuit, model->output), e->lengths[i],
                                   model->makes_masks, shows_share);
    stochsim_status status = run_batches(&p, error);
    arena_free(&p.painter.memory);
    return status == STOCHSIM_OK ? add_pooled_rows(&p, error) : status;
}
