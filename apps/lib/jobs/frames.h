/* The frames of a job, decoded ahead of their use and dropped after it. */
#ifndef APPS_FRAMES_H
#define APPS_FRAMES_H

#include "apps/lib/jobs/experiment.h"
#include "apps/lib/jobs/frame.h"

enum { MAX_BATCH_FRAMES = 256 };

struct stochsim_frames {
    arena memory;
    LIST(frame) list; /* Pulled ones go round in it. */
    size_t n_added;
    given_picture background;
    bool has_truths;
    size_t most_kept_bytes, n_kept_bytes;
    size_t first_pixels; /* Of the first frame; 0 until that has been read. */

    stochsim_frame_puller *pull;
    void *pull_context;
    size_t n_expected;
    bool awaits_frame, has_ended, is_spent;

    /* For the job at hand. */
    thread_pool pool;
    unsigned n_threads;
    uint32_t first_position;
    frame_rules rules;
    frame_findings findings;
};

/* SIZE_MAX while more may be pulled. */
static inline size_t count_frames(const stochsim_frames *frames) {
    return frames->pull && !frames->has_ended ? SIZE_MAX : frames->n_added;
}

/* 0 if they are pulled, and their number is not known. */
static inline size_t count_foreseen_frames(const stochsim_frames *frames) {
    return frames->pull && !frames->n_expected ? 0 : MAX(frames->n_expected, frames->n_added);
}

/* As stochsim_add_frame, for one page of a file. */
stochsim_status frames_add_page(stochsim_frames *frames, const char *name, const char *stack,
                                uint64_t page, stochsim_error *error);

/* Makes them ready for a job with these options. */
stochsim_status frames_begin(stochsim_frames *frames, const stochsim_options *options,
                             bool has_masks_as_truths, stochsim_error *error);
/* Ends the job's threads, and drops what is not kept. */
void frames_end(stochsim_frames *frames);

void frames_request(stochsim_frames *frames, size_t first, size_t n_frames);
/* Waits for a frame. *found is NULL past the end, and on failure. */
stochsim_status frames_get(stochsim_frames *frames, size_t index, frame **found,
                           stochsim_error *error);
/* A frame that frames_get has given, and that is not yet released. */
frame *frame_at(const stochsim_frames *frames, size_t index);
void frames_release(stochsim_frames *frames, size_t index);
/* Has the decoding threads join in work that shares itself out, and waits for it. */
void frames_share_work(stochsim_frames *frames, size_t n_parts, void (*work)(void *context),
                       void *context);

/* The picture that many frames before one that is at hand, or the background in its place. The
 * first frame stands for those before it. */
const given_picture *picture_before(const stochsim_frames *frames, size_t index, size_t age);

static inline bool has_background(const stochsim_frames *frames) {
    return frames->background.where != NOT_GIVEN;
}

static inline uint32_t position_of(const stochsim_frames *frames, size_t index) {
    return frames->first_position + (uint32_t)index;
}

/* What a frame with no name is called. */
number_text name_of_position(uint32_t position);

#endif
