/* The row file of segment and filter, which gains a row as each frame is finished.
 *
 * It is the CSV file itself, unless that would replace an older one: then it is FILE.partial until
 * the end. With -o but no CSV file, it is a hidden file in that folder, and is removed at the end.
 * Every function dies on failure. */
#ifndef APPS_FRAME_ROWS_H
#define APPS_FRAME_ROWS_H

#include "apps/cli/migration.h"

#define ORIGIN_COLUMN "origin_digest"

typedef struct {
    const workload *workload;
    uint64_t run_digest, older_run_digest; /* Both stand for the circuit and the settings. */
    const char *path;                      /* It is NULL if no rows are kept. */
    const char *final_path;                /* It is NULL if the file is hidden. */
    output *stream; /* It is NULL, or a CSV that cannot be read back, and gets every row too. */
    row_file file;
    bool has_begun;

    migration migration;
    size_t n_kept;   /* The number of stored rows that stand for finished frames. */
    size_t n_passed; /* While the file is read again, this counts those rows. */
} frame_rows;

void frame_rows_open(frame_rows *rows, const workload *w);

/* Returns a digest of all that a frame's result depends on. The frame must be loaded. */
uint64_t origin_of_frame(const frame_rows *rows, size_t index);
/* Moves on to the stored row of this frame. Returns false if there is none that still counts, and
 * dies if the next row is from another run. */
bool frame_rows_find(frame_rows *rows, size_t index);
/* Says that the row that was found stands. The rows after the last that stands are replaced by the
 * new ones, unless they are superseded. */
void frame_rows_keep(frame_rows *rows);

void frame_rows_add(frame_rows *rows, text_list header, const char *const *cells);
void frame_rows_finish(frame_rows *rows);

/* Returns the name of the frame's file, or one that is made from its position in `room`. */
const char *name_of_frame(const stochsim_frames *frames, size_t index, number_text *room);
/* Extends a digest by the picture's pixels, if it has any. */
uint64_t digest_picture(uint64_t digest, const image *picture);

#endif
