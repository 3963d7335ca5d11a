/* One frame with its truth: how they are loaded, and what is worth saying of them. */
#ifndef APPS_FRAME_H
#define APPS_FRAME_H

#include "apps/lib/jobs/true_mask.h"
#include "apps/lib/pictures/image.h"
#include "sim/support/pool.h"

/* A picture as it was given. */
typedef struct {
    enum { NOT_GIVEN, IN_MEMORY, IN_FILE } where;
    char *name;  /* NULL if it has none. For a file it is the path, unless `stack` is. */
    char *stack; /* NULL, or the file that has it as a page. */
    uint64_t page;
    file_contents encoded; /* If it has any bytes, they stand in for the file. */
    image picture;
    uint64_t digest; /* Of the picture, once it is loaded. */
    sample_range samples;
    bool has_companions;
} given_picture;

/* How a job reads its frames. */
typedef struct {
    sample_levels levels;
    size_t n_planes;
    bool has_masks_as_truths;
    truth_rules truths;
    uint64_t digest; /* Equal for equal rules. */
} frame_rules;

typedef struct {
    const frame_rules *rules;
    given_picture given, truth;
    image true_mask;
    truth_reading reading;
    image exact;
    uint64_t model_digest; /* Of the model that made `exact`. */
    stochsim_status status;
    stochsim_error *failure; /* NULL if there is none, or no memory for it. */
    bool is_requested, is_kept;
    pool_task decoding;
} frame;

/* What its result is scored against. It has no pixels if there is no truth. */
static inline const image *truth_of(const frame *f) {
    return f->rules->has_masks_as_truths ? &f->true_mask : &f->truth.picture;
}

stochsim_status frame_rules_from(const stochsim_options *options, bool has_masks_as_truths,
                                 frame_rules *rules, stochsim_error *error);
stochsim_status load_picture(given_picture *given, const frame_rules *rules, stochsim_error *error);
/* A task, whose context is the frame. It sets `status` and `failure`. */
void load_frame(void *context);

enum { NOTE_DIM, NOTE_COMPANIONS, NOTE_ONES, NOTE_COLOURS, NOTE_RIM, NOTE_STRAYS, N_FRAME_NOTES };

/* What a sequence has shown so far. Start from {0}. */
typedef struct {
    sample_range samples;
    stochsim_error notes[N_FRAME_NOTES]; /* On the first picture of each kind; otherwise empty. */
    stochsim_error first_white_truth;    /* Its name. */
} frame_findings;

void take_note_of_picture(frame_findings *findings, const frame_rules *rules,
                          const given_picture *given);
/* Fails if the truths so far cannot all be meant in one way. */
stochsim_status take_note_of_frame(frame_findings *findings, const frame *f, stochsim_error *error);

#endif
