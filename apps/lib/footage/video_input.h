/* Reads a video's frames through FFmpeg. These fail if FFmpeg is not installed. */
#ifndef APPS_VIDEO_INPUT_H
#define APPS_VIDEO_INPUT_H

#include "apps/lib/footage/ffmpeg.h"
#include "apps/lib/footage/listing.h"

/* What has to be known of a video before it is read. */
typedef struct {
    const char *path;
    const char *format;        /* FFmpeg's name for it, or "". */
    const char *url;           /* For FFmpeg. It leaves out a frame that is cut. */
    const char *timing_option; /* FFmpeg 5.1 renamed -vsync as -fps_mode. */
    const char *pixel_aspect;  /* Such as "16/11"; NULL if it is square or unknown. */
    bool needs_rgb;            /* Whether its grey must be mixed from red, green and blue. */
    bool is_cut;
    size_t n_stranded_frames; /* So many of the last frames come after the one that is cut. */

    /* A recording may start between key frames. FFmpeg then complains of the frames before the
     * first key frame, and for some codecs gives them with wrong pixels. */
    size_t n_early_complaints, n_early_frames;
} video_traits;

/* The traits' texts are in the memory of `findings`. */
stochsim_status probe_video(const char *path, bool wants_colours, file_findings *findings,
                            video_traits *video, stochsim_error *error);
/* Gives each stored frame once, as PGM or PPM. */
stochsim_status read_video(const video_traits *video, bool wants_colours, ffmpeg_run *run,
                           stochsim_error *error);
/* Sets *rate to text for FFmpeg, such as "30000/1001", or to NULL if the rate is not known. */
stochsim_status video_frame_rate(const video_traits *video, arena *memory, const char **rate,
                                 stochsim_error *error);

#endif
