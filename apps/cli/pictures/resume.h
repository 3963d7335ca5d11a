/* --resume for segment and filter. A stored row stands if its frames, its settings and its picture
 * are what they were. The job goes on from the first frame that has no such row. */
#ifndef APPS_PICTURES_RESUME_H
#define APPS_PICTURES_RESUME_H

#include "apps/cli/pictures/keeper.h"

typedef struct {
    keeper *keeper;
    size_t n_frames;
} resumption;

/* For an experiment's is_done, with a resumption as the context. Dies at a row of another run. */
bool is_frame_kept(void *context, size_t index, struct tally *scores);

#endif
