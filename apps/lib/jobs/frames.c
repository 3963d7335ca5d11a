#include "apps/lib/jobs/frames.h"

#include <stdlib.h>
#include <string.h>

/* More than the longest history and two batches. */
enum { RING_FRAMES = 2048 };

number_text name_of_position(uint32_t position) {
    number_text name;
    snprintf(name.text, sizeof name.text, "frame%06u", position);
    return name;
}

stochsim_frames *stochsim_frames_new(void) {
    stochsim_frames *frames = malloc(sizeof *frames);
    if (frames)
        *frames = (stochsim_frames){.pool = IDLE_POOL};
    return frames;
}

static void forget_picture(given_picture *given) {
    stochsim_picture_free(&given->picture);
    free(given->name);
    free(given->stack);
    free(given->encoded.bytes);
    *given = (given_picture){0};
}

static void drop_if_in_file(given_picture *given) {
    if (given->where == IN_FILE)
        stochsim_picture_free(&given->picture);
}

/* Frees what can be read or worked out again. */
static void drop(stochsim_frames *frames, frame *f) {
    pool_withdraw(&frames->pool, &f->decoding);
    drop_if_in_file(&f->given);
    drop_if_in_file(&f->truth);
    stochsim_picture_free(&f->true_mask);
    stochsim_picture_free(&f->exact);
    free(f->failure);
    *f = (frame){&frames->rules, f->given, .truth = f->truth};
}

static void forget(stochsim_frames *frames, frame *f) {
    drop(frames, f);
    forget_picture(&f->given);
    forget_picture(&f->truth);
}

static void drop_all(stochsim_frames *frames) {
    EACH (f, frames->list)
        drop(frames, f);
    drop_if_in_file(&frames->background);
    frames->n_kept_bytes = 0;
}

void stochsim_frames_free(stochsim_frames *frames) {
    if (!frames)
        return;
    EACH (f, frames->list)
        forget(frames, f);
    pool_stop(&frames->pool);
    forget_picture(&frames->background);
    arena_free(&frames->memory);
    free(frames);
}

/* Leaves `given` as it was on failure. */
static stochsim_status take_picture(given_picture *given, const char *name, const image *picture,
                                    stochsim_error *error) {
    if (!picture && !name)
        return INVALID(error, "give a picture, or the path of a file");
    if (picture && (!picture->width || !picture->height || !picture->pixels ||
                    picture->width > MAX_PIXELS / picture->height))
        return INVALID(error, "a picture must have 1 to 2^28 pixels");
    given_picture taken = {picture ? IN_MEMORY : IN_FILE, .name = name ? strdup(name) : NULL};
    if (picture)
        taken.picture = image_new(picture->width, picture->height);
    if ((name && !taken.name) || (picture && !taken.picture.pixels)) {
        forget_picture(&taken);
        return NO_MEMORY(error);
    }
    if (picture)
        memcpy(taken.picture.pixels, picture->pixels, picture->width * picture->height);
    forget_picture(given);
    *given = taken;
    return STOCHSIM_OK;
}

frame *frame_at(const stochsim_frames *frames, size_t index) {
    return &frames->list.items[frames->pull ? index % RING_FRAMES : index];
}

const given_picture *picture_before(const stochsim_frames *frames, size_t index, size_t age) {
    return age && has_background(frames) ? &frames->background
                                         : &frame_at(frames, index - MIN(age, index))->given;
}

stochsim_status stochsim_add_frame(stochsim_frames *frames, const char *name,
                                   const stochsim_picture *picture, stochsim_error *error) {
    if (frames->pull && !frames->awaits_frame)
        return INVALID(error, "a puller adds one frame each time that it is called");
    if (!frames->pull && frames->list.count == frames->n_added)
        APPEND(&frames->memory, frames->list, (frame){.rules = &frames->rules});
    TRY(take_arena_status(&frames->memory, error));
    TRY(take_picture(&frame_at(frames, frames->n_added)->given, name, picture, error));
    frames->n_added++;
    frames->awaits_frame = false;
    return STOCHSIM_OK;
}

stochsim_status frames_add_page(stochsim_frames *frames, const char *name, const char *stack,
                                uint64_t page, stochsim_error *error) {
    TRY(stochsim_add_frame(frames, name, NULL, error));
    given_picture *given = &frame_at(frames, frames->n_added - 1)->given;
    given->stack = strdup(stack);
    given->page = page;
    return given->stack ? STOCHSIM_OK : NO_MEMORY(error);
}

stochsim_status stochsim_add_truth(stochsim_frames *frames, const char *name,
                                   const stochsim_picture *picture, stochsim_error *error) {
    if (!frames->n_added || frames->awaits_frame)
        return INVALID(error, "add a frame before its truth");
    if (frames->pull && !frames->has_truths)
        return INVALID(error, "these frames were to have no truths; see stochsim_pull_frames");
    frame *f = frame_at(frames, frames->n_added - 1);
    drop(frames, f);
    TRY(take_picture(&f->truth, name, picture, error));
    frames->has_truths = true;
    return STOCHSIM_OK;
}

stochsim_status stochsim_set_background(stochsim_frames *frames, const char *name,
                                        const stochsim_picture *picture, stochsim_error *error) {
    if (frames->is_spent)
        return INVALID(error, "set the background before any frame is pulled");
    drop_all(frames);
    return take_picture(&frames->background, name, picture, error);
}

stochsim_status stochsim_add_encoded(stochsim_frames *frames, stochsim_role role, const char *name,
                                     const void *bytes, size_t n_bytes, stochsim_error *error) {
    if (!name || !n_bytes || role > STOCHSIM_AS_BACKGROUND)
        return INVALID(error, "give a role, a name and some bytes");
    char *copy = malloc(n_bytes);
    if (!copy)
        return NO_MEMORY(error);
    stochsim_status status =
        (role == STOCHSIM_AS_FRAME   ? stochsim_add_frame
         : role == STOCHSIM_AS_TRUTH ? stochsim_add_truth
                                     : stochsim_set_background)(frames, name, NULL, error);
    if (status != STOCHSIM_OK) {
        free(copy);
        return status;
    }
    frame *last = role == STOCHSIM_AS_BACKGROUND ? NULL : frame_at(frames, frames->n_added - 1);
    given_picture *given = !last                       ? &frames->background
                           : role == STOCHSIM_AS_FRAME ? &last->given
                                                       : &last->truth;
    given->encoded = (file_contents){memcpy(copy, bytes, n_bytes), n_bytes};
    return STOCHSIM_OK;
}

stochsim_status stochsim_pull_frames(stochsim_frames *frames, stochsim_frame_puller *pull,
                                     void *context, bool has_truths, stochsim_error *error) {
    if (frames->n_added || frames->pull)
        return INVALID(error, "frames are either added or pulled");
    while (frames->list.count < RING_FRAMES && !frames->memory.failed)
        APPEND(&frames->memory, frames->list, (frame){.rules = &frames->rules});
    TRY(take_arena_status(&frames->memory, error));
    frames->pull = pull;
    frames->pull_context = context;
    frames->has_truths = has_truths;
    return STOCHSIM_OK;
}

void stochsim_expect_frames(stochsim_frames *frames, size_t n_frames) {
    frames->n_expected = n_frames;
}

void stochsim_keep_frames(stochsim_frames *frames, size_t n_bytes) {
    frames->most_kept_bytes = n_bytes;
}

static stochsim_status check_position(const stochsim_frames *frames, size_t index,
                                      stochsim_error *error) {
    if (index > UINT32_MAX - frames->first_position)
        return INVALID(error, "a frame's position must be below 2^32; lower first-frame");
    return STOCHSIM_OK;
}

stochsim_status frames_begin(stochsim_frames *frames, const stochsim_options *options,
                             bool has_masks_as_truths, stochsim_error *error) {
    if (frames->is_spent)
        return INVALID(error, "pulled frames serve one job");
    frame_rules rules;
    TRY(frame_rules_from(options, has_masks_as_truths, &rules, error));
    if (rules.digest != frames->rules.digest) {
        drop_all(frames);
        frames->findings = (frame_findings){0};
        frames->first_pixels = 0;
        frames->rules = rules;
    }
    frames->first_position = (uint32_t)stochsim_options_whole(options, "first-frame");
    TRY(check_position(frames, MAX(frames->n_added, 1) - 1, error));
    TRY(load_picture(&frames->background, &frames->rules, error));
    take_note_of_picture(&frames->findings, &frames->rules, &frames->background);
    return STOCHSIM_OK;
}

void frames_end(stochsim_frames *frames) {
    pool_stop(&frames->pool);
    frames->n_threads = 0;
    EACH (f, frames->list)
        if (f->is_requested && !f->is_kept)
            drop(frames, f);
}

void frames_request(stochsim_frames *frames, size_t first, size_t n_frames) {
    for (size_t i = first; i < MIN(first + n_frames, frames->n_added); i++) {
        frame *f = frame_at(frames, i);
        if (f->is_requested)
            continue;
        if (frames->n_threads && f->given.where == IN_FILE)
            pool_start(&frames->pool, frames->n_threads);
        f->is_requested = true;
        pool_submit(&frames->pool, &f->decoding, load_frame, f);
    }
}

static stochsim_status pull_frame(stochsim_frames *frames, stochsim_error *error) {
    stochsim_error cause = {"the next frame could not be had"};
    frames->is_spent = frames->awaits_frame = true;
    stochsim_status status = frames->pull(frames->pull_context, frames, &cause);
    frames->has_ended = status == STOCHSIM_OK && frames->awaits_frame;
    frames->awaits_frame = false;
    if (status != STOCHSIM_OK)
        return FAIL(error, status, "%s", cause.message);
    return check_position(frames, MAX(frames->n_added, 1) - 1, error);
}

stochsim_status frames_get(stochsim_frames *frames, size_t index, frame **found,
                           stochsim_error *error) {
    *found = NULL;
    while (index >= frames->n_added && index < count_frames(frames))
        TRY(pull_frame(frames, error));
    if (index >= frames->n_added)
        return STOCHSIM_OK;
    frames_request(frames, index, 1);
    frame *f = frame_at(frames, index);
    pool_wait(&frames->pool, &f->decoding);
    if (f->status != STOCHSIM_OK)
        return f->failure ? FAIL(error, f->status, "%s", f->failure->message) : NO_MEMORY(error);
    TRY(take_note_of_frame(&frames->findings, f, error));
    *found = f;
    return STOCHSIM_OK;
}

void frames_release(stochsim_frames *frames, size_t index) {
    frame *f = frame_at(frames, index);
    size_t n_pictures = f->truth.where == NOT_GIVEN ? 2 : 3;
    size_t n_bytes = f->given.picture.width * f->given.picture.height * n_pictures;
    if (frames->pull) {
        forget(frames, f);
    } else if (!f->is_kept && frames->n_kept_bytes + n_bytes <= frames->most_kept_bytes) {
        frames->n_kept_bytes += n_bytes;
        f->is_kept = true;
    } else if (!f->is_kept) {
        drop(frames, f);
    }
}

stochsim_status stochsim_read_frame(stochsim_frames *frames, const stochsim_options *options,
                                    size_t index, stochsim_picture *picture,
                                    stochsim_error *error) {
    frame *f = NULL;
    *picture = (stochsim_picture){0};
    if (frames->pull && index < frames->n_added)
        return INVALID(error, "pulled frames are read once, and in order");
    if (!frames->is_spent)
        TRY(frames_begin(frames, options, true, error));
    while (frames->pull && frames->n_added < MIN(index, count_frames(frames))) {
        TRY(pull_frame(frames, error));
        frames_release(frames, MAX(frames->n_added, 1) - 1);
    }
    TRY(frames_get(frames, index, &f, error));
    if (!f)
        return STOCHSIM_OK;
    *picture = image_to_fill(f->given.picture.width, f->given.picture.height);
    if (picture->pixels)
        memcpy(picture->pixels, f->given.picture.pixels, picture->width * picture->height);
    frames_release(frames, index);
    return picture->pixels ? STOCHSIM_OK : NO_MEMORY(error);
}

void frames_share_work(stochsim_frames *frames, size_t n_parts, void (*work)(void *context),
                       void *context) {
    pool_task shared;
    unsigned n_seats = (unsigned)MIN(n_parts, frames->n_threads);
    if (n_seats > 1)
        pool_start(&frames->pool, frames->n_threads);
    pool_share(&frames->pool, &shared, n_seats, work, context);
    pool_wait(&frames->pool, &shared);
}
