/* --resume for segment and filter. A stored row stands if its frames, its settings and its picture
 * are what they were. The job goes on from the first frame that has no such row. */
#ifndef APPS_PICTURES_RESUME_H
#define APPS_PICTURES_RESUME_H

#include "apps/cli/pictures/keeper.h"

typedef struct {
    keeper *keeper;
    size_t n_frames;
    chain_snapshot snapshot;
} resumption;

/* Makes the keeper's job pass over the frames that stand. The job then dies at a row of another
 * run. Start from the keeper alone, and free the snapshot's codes afterwards. */
void resume_job(resumption *r);

#endif
