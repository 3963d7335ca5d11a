/* Finds out whether a video file stops inside a frame, in the formats where FFmpeg does not say so:
 * GIF, APNG, Y4M, MJPEG, MPEG-TS and Ogg. */
#ifndef APPS_VIDEO_ENDING_H
#define APPS_VIDEO_ENDING_H

#include <stddef.h>

enum { MOST_STRANDED_FRAMES = 32 };

typedef enum {
    SEEMS_WHOLE,
    MAY_BE_CUT, /* Only decoding the last frame can tell. */
    IS_CUT
} ending_kind;

typedef struct {
    ending_kind kind;
    size_t n_whole_bytes; /* The bytes before the frame that is cut, or may be. */
    /* How many of the whole frames are shown after that one. They do not follow on from the rest.
     */
    size_t n_stranded_frames;
} video_ending;

/* `format` is FFmpeg's name for the file's format. A file of any other format, or one that cannot
 * be read, seems whole. */
video_ending examine_ending(const char *path, const char *format);

#endif
