/* FFmpeg's programs, at the other end of a pipe. No shell is involved. */
#ifndef APPS_FFMPEG_H
#define APPS_FFMPEG_H

#include "apps/cli/base/base.h"

#include <sys/types.h>

typedef struct {
    const char *path; /* Of the video, for messages. */
    pid_t process;
    FILE *pipe, *log;     /* The pipe is NULL once it has ended. */
    off_t n_judged_bytes; /* Of the log. */
} ffmpeg_run;

/* These die if FFmpeg is not installed. The first gives each stored frame once, as PGM or PPM. */
ffmpeg_run ffmpeg_read_video(const char *path, bool is_colour);
/* Takes PNG pictures, and writes to the open file in the format that the path's ending names.
 * That must pass is_video_name. */
ffmpeg_run ffmpeg_write_video(const char *path, FILE *file, const char *frame_rate);
/* Both fail at its first complaint, since it may go on past damage with frames left out. The second
 * waits for its end. Errors do not name the file. */
stochsim_status ffmpeg_check(ffmpeg_run *run, stochsim_error *error);
stochsim_status ffmpeg_finish(ffmpeg_run *run, stochsim_error *error);
/* For a video whose rest is not wanted. */
void ffmpeg_abandon(ffmpeg_run *run);

/* Such as "30000/1001"; NULL if it is not known. The text is kept. */
const char *ffmpeg_frame_rate(const char *path);
bool is_video_name(const char *path);

#endif
