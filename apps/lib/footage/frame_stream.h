/* Reads pictures that come one after another, from a pipe or from a video. */
#ifndef APPS_FRAME_STREAM_H
#define APPS_FRAME_STREAM_H

#include "apps/lib/footage/video_ending.h"
#include "apps/lib/footage/video_input.h"
#include "apps/lib/pictures/image.h"

typedef struct {
    const char *name;
    picture_request request;
    video_traits video_traits;
    ffmpeg_run video;
    FILE *pipe; /* The caller's, if it is no video. */
    bool is_video, has_ended;
    size_t n_read;
    /* Frames that are held back until it is known that they are not the stranded ones. */
    picture_found held[MOST_STRANDED_FRAMES + 1];
    size_t n_held;
} frame_stream;

/* Says whether this file is not a single picture, so that FFmpeg should try it. */
bool seems_to_be_video(const char *path);
/* Close the stream, also after a failure. */
stochsim_status stream_open_video(video_traits traits, picture_request request,
                                  frame_stream *stream, stochsim_error *error);
/* At the end, `found` has no pixels. The position is for messages. */
stochsim_status stream_next(frame_stream *stream, uint32_t position, picture_found *found,
                            stochsim_error *error);
void stream_close(frame_stream *stream);

#endif
