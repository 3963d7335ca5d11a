#include "apps/lib/jobs/frame_batch.h"

#include "apps/lib/jobs/models.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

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

static size_t count_masks(const frame_batch *b) {
    return count_clean_stages(b->run->experiment) ? count_outcomes(b) : 0;
}

static stochsim_status lay_out_masks(frame_batch *b, stochsim_error *error) {
    size_t n_ages = b->run->job->model.history + 1;
    if (!count_masks(b))
        return STOCHSIM_OK;
    b->masks = ARENA_ARRAY(&b->memory, packed_mask, count_masks(b));
    for (size_t i = 0; i < count_masks(b); i++) {
        const image *own = b->pictures[i % count_blocks(b) * n_ages].picture;
        if (!b->masks || !(b->masks[i] = packed_mask_new(own->width, own->height)).words)
            return NO_MEMORY(error);
    }
    return STOCHSIM_OK;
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
    return lay_out_masks(b, error);
}

/* What one run of the engine covers: some of the batch's blocks, at some of its lengths. */
typedef struct {
    frame_batch *batch;
    size_t first_block, n_blocks, first_length, n_lengths;
    progress_part progress; /* Within the batch's. */
} batch_part;

/* Returns the place in a chain of one kept value's code for a span's first lane. */
static size_t place_in_chain(const batch_part *part, stochsim_span span, size_t output) {
    const frame_batch *b = part->batch;
    const stochsim_experiment *e = b->run->experiment;
    size_t n_planes = b->run->job->frames->rules.n_planes;
    size_t copy = span.block / n_planes * e->n_lengths + part->first_length;
    size_t value = span.block % n_planes * e->summary->n_kept + kept_index(e->summary, output);
    return copy * b->chain->n_codes + value * b->blocks[part->first_block].n_lanes + span.lane;
}

ALSO_FOR_AVX2 static void read_other_input(void *context, stochsim_span span, size_t index,
                                           uint32_t *restrict codes) {
    const batch_part *part = context;
    const frame_batch *b = part->batch;
    const stochsim_input *input = stochsim_input_at(b->run->experiment->circuit, index);
    if (input->is_kept) {
        const kept_code *kept = b->chain->now + place_in_chain(part, span, input->next_output);
        for (size_t i = 0; i < span.n_lanes; i++)
            codes[i] = kept[i];
        return;
    }
    uint32_t code = code_of_position(input, b->blocks[part->first_block + span.block].frame);
    for (size_t i = 0; i < span.n_lanes; i++)
        codes[i] = code;
}

ALSO_FOR_AVX2 static void keep_counts(const uint64_t *counts, size_t n_lanes, kept_code *codes) {
    for (size_t i = 0; i < n_lanes; i++)
        codes[i] = (kept_code)counts[i];
}

static void take_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                        const uint64_t *counts) {
    const batch_part *part = context;
    const frame_batch *b = part->batch;
    const stochsim_experiment *e = b->run->experiment;
    const stochsim_frames *frames = b->run->job->frames;
    if (stochsim_output_at(e->circuit, output)->is_kept)
        keep_counts(counts, span.n_lanes, b->chain->next + place_in_chain(part, span, output));
    if (output != b->run->job->model.output)
        return;
    size_t block = part->first_block + span.block, length = part->first_length + length_index;
    size_t plane = block % frames->rules.n_planes, copy = block / frames->rules.n_planes;
    frame_outcome *outcome = &b->outcomes[copy * e->n_lengths + length];
    const frame *f = frame_at(frames, b->first + copy / e->n_trials);
    score_counts(&b->readings[length], f, plane * b->blocks[block].n_lanes + span.lane,
                 span.n_lanes, counts, outcome->picture.pixels, &outcome->tally);
    if (b->rankings && f->exact.pixels)
        histogram_add(&outcome->histogram, &b->rankings[length], f, span.lane, span.n_lanes,
                      counts);
    if (b->masks)
        pack_counts(&b->readings[length], counts, span.lane, span.n_lanes,
                    &b->masks[length * count_blocks(b) + block]);
}

/* Only the job's thread may call the experiment's visitor. */
static bool note_progress(void *context, double share) {
    const batch_part *part = context;
    frame_batch *b = part->batch;
    b->share_done = part->progress.start + part->progress.size * share;
    if (pthread_equal(pthread_self(), b->job_thread))
        return report_progress(b->run->experiment, b->progress, b->share_done);
    return !b->is_unwanted && !*b->run->experiment->is_cancelled;
}

static stochsim_work work_of(batch_part *part) {
    return (stochsim_work){.blocks = part->batch->blocks + part->first_block,
                           .n_blocks = part->n_blocks,
                           .lengths = part->batch->run->experiment->lengths + part->first_length,
                           .n_lengths = part->n_lengths,
                           .read = read_other_input,
                           .write = take_counts,
                           .progress = note_progress,
                           .context = part};
}

/* One block of one stage. A lane of the hardware takes a frame's pixels in the order of its rows.
 */
typedef struct {
    batch_part *part;
    size_t block, stage;
} sampled_block;

static uint32_t read_sampled_code(void *context, uint64_t lane, bool is_next, size_t index) {
    const sampled_block *own = context;
    const frame_batch *b = own->part->batch;
    const stochsim_input *input = stochsim_input_at(b->stages[own->stage].circuit, index);
    size_t block = own->part->first_block + own->block;
    const stochsim_known_picture *by_age = b->pictures + block * (b->run->job->model.history + 1);
    size_t width = by_age->picture->width, height = by_age->picture->height;
    uint32_t code = 0;
    lane = (lane + is_next) % (width * height);
    if (!input->is_pixel) {
        read_other_input(own->part, (stochsim_span){own->block, lane, 1}, index, &code);
        return code;
    }
    size_t place = step_within(lane / width, input->dy, height) * width +
                   step_within(lane % width, input->dx, width);
    uint8_t level = own->stage ? (b->masks[block].words[place / 32] >> place % 32 & 1U ? MOVING : 0)
                               : by_age[input->age].picture->pixels[place];
    return code_of_pixel(input, level);
}

static void sample_inputs(batch_part *part, size_t stage) {
    const frame_batch *b = part->batch;
    input_sample *samples = b->run->experiment->input_samples;
    size_t n_planes = b->run->job->frames->rules.n_planes;
    for (size_t i = 0; samples && i < part->n_blocks; i++) {
        const stochsim_block *block = &b->blocks[part->first_block + i];
        sample_results(&samples[stage], block->n_lanes, block->frame * n_planes + i % n_planes,
                       read_sampled_code, &(sampled_block){part, i, stage});
    }
}

static stochsim_status run_part(batch_part *part) {
    frame_batch *b = part->batch;
    const stochsim_experiment *e = b->run->experiment;
    sample_inputs(part, 0);
    if (e->input_samples && !e->summary->n_kept && !b->masks)
        return STOCHSIM_OK;
    size_t n_ages = b->run->job->model.history + 1;
    stochsim_work work = work_of(part);
    return stochsim_run_pictures(b->run->engine, b->stages->circuit, b->stages->options, &work,
                                 b->pictures + part->first_block * n_ages, n_ages, &b->failure);
}

static stochsim_status run_chain(frame_batch *b) {
    size_t n_lengths = b->run->experiment->n_lengths, frame_blocks = count_blocks(b) / b->n_frames;
    double share = 1 / (double)(b->n_frames * n_lengths);
    for (size_t i = 0; i < b->n_frames; i++) {
        for (size_t length = 0; length < n_lengths; length++)
            TRY(run_part(
                &(batch_part){.batch = b,
                              .first_block = i * frame_blocks,
                              .n_blocks = frame_blocks,
                              .first_length = length,
                              .n_lengths = 1,
                              .progress = {(double)(i * n_lengths + length) * share, share}}));
        chain_advance(b->chain);
    }
    if (b->snapshot.codes)
        memcpy(b->snapshot.codes + b->snapshot.n_codes, b->chain->now,
               b->snapshot.n_codes * sizeof(kept_code));
    return STOCHSIM_OK;
}

static void score_cleaned_mask(const frame *f, const packed_mask *mask, frame_outcome *outcome) {
    uint8_t piece[1 << 13];
    for (size_t first = 0; first < mask->width * mask->height; first += sizeof piece) {
        size_t n_pixels = MIN(mask->width * mask->height - first, sizeof piece);
        uint8_t *levels = outcome->picture.pixels ? outcome->picture.pixels + first : piece;
        unpack_levels(mask, first, n_pixels, levels);
        score_mask(f, first, n_pixels, levels, &outcome->tally);
    }
}

static stochsim_status clean_at_length(frame_batch *b, size_t length) {
    const stochsim_experiment *e = b->run->experiment;
    packed_mask *masks = b->masks + length * count_blocks(b);
    batch_part part = {.batch = b, .n_blocks = count_blocks(b), .n_lengths = 1, .progress = {1, 0}};
    stochsim_work work = work_of(&part);
    for (size_t number = 1; number <= count_clean_stages(e); number++) {
        const stochsim_experiment *stage = &b->stages[number];
        work.lengths = &stage->lengths[stage->summary->fixed_length ? 0 : length];
        sample_inputs(&part, number);
        TRY(clean_masks(stage, b->run->engine, &work, masks, &b->failure));
    }
    for (size_t block = 0; block < count_blocks(b); block++)
        score_cleaned_mask(frame_at(b->run->job->frames, b->first + block / e->n_trials),
                           &masks[block], &b->outcomes[block * e->n_lengths + length]);
    return STOCHSIM_OK;
}

static stochsim_status run_stages(frame_batch *b) {
    const stochsim_experiment *e = b->run->experiment;
    batch_part whole = {.batch = b,
                        .n_blocks = count_blocks(b),
                        .n_lengths = e->n_lengths,
                        .progress = ALL_THE_WORK};
    TRY(e->summary->n_kept ? run_chain(b) : run_part(&whole));
    b->engine_name = stochsim_engine_describe(b->run->engine)->name;
    for (size_t length = 0; b->masks && length < e->n_lengths; length++)
        TRY(clean_at_length(b, length));
    return STOCHSIM_OK;
}

void batch_simulate(void *context) {
    frame_batch *b = context;
    double start = seconds_now();
    b->status = run_stages(b);
    b->seconds = seconds_now() - start;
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
    for (size_t i = 0; b->outcomes && i < count_outcomes(b); i++) {
        stochsim_picture_free(&b->outcomes[i].picture);
        histogram_free(&b->outcomes[i].histogram);
    }
    for (size_t i = 0; b->masks && i < count_masks(b); i++)
        free(b->masks[i].words);
    free(b->snapshot.codes);
    arena_free(&b->memory);
    *b = (frame_batch){0};
}
