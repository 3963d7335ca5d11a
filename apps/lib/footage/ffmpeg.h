/* Runs FFmpeg's programs at the other end of a pipe, and judges what they log. */
#ifndef APPS_FFMPEG_H
#define APPS_FFMPEG_H

#include "sim/support/program.h"

typedef struct {
    program process;
    FILE *pipe; /* NULL once the program has ended. */
    FILE *log;
    off_t n_judged_bytes;         /* Of the log. */
    size_t n_expected_complaints; /* So many of the coming complaints are passed over. */
} ffmpeg_run;

/* Which of the program's standard files the pipe is. */
typedef enum { TO_INPUT, FROM_OUTPUT, FROM_LOG } pipe_use;

/* Fails if the program is not installed, with a message that names the video's `path`. `output` is
 * NULL, or a file that the program can write as /dev/fd/3. */
stochsim_status ffmpeg_start(const char *path, const char *const *words, pipe_use use, FILE *output,
                             ffmpeg_run *run, stochsim_error *error);
/* Both fail at FFmpeg's first complaint, since it may go on past damage and leave frames out. The
 * second waits for its end. Errors do not name the file. */
stochsim_status ffmpeg_check(ffmpeg_run *run, stochsim_error *error);
stochsim_status ffmpeg_finish(ffmpeg_run *run, stochsim_error *error);
/* Ends the program, if it has not ended, when the rest of its work is not wanted. */
void ffmpeg_abandon(ffmpeg_run *run);

/* Whether a line of a log with levels tells of trouble with the pictures. */
bool ffmpeg_is_complaint(const char *line);

#endif
