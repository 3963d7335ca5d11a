#include "apps/lib/jobs/frame_batch.h"

#include "sim/support/digest.h"

static size_t count_outcomes(const frame_batch *b) {
    return b->n_frames * b->run->experiment->n_trials * b->run->experiment->n_lengths;
}

/* By frame, then trial, then plane of colour. */
static size_t count_blocks(const frame_batch *b) {
    return b->n_frames * b->run->experiment->n_trials * b->run->job->frames->rules.n_planes;
}

/* A pixel's planes have the same random numbers, so what is grey stays grey. */
static void lay_out_block(frame_batch *b, size_t block, image *planes) {
    const stochsim_experiment *e = b->run->experiment;
    const stochsim_frames *frames = b->run->job->frames;
    size_t n_planes = frames->rules.n_planes, n_ages = b->run->job->model.history + 1;
    size_t plane = block % n_planes, index = b->first + block / n_planes / e->n_trials;
    for (size_t age = 0; age < n_ages; age++) {
        const given_picture *given = picture_before(frames, index, age);
        planes[age] = plane_of(&given->picture, plane, n_planes);
        b->pictures[block * n_ages + age] = (stochsim_known_picture){
            &planes[age],
            digest_bytes(given->digest, (size_t[]){plane, n_planes}, 2 * sizeof plane)};
    }
    b->blocks[block] =
        (stochsim_block){e->first_trial + (uint32_t)(block / n_planes % e->n_trials),
                         position_of(frames, index), 0, planes->width * planes->height};
}

stochsim_status batch_lay_out(frame_batch *b, stochsim_error *error) {
    const stochsim_experiment *e = b->run->experiment;
    size_t n_blocks = count_blocks(b), n_ages = b->run->job->model.history + 1;
    image *planes = ARENA_ARRAY(&b->memory, image, n_blocks * n_ages);
    b->job_thread = pthread_self();
    b->blocks = ARENA_ARRAY(&b->memory, stochsim_block, n_blocks);
    b->pictures = ARENA_ARRAY(&b->memory, stochsim_known_picture, n_blocks * n_ages);
    b->outcomes = ARENA_ARRAY(&b->memory, frame_outcome, count_outcomes(b));
    if (!planes || !b->blocks || !b->pictures || !b->outcomes)
        return NO_MEMORY(error);
    for (size_t block = 0; block < n_blocks; block++)
        lay_out_block(b, block, planes + block * n_ages);
    for (size_t i = 0; i < count_outcomes(b); i++) {
        size_t index = b->first + i / e->n_lengths / e->n_trials;
        const image *own = &frame_at(b->run->job->frames, index)->given.picture;
        b->outcomes[i].tally.frames = 1;
        if (makes_pictures(e) &&
            !(b->outcomes[i].picture = image_to_fill(own->width, own->height)).pixels)
            return NO_MEMORY(error);
    }
    return STOCHSIM_OK;
}

static void take_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                        const uint64_t *counts) {
    const frame_batch *b = context;
    const stochsim_experiment *e = b->run->experiment;
    const stochsim_frames *frames = b->run->job->frames;
    size_t plane = span.block % frames->rules.n_planes, copy = span.block / frames->rules.n_planes;
    frame_outcome *outcome = &b->outcomes[copy * e->n_lengths + length_index];
    if (output == b->run->job->model.output)
        score_counts(&b->readings[length_index], frame_at(frames, b->first + copy / e->n_trials),
                     plane * b->blocks[span.block].n_lanes + span.lane, span.n_lanes, counts,
                     outcome->picture.pixels, &outcome->tally);
}

/* Only the job's thread may call the experiment's visitor. */
static bool note_progress(void *context, double share) {
    frame_batch *b = context;
    b->share_done = share;
    if (pthread_equal(pthread_self(), b->job_thread))
        return report_progress(b->run->experiment, b->progress, share);
    return !b->is_unwanted && !*b->run->experiment->is_cancelled;
}

void batch_simulate(void *context) {
    frame_batch *b = context;
    const stochsim_experiment *e = b->run->experiment;
    stochsim_work work = {b->blocks, count_blocks(b), e->lengths,    e->n_lengths,
                          NULL,      take_counts,     note_progress, b};
    double start = seconds_now();
    b->status = stochsim_run_pictures(b->run->engine, e->circuit, e->options, &work, b->pictures,
                                      b->run->job->model.history + 1, &b->failure);
    b->seconds = seconds_now() - start;
    b->engine_name = stochsim_engine_describe(b->run->engine)->name;
}

void batch_await(frame_batch *b, thread_pool *pool) {
    const double report_seconds = 0.02;
    do {
        if (!b->is_unwanted && !report_progress(b->run->experiment, b->progress, b->share_done))
            b->is_unwanted = true;
    } while (!b->is_unwanted && pool->n_threads &&
             !pool_watch(pool, &b->simulating, report_seconds));
    if (b->is_unwanted) {
        pool_withdraw(pool, &b->simulating);
        b->status = CANCELLED(&b->failure);
    }
    pool_wait(pool, &b->simulating);
}

void batch_free(frame_batch *b) {
    for (size_t i = 0; b->outcomes && i < count_outcomes(b); i++)
        stochsim_picture_free(&b->outcomes[i].picture);
    arena_free(&b->memory);
    *b = (frame_batch){0};
}
