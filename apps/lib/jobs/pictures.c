#include "apps/lib/jobs/pictures.h"

#include "apps/lib/jobs/picture_rows.h"
#include "apps/lib/jobs/pipeline.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A GPU needs about eight million lanes to be busy; its batch is four times that. A CPU's takes
 * about a second, so that an interrupted job loses little. */
enum { GPU_BATCH_LANES = 1 << 25, MOST_CPU_LANES = 1 << 22, FEWEST_LANES_A_THREAD = 1 << 15 };
/* A tiny frame counts as so many lanes that the histograms of a batch take no more than this for
 * each. */
enum { BYTES_A_LANE = 4 };
static const double LANE_CYCLES_A_THREAD = 4e9, SECONDS_BETWEEN_SNAPSHOTS = 2;

typedef struct {
    running_job *run;
    stochsim_frames *frames;
    exact_painter painter;
    picture_rows rows;
    stochsim_experiment stages[1 + MAX_CLEAN_STAGES];
    frame_chain chain;
    double snapshot_time; /* When the next snapshot of the chain is due. */
    thread_pool simulator;
    size_t most_lanes, n_threads;
    /* Indices of frames: the first that gets a result, the next to gather, the end of those that
     * are wanted, and the first that is not released. */
    size_t first_result, next, end, oldest;
} picture_pass;

static stochsim_status check_has_enough_frames(const prepared_job *job, stochsim_error *error) {
    size_t first = job->first_result;
    if (count_frames(job->frames) > first)
        return STOCHSIM_OK;
    return INVALID(error, "%s needs at least %zu frame%s%s, but got %zu",
                   job->experiment->summary->name, first + 1, first ? "s" : "",
                   first == 1 && job->kind == JOB_SEGMENT ? " or a background" : "",
                   count_frames(job->frames));
}

static stochsim_status check_settings(const stochsim_experiment *e, stochsim_error *error) {
    if (e->summary->n_kept && stochsim_options_whole(e->options, "first-frame"))
        return INVALID(error,
                       "%s keeps values from frame to frame, so it cannot start in the middle of a "
                       "sequence; leave out first-frame, and give all the frames",
                       e->summary->name);
    if (count_clean_stages(e) && stochsim_options_whole(e->options, "gray"))
        return INVALID(error,
                       "gray shows the counts before any cleaning; give either gray or clean");
    return STOCHSIM_OK;
}

/* A chain must run on its first frame, even if its exact model would compare that with another. */
stochsim_status prepare_pictures(prepared_job *job, stochsim_error *error) {
    const stochsim_experiment *e = job->experiment;
    bool makes_masks = job->kind == JOB_SEGMENT, is_chain = e->summary->n_kept;
    TRY(check_settings(e, error));
    TRY(choose_picture_model(e, makes_masks, &job->model, error));
    TRY(frames_begin(job->frames, e->options, makes_masks, error));
    if (!has_background(job->frames)) {
        job->n_held = MAX(job->model.history, makes_masks || is_chain);
        job->first_result = is_chain ? job->model.circuit_history : job->n_held;
    }
    return check_has_enough_frames(job, error);
}

stochsim_status count_pixels(const prepared_job *job, double *n_pixels, stochsim_error *error) {
    stochsim_frames *frames = job->frames;
    frame *f = NULL;
    size_t n_frames = count_foreseen_frames(frames);
    if (n_frames && !frames->first_pixels)
        TRY(frames_get(frames, 0, &f, error));
    if (f)
        frames->first_pixels = f->given.picture.width * f->given.picture.height;
    *n_pixels =
        (double)frames->first_pixels * (double)(n_frames - MIN(job->first_result, n_frames));
    return STOCHSIM_OK;
}

/* A chain is run from its start, whichever frame is wanted. */
static size_t first_frame_to_run(const running_job *run) {
    size_t only = run->experiment->only_frame;
    return only == SIZE_MAX || run->experiment->summary->n_kept ? run->job->first_result : only;
}

void start_decoding(const running_job *run) {
    size_t n_earlier = run->job->first_result;
    run->job->frames->n_threads = stochsim_engine_describe(run->engine)->most_threads;
    frames_request(run->job->frames, first_frame_to_run(run) - n_earlier, n_earlier + 1);
}

stochsim_status get_checked_frame(const prepared_job *job, size_t index, bool is_first,
                                  frame **found, stochsim_error *error) {
    stochsim_frames *frames = job->frames;
    TRY(frames_get(frames, index, found, error));
    bool must_match =
        job->model.history || job->model.makes_masks || job->experiment->summary->n_kept;
    if (!*found || !must_match || (is_first && !has_background(frames)))
        return STOCHSIM_OK;
    const given_picture *own = &(*found)->given;
    const given_picture *other = picture_before(frames, index, 1);
    if (own->picture.width == other->picture.width && own->picture.height == other->picture.height)
        return STOCHSIM_OK;
    const char *background = frames->background.name ? frames->background.name : "the background";
    number_text unnamed = name_of_position(position_of(frames, index));
    return INVALID(error, "%s: is %zu x %zu, but %s is %zu x %zu",
                   own->name ? own->name : unnamed.text, own->picture.width,
                   own->picture.height / frames->rules.n_planes,
                   has_background(frames) ? background : "the frame before it",
                   other->picture.width, other->picture.height / frames->rules.n_planes);
}

/* Only while the engine is at rest. */
static void look_at_engine(picture_pass *p) {
    const stochsim_experiment *e = p->run->experiment;
    const stochsim_engine_report *engine = stochsim_engine_describe(p->run->engine);
    double fitting = LANE_CYCLES_A_THREAD / e->lengths[e->n_lengths - 1];
    double cpu_lanes = MAX(fitting, FEWEST_LANES_A_THREAD) * engine->most_threads;
    p->most_lanes = engine->is_gpu ? GPU_BATCH_LANES : (size_t)MIN(cpu_lanes, MOST_CPU_LANES);
    p->n_threads = engine->most_threads;
    result_add_note(p->run->result, engine->note);
}

static stochsim_status gather_frames(picture_pass *p, frame_batch *b, stochsim_error *error) {
    const stochsim_experiment *e = p->run->experiment;
    size_t n_copies = e->n_trials * (makes_pictures(e) ? e->n_lengths : 1);
    for (size_t n_lanes = 0; b->n_frames < MAX_BATCH_FRAMES && n_lanes < p->most_lanes;
         b->n_frames++) {
        size_t index = b->first + b->n_frames;
        frame *f = NULL;
        if (index < p->end)
            TRY(get_checked_frame(p->run->job, index, index == 0, &f, error));
        if (!f)
            break;
        size_t frame_lanes = f->given.picture.width * f->given.picture.height * n_copies;
        assert(frame_lanes > 0);
        size_t n_ahead = MIN(p->most_lanes / frame_lanes + p->n_threads, MAX_BATCH_FRAMES);
        frames_request(p->frames, index + 1, MIN(n_ahead, p->end - index - 1));
        n_lanes += MAX(frame_lanes, p->rows.histogram_bytes * e->n_trials / BYTES_A_LANE);
    }
    return STOCHSIM_OK;
}

/* The frame is at hand. A background stands for it, as for all that came before. */
static stochsim_status start_chain(picture_pass *p, size_t index, stochsim_error *error) {
    const stochsim_experiment *e = p->run->experiment;
    const given_picture *first = picture_before(p->frames, index, has_background(p->frames));
    TRY(chain_start(&p->chain, e->circuit, &first->picture, p->frames->rules.n_planes,
                    e->n_trials * e->n_lengths, error));
    return e->resumed ? chain_restore(&p->chain, e->resumed, error) : STOCHSIM_OK;
}

/* The exact model is at the batch's end now, and the circuit will be once the batch has run. A
 * snapshot that finds no memory is left out, since it only saves time. */
static void begin_snapshot(picture_pass *p, frame_batch *b) {
    size_t n_codes = p->chain.n_codes;
    if (!p->run->experiment->on_snapshot || !n_codes || seconds_now() < p->snapshot_time)
        return;
    p->snapshot_time = seconds_now() + SECONDS_BETWEEN_SNAPSHOTS;
    b->snapshot = (chain_snapshot){.next_frame = b->first + b->n_frames,
                                   .n_codes = n_codes,
                                   .codes = malloc(2 * n_codes * sizeof(kept_code))};
    if (b->snapshot.codes)
        memcpy(b->snapshot.codes, p->chain.exact, n_codes * sizeof(kept_code));
}

/* On failure, the batch holds the frames before the bad one. */
static stochsim_status gather_batch(picture_pass *p, frame_batch *b, stochsim_error *error) {
    *b = (frame_batch){p->run,    p->rows.readings, p->rows.rankings,
                       p->stages, &p->chain,        .first = p->next};
    stochsim_status status = gather_frames(p, b, error);
    if (b->n_frames && p->run->experiment->summary->n_kept && !p->chain.n_codes) {
        stochsim_status starting = start_chain(p, b->first, error);
        b->n_frames = starting == STOCHSIM_OK ? b->n_frames : 0;
        TRY(starting);
    }
    for (size_t i = 0; i < N_FRAME_NOTES; i++)
        if (*p->frames->findings.notes[i].message)
            result_add_note(p->run->result, p->frames->findings.notes[i].message);
    stochsim_status painting = paint_exact_pictures(&p->painter, b->first, &b->n_frames, error);
    status = painting == STOCHSIM_OK ? status : painting;
    if (status == STOCHSIM_CANCELLED)
        b->n_frames = 0;
    if (b->n_frames && batch_lay_out(b, error) != STOCHSIM_OK) {
        batch_free(b);
        return STOCHSIM_NO_MEMORY;
    }
    if (count_foreseen_frames(p->frames) && b->n_frames && b->first >= p->first_result) {
        double n_in_all = (double)(MIN(p->end, count_foreseen_frames(p->frames)) - p->first_result);
        b->progress = (progress_part){(double)(b->first - p->first_result) / n_in_all,
                                      (double)b->n_frames / n_in_all};
    }
    if (b->n_frames && status == STOCHSIM_OK)
        begin_snapshot(p, b);
    p->next = b->first + b->n_frames;
    return status;
}

static void begin_simulating(picture_pass *p, frame_batch *b) {
    bool has_more = p->next < MIN(p->end, count_frames(p->frames));
    if (has_more && (p->n_threads > 1 || p->most_lanes == GPU_BATCH_LANES))
        pool_start(&p->simulator, 1);
    p->painter.share_done = b->progress.start;
    pool_submit(&p->simulator, &b->simulating, batch_simulate, b);
}

static stochsim_status finish_simulating(picture_pass *p, frame_batch *b, stochsim_error *error) {
    batch_await(b, &p->simulator);
    p->painter.share_done = b->progress.start + b->progress.size;
    look_at_engine(p);
    return b->status == STOCHSIM_OK ? b->status : FAIL(error, b->status, "%s", b->failure.message);
}

static void release_before(picture_pass *p, size_t end) {
    for (; p->oldest < end; p->oldest++)
        frames_release(p->frames, p->oldest);
}

/* Keeps only the frames that the one at this index looks back on. */
static void release_behind(picture_pass *p, size_t index) {
    release_before(p, index - MIN(index, p->run->job->n_held));
}

static stochsim_status deliver(picture_pass *p, frame_batch *b, stochsim_error *error) {
    if (!b->n_frames)
        return STOCHSIM_OK;
    TRY(picture_rows_add(&p->rows, b, error));
    const stochsim_experiment *e = p->run->experiment;
    if (b->snapshot.codes)
        e->on_snapshot(e->snapshot_context, b->snapshot);
    b->snapshot.codes = NULL;
    release_behind(p, b->first + b->n_frames);
    batch_free(b);
    return STOCHSIM_OK;
}

/* A failure to gather counts only once the frames before it have been delivered. */
static stochsim_status run_batches(picture_pass *p, frame_batch batches[2], stochsim_error *error) {
    stochsim_error cause;
    frame_batch *running = &batches[0], *other = &batches[1];
    stochsim_status gathering = gather_batch(p, running, &cause);
    while (running->n_frames) {
        begin_simulating(p, running);
        TRY(deliver(p, other, error));
        /* With no thread to overlap, a batch is delivered before the next takes up memory. */
        if (!p->simulator.n_threads) {
            TRY(finish_simulating(p, running, error));
            TRY(deliver(p, running, error));
        }
        if (gathering == STOCHSIM_OK)
            gathering = gather_batch(p, other, &cause);
        if (gathering == STOCHSIM_CANCELLED)
            break;
        if (running->n_frames)
            TRY(finish_simulating(p, running, error));
        other = running;
        running = &batches[running == &batches[0]];
    }
    TRY(deliver(p, other, error));
    return gathering == STOCHSIM_OK ? gathering : FAIL(error, gathering, "%s", cause.message);
}

/* Runs the next frame of a chain only for the values that it leaves. */
static stochsim_status replay_frame(picture_pass *p, stochsim_error *error) {
    size_t end = p->end;
    frame_batch b;
    p->end = p->first_result = p->next + 1;
    stochsim_status status = gather_batch(p, &b, error);
    p->end = end;
    if (status == STOCHSIM_OK && b.n_frames) {
        batch_simulate(&b);
        status =
            b.status == STOCHSIM_OK ? b.status : FAIL(error, b.status, "%s", b.failure.message);
    }
    batch_free(&b);
    return status;
}

/* The next frame is at hand, and gets no result. */
static stochsim_status pass_over_frame(picture_pass *p, stochsim_error *error) {
    const stochsim_experiment *e = p->run->experiment;
    if (e->summary->n_kept && (!e->resumed || p->next >= e->resumed->next_frame))
        TRY(replay_frame(p, error));
    else
        p->first_result = ++p->next;
    release_behind(p, p->next);
    return STOCHSIM_OK;
}

static stochsim_status pass_over_unwanted_frames(picture_pass *p, stochsim_error *error) {
    const stochsim_experiment *e = p->run->experiment;
    while (e->is_done || (e->only_frame != SIZE_MAX && p->next < e->only_frame)) {
        frame *f = NULL;
        tally scores = {0};
        frames_request(p->frames, p->next, 2 * p->n_threads);
        TRY(get_checked_frame(p->run->job, p->next, p->next == 0, &f, error));
        if (!f || (e->is_done && !e->is_done(e->done_context, p->next, &scores))) {
            if (f && e->resumed && p->next < e->resumed->next_frame)
                return INVALID(error, "a finished frame was lost while the job was being resumed");
            break;
        }
        if (e->is_done)
            picture_rows_take_earlier(&p->rows, &scores);
        TRY(pass_over_frame(p, error));
    }
    return STOCHSIM_OK;
}

static stochsim_status run_all_frames(picture_pass *p, stochsim_error *error) {
    for (size_t number = 0; number <= count_clean_stages(p->run->experiment); number++)
        TRY(stage_open(p->run->experiment, number, &p->stages[number], error));
    for (size_t index = p->oldest; index < p->next; index++)
        TRY(get_checked_frame(p->run->job, index, index == p->oldest, &(frame *){NULL}, error));
    TRY(pass_over_unwanted_frames(p, error));
    frame_batch batches[2] = {0};
    stochsim_status status = run_batches(p, batches, error);
    batches[0].is_unwanted = batches[1].is_unwanted = true;
    pool_stop(&p->simulator);
    batch_free(&batches[0]);
    batch_free(&batches[1]);
    TRY(status);
    /* The number of pulled frames is known only now. */
    TRY(check_has_enough_frames(p->run->job, error));
    release_before(p, p->next);
    stochsim_error note;
    const frame_findings *findings = &p->frames->findings;
    if (!*findings->notes[NOTE_DIM].message &&
        note_few_levels(findings->samples, p->frames->rules.levels, &note))
        result_add_note(p->run->result, note.message);
    return STOCHSIM_OK;
}

stochsim_status run_pictures(running_job *run, stochsim_error *error) {
    const stochsim_experiment *e = run->experiment;
    picture_pass p = {run,
                      run->job->frames,
                      {e, &run->job->model, .frames = run->job->frames, .chain = &p.chain},
                      .simulator = IDLE_POOL};
    p.next = p.first_result = first_frame_to_run(run);
    p.oldest = p.next - run->job->first_result;
    p.end = e->only_frame == SIZE_MAX ? SIZE_MAX : e->only_frame + 1;
    TRY(picture_rows_begin(run, &p.rows, error));
    look_at_engine(&p);
    stochsim_status status = run_all_frames(&p, error);
    painter_free(&p.painter);
    chain_free(&p.chain);
    for (size_t number = 0; number <= count_clean_stages(e); number++)
        stage_close(&p.stages[number]);
    return status == STOCHSIM_OK ? picture_rows_pool(&p.rows, error) : status;
}
