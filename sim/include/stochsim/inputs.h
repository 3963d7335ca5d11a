/* What jobs run on: points, and frames. Each keeps what a job has worked out from it, such as exact
 * values and decoded files, so use one for many jobs, and for one at a time. */
#ifndef STOCHSIM_INPUTS_H
#define STOCHSIM_INPUTS_H

#include "circuit.h"
#include "pictures.h"

STOCHSIM_BEGIN

/* Input values. An input that is neither fixed nor listed takes those of the option `grid`. */
typedef struct stochsim_points stochsim_points;

/* NULL when memory runs out; free them with stochsim_points_free. They serve any circuit with the
 * same inputs as this one, which need not outlive them. */
stochsim_points *stochsim_points_new(const stochsim_circuit *circuit);
void stochsim_points_free(stochsim_points *points);
stochsim_status stochsim_fix_input(stochsim_points *points, size_t input, double value,
                                   stochsim_error *error);
/* All lists have one length, and are copied. Labels become a column of the rows. */
stochsim_status stochsim_list_input(stochsim_points *points, size_t input, const double *values,
                                    size_t n_points, stochsim_error *error);
stochsim_status stochsim_list_labels(stochsim_points *points, const char *name,
                                     const char *const *labels, size_t n_points,
                                     stochsim_error *error);

/* A sequence of pictures, in memory or in files. */
typedef struct stochsim_frames stochsim_frames;

/* NULL when memory runs out; free them with stochsim_frames_free. */
stochsim_frames *stochsim_frames_new(void);
void stochsim_frames_free(stochsim_frames *frames);

/* These three copy `picture`. If that is NULL, `name` is the path of a file, which is read when a
 * job needs it. Beside a picture, the name is for rows and messages, and may be NULL. */
stochsim_status stochsim_add_frame(stochsim_frames *frames, const char *name,
                                   const stochsim_picture *picture, stochsim_error *error);
/* The true mask, or the clean picture, of the frame that was added last. */
stochsim_status stochsim_add_truth(stochsim_frames *frames, const char *name,
                                   const stochsim_picture *picture, stochsim_error *error);
/* It stands in for every earlier frame. */
stochsim_status stochsim_set_background(stochsim_frames *frames, const char *name,
                                        const stochsim_picture *picture, stochsim_error *error);

/* Any of the three, as the bytes of a PNG, JPEG, BMP or PNM file, which are copied. So a picture in
 * memory can have colours or deep samples, and is read as a file would be. */
typedef enum { STOCHSIM_AS_FRAME, STOCHSIM_AS_TRUTH, STOCHSIM_AS_BACKGROUND } stochsim_role;
stochsim_status stochsim_add_encoded(stochsim_frames *frames, stochsim_role role, const char *name,
                                     const void *bytes, size_t n_bytes, stochsim_error *error);

/* For frames that come as they are made. A job calls `pull` for each; that adds one frame, and any
 * truth, or at the end none. They serve one job, and memory does not grow with their number. */
typedef stochsim_status stochsim_frame_puller(void *context, stochsim_frames *frames,
                                              stochsim_error *error);
stochsim_status stochsim_pull_frames(stochsim_frames *frames, stochsim_frame_puller *pull,
                                     void *context, bool has_truths, stochsim_error *error);
/* How many will be pulled, if that is known. It serves only to tell the progress, and to choose an
 * engine. */
void stochsim_expect_frames(stochsim_frames *frames, size_t n_frames);
/* Sets *picture to a copy of a frame as a segmentation would read it, in grey. Past the last frame
 * it has no pixels. Ask for pulled frames in order; they then serve no job. */
stochsim_status stochsim_read_frame(stochsim_frames *frames, const stochsim_options *options,
                                    size_t index, stochsim_picture *picture, stochsim_error *error);
/* Files stay decoded for later jobs while they fit in this size, which starts as 0. */
void stochsim_keep_frames(stochsim_frames *frames, size_t n_bytes);

STOCHSIM_END
#endif
