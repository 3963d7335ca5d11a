/* Keeps what segment and filter make: pictures, a video and rows. Pictures are drawn and saved by
 * several threads. A frame's row is written once its picture and all the frames before it are, so
 * the rows say how far a killed run got. */
#ifndef APPS_KEEPER_H
#define APPS_KEEPER_H

#include "apps/cli/pictures/film.h"
#include "apps/cli/pictures/frame_rows.h"
#include "apps/cli/workload.h"

#define PICTURE_COLUMN "picture_digest"

typedef struct {
    const workload *workload;
    const char *folder; /* NULL without -o. */
    bool has_overlay;
    frame_rows rows;
    const char *snapshot_path; /* It is NULL unless the circuit keeps values, and rows are kept. */
    film film;
    stochsim_table layout;
    text_list header;

    pthread_mutex_t lock;
    /* The frames that are not yet finished, in order, and the first of them that has no row. */
    struct kept_frame *oldest, *newest, *rowless;
} keeper;

/* Becomes the visitor of the workload's experiment. These die on failure. */
void keeper_open(keeper *k, const workload *w, unsigned n_threads);
/* After finish_saving. */
void keeper_finish(keeper *k);

/* Text to free. */
char *path_of_frames_picture(const keeper *k, size_t index);

#endif
