/* The frames of an image job, decoded ahead of their use and dropped after it. */
#ifndef APPS_FRAMES_H
#define APPS_FRAMES_H

#include "apps/base/base.h"
#include "apps/cli/choices.h"
#include "apps/io/pairing.h"
#include "apps/io/tables/csv.h"
#include "sim/support/pool.h"

enum { MAX_BATCH_FRAMES = 256 };

/* changedetection.net's values for a true mask. */
enum { TRUTH_SHADOW = 50, TRUTH_OUTSIDE = 85, TRUTH_UNKNOWN = 170 };

typedef struct {
    const struct frame_sequence *sequence;
    const char *path;       /* NULL in a stream. */
    const char *truth_path; /* NULL if it has none. */
    uint32_t position;      /* Chooses its random streams. */
    image picture, truth, exact;
    sample_levels levels;
    uint64_t model_digest; /* Of the model that made `exact`. */
    char *failure;
    bool is_requested, is_kept;
    chore decoding;
} frame;

typedef struct frame_sequence {
    job_kind kind;
    thread_pool pool;
    bool is_stream;
    size_t n_frames; /* For a stream, SIZE_MAX until it ends. */
    frame *frames;   /* For a stream, a ring. */
    size_t n_streamed, spare_bytes;
    uint32_t first_position, white_level;
    const char *background_path, *truth_path;
    image background;
    truth_index truths;
    bool has_one_truth; /* A filter's clean picture, for all frames. */
} frame_sequence;

/* Frames stay decoded, for later passes, while they fit in `kept_bytes`. Dies on bad input. */
frame_sequence *frames_open(const arguments *args, job_kind kind, size_t kept_bytes);
void frames_close(frame_sequence *s);
_Noreturn void refuse_for_lack_of_truth(const frame_sequence *s);
void frames_request(frame_sequence *s, size_t first, size_t n_frames);
/* Waits for a frame; NULL past the end. Check its `failure`. */
frame *frames_get(frame_sequence *s, size_t index);
void frames_release(frame_sequence *s, size_t index);
/* Of the files, their order, and the flags that say how to read them. */
uint64_t frames_digest(const frame_sequence *s);

/* Sets the columns of the flags that say how to read the frames. */
void describe_frames(const frame_sequence *s, stochsim_table *w);

/* Claims the path of each frame's picture, from the frame `first` on. */
void claim_pictures(const frame_sequence *s, size_t first, const char *folder);
/* Both return text to free. */
char *frame_name(const frame *f);
char *frame_output_path(const frame *f, const char *folder);

#endif
