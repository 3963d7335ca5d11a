#include "apps/jobs/frames.h"

#include "apps/jobs/models.h"
#include "sim/support/digest.h"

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
    stochsim_picture_free(&f->exact);
    free(f->failure);
    *f = (frame){frames, f->given, .truth = f->truth};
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
                                         : &frame_at(frames, index - age)->given;
}

stochsim_status stochsim_add_frame(stochsim_frames *frames, const char *name,
                                   const stochsim_picture *picture, stochsim_error *error) {
    if (frames->pull && !frames->awaits_frame)
        return INVALID(error, "a puller adds one frame each time that it is called");
    if (!frames->pull && frames->list.count == frames->n_added)
        APPEND(&frames->memory, frames->list, (frame){.sequence = frames});
    TRY(take_arena_status(&frames->memory, error));
    TRY(take_picture(&frame_at(frames, frames->n_added)->given, name, picture, error));
    frames->n_added++;
    frames->awaits_frame = false;
    return STOCHSIM_OK;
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

stochsim_status stochsim_pull_frames(stochsim_frames *frames, stochsim_frame_puller *pull,
                                     void *context, bool has_truths, stochsim_error *error) {
    if (frames->n_added || frames->pull)
        return INVALID(error, "frames are either added or pulled");
    while (frames->list.count < RING_FRAMES && !frames->memory.failed)
        APPEND(&frames->memory, frames->list, (frame){.sequence = frames});
    TRY(take_arena_status(&frames->memory, error));
    frames->pull = pull;
    frames->pull_context = context;
    frames->has_truths = has_truths;
    return STOCHSIM_OK;
}

void stochsim_keep_frames(stochsim_frames *frames, size_t n_bytes) {
    frames->most_kept_bytes = n_bytes;
}

static stochsim_status load(given_picture *given, uint32_t white_level, stochsim_error *error) {
    const image *picture = &given->picture;
    if (given->where == IN_FILE && !picture->pixels) {
        sample_levels levels = {.white_level = white_level};
        TRY(image_load(given->name, &levels, &given->picture, error));
        given->is_dim = levels.is_dim;
        given->digest = 0;
    }
    if (picture->pixels && !given->digest)
        given->digest =
            digest_bytes(picture->width, picture->pixels, picture->width * picture->height);
    return STOCHSIM_OK;
}

static void note_if_dim(stochsim_frames *frames, const given_picture *given) {
    if (given->is_dim && !*frames->dim_note.message)
        describe_dim_picture(given->name, &frames->dim_note);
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
    uint32_t white_level = (uint32_t)stochsim_options_whole(options, "white-level");
    if (white_level != frames->white_level || has_masks_as_truths != frames->has_masks_as_truths) {
        drop_all(frames);
        frames->dim_note.message[0] = '\0';
    }
    frames->white_level = white_level;
    frames->has_masks_as_truths = has_masks_as_truths;
    frames->first_position = (uint32_t)stochsim_options_whole(options, "first-frame");
    TRY(check_position(frames, MAX(frames->n_added, 1) - 1, error));
    TRY(load(&frames->background, white_level, error));
    note_if_dim(frames, &frames->background);
    return STOCHSIM_OK;
}

void frames_end(stochsim_frames *frames) {
    pool_stop(&frames->pool);
    frames->n_threads = 0;
    EACH (f, frames->list)
        if (f->is_requested && !f->is_kept)
            drop(frames, f);
}

static stochsim_status check_truth(const frame *f, stochsim_error *error) {
    const image *truth = &f->truth.picture, *picture = &f->given.picture;
    const char *name = f->truth.name ? f->truth.name : "a truth";
    if (truth->width != picture->width || truth->height != picture->height)
        return INVALID(error, "%s: is %zu x %zu, but its frame is %zu x %zu", name, truth->width,
                       truth->height, picture->width, picture->height);
    for (size_t i = 0; f->sequence->has_masks_as_truths && i < truth->width * truth->height; i++) {
        uint8_t level = truth->pixels[i];
        if (level && level != MOVING && level != TRUTH_SHADOW && level != TRUTH_OUTSIDE &&
            level != TRUTH_UNKNOWN)
            return INVALID(error,
                           "%s: has the grey level %d, but a true mask has 255 for moving, 0 or 50 "
                           "for still, and 85 or 170 for unscored",
                           name, level);
    }
    return STOCHSIM_OK;
}

static stochsim_status load_frame(frame *f, stochsim_error *error) {
    const stochsim_frames *frames = f->sequence;
    TRY(load(&f->given, frames->white_level, error));
    TRY(load(&f->truth, frames->has_masks_as_truths ? 0 : frames->white_level, error));
    return f->truth.where == NOT_GIVEN ? STOCHSIM_OK : check_truth(f, error);
}

static void decode(void *context) {
    stochsim_error error;
    frame *f = context;
    f->status = load_frame(f, &error);
    f->failure = f->status == STOCHSIM_OK ? NULL : malloc(sizeof error);
    if (f->failure)
        *f->failure = error;
}

void frames_request(stochsim_frames *frames, size_t first, size_t n_frames) {
    for (size_t i = first; i < MIN(first + n_frames, frames->n_added); i++) {
        frame *f = frame_at(frames, i);
        if (f->is_requested)
            continue;
        if (frames->n_threads && f->given.where == IN_FILE)
            pool_start(&frames->pool, frames->n_threads);
        f->is_requested = true;
        pool_submit(&frames->pool, &f->decoding, decode, f);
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
    note_if_dim(frames, &f->given);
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

void frames_share_work(stochsim_frames *frames, size_t n_parts, void (*work)(void *context),
                       void *context) {
    chore shared;
    unsigned n_seats = (unsigned)MIN(n_parts, frames->n_threads);
    if (n_seats > 1)
        pool_start(&frames->pool, frames->n_threads);
    pool_share(&frames->pool, &shared, n_seats, work, context);
    pool_wait(&frames->pool, &shared);
}
