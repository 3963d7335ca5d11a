/* Runs a task over frames. Decoding, simulation and encoding overlap, and frames and trials go to
 * the engine in batches. */
#ifndef APPS_PICTURES_H
#define APPS_PICTURES_H

#include "apps/io/saving.h"
#include "apps/jobs/exact_picture.h"
#include "apps/jobs/experiment.h"

/* One frame in one trial at one length. */
typedef struct {
    const frame *frame;
    uint32_t trial;
    size_t length_index;
    tally tally;
    image picture; /* If pictures are wanted. The receiver may take it, and leave NULL pixels. */
    double seconds;
} picture_result;

typedef struct {
    task task;
    frame_sequence *frames;
    bool wants_pictures, shows_share;
    size_t first, end; /* The frames to make results for; `end` may lie past the last. */
    void (*receive)(void *context, picture_result *result);
    void *context;
} picture_run;

/* The first frame that has its history. Dies if the sequence is known to be too short. */
size_t first_result_frame(const setup *s, const frame_sequence *frames);
/* An estimate from the first frame's size; 0 for a stream. */
double lanes_in_frames(const setup *s, frame_sequence *frames);
/* Dies at a bad frame, once the results before it have been received and saved. */
void run_pictures(const picture_run *run);

#endif
