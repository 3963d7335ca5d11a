/* Frames from files, a video or standard input, with their truths. These die on bad input. */
#ifndef APPS_GIVEN_FRAMES_H
#define APPS_GIVEN_FRAMES_H

#include "apps/cli/choices.h"
#include "apps/lib/footage/footage.h"

/* Holds the colours of a pipe's frame until the overlay asks for them. */
typedef struct waiting_colours {
    image picture;
    size_t index;
    struct waiting_colours *next;
} waiting_colours;

typedef struct {
    stochsim_frames *frames;
    stochsim_footage *footage;
    text_list names; /* Each frame's name. This is empty if they are streamed. */
    const char *background_path;
    uint64_t reading_digest; /* Covers the optional settings for reading; 0 at their defaults. */

    bool is_stream;
    frame_stream colour_stream;
    waiting_colours *oldest, *newest;

    /* The frames from this one on get results. The footage counts only their truths as paired. */
    size_t first_result;
    const char *first_pair;
} given_frames;

/* With `most_megabytes`, a video is read whole, so that it can serve many jobs. */
given_frames *given_frames_open(const arguments *args, const run_choices *c,
                                const size_t *most_megabytes);
void given_frames_close(given_frames *given);
/* Says which frames get results. Then, or at the end of a stream, some of them must have a truth.
 */
void given_frames_start_at(given_frames *given, size_t first_result);
/* Whether a frame, a truth or the background is a JPEG file. */
bool given_frames_include_jpeg(const given_frames *given);
/* Covers the files' bytes, their order, and the flags that say how to read them. Stored sweeps hold
 * this digest, so it must not change. */
uint64_t given_frames_digest(const given_frames *given);

/* Returns a streamed frame's colours for --overlay, which the caller frees. Ask for the frames in
 * order. */
image take_streamed_colours(given_frames *given, size_t index);

/* Returns the path of a frame's result in a folder. The caller frees it. */
char *picture_path(const char *folder, const char *frame_name);

#endif
