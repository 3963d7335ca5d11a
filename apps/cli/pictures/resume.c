#include "apps/cli/pictures/resume.h"

#include "apps/cli/io/cell_spelling.h"
#include "apps/cli/pictures/snapshot_file.h"
#include "apps/lib/jobs/score.h"
#include "apps/lib/pictures/plain_png.h"
#include "sim/support/digest.h"

#include <stdlib.h>

static uint64_t count_in(const row_file *rows, const char *prefix, const char *name) {
    char *column = format_text("%s%s", prefix, name);
    double count = strtod(row_file_cell(rows, column), NULL);
    free(column);
    return count > 0 && count < 0x1p63 ? (uint64_t)count : 0;
}

static confusion confusion_in(const row_file *rows, const char *prefix) {
    return (confusion){count_in(rows, prefix, "tp"), count_in(rows, prefix, "fp"),
                       count_in(rows, prefix, "fn"), count_in(rows, prefix, "tn")};
}

static differences differences_in(const row_file *rows, const char *prefix, uint64_t n_pixels) {
    return (differences){n_pixels, count_in(rows, prefix, "sum_abs_error"),
                         count_in(rows, prefix, "sum_squared_error")};
}

static tally tally_in(const row_file *rows) {
    uint64_t n_pixels = count_in(rows, "", "pixels"), n_true = count_in(rows, "truth_", "pixels");
    uint64_t n_exact = is_missing(row_file_cell(rows, "mae")) ? 0 : n_pixels;
    return (tally){.frames = 1,
                   .pixels = n_pixels,
                   .ones = count_in(rows, "", "ones"),
                   .mask = confusion_in(rows, ""),
                   .mask_truth = confusion_in(rows, "truth_"),
                   .exact_truth = confusion_in(rows, "exact_truth_"),
                   .grey = differences_in(rows, "", n_exact),
                   .grey_truth = differences_in(rows, "truth_", n_true),
                   .black = differences_in(rows, "trivial_", n_exact),
                   .black_truth = differences_in(rows, "trivial_truth_", n_true)};
}

/* Returns whether the frame's picture is the one that its row was written with. If so, the picture
 * also goes into the video, if one is given and open. */
static bool take_up_picture(keeper *k, size_t index, film *video) {
    size_t n_planes = k->has_overlay ? N_COLOURS : k->workload->frames->footage->rules.n_planes;
    char *path = path_of_frames_picture(k, index);
    picture_found found;
    image_load(path, (picture_request){.wants_colours = n_planes > 1}, &found, NULL);
    free(path);
    image picture = take_wanted_picture(&found);
    bool is_sound = picture.pixels && same(text_of_digest(digest_picture(0, &picture)).text,
                                           row_file_cell(&k->rows.file, PICTURE_COLUMN));
    if (is_sound && video && video->out) {
        file_contents png = encode_png(&picture, n_planes);
        present(png.bytes);
        film_add(video, png, picture.width, picture.height / n_planes);
        free(png.bytes);
    }
    stochsim_picture_free(&picture);
    return is_sound;
}

static bool is_frame_kept(void *context, size_t index, tally *scores) {
    resumption *r = context;
    keeper *k = r->keeper;
    if (!frame_rows_find(&k->rows, index))
        return false;
    if (!k->folder && k->film.out) {
        note("note: without -o no pictures were kept for the video, so the job starts afresh");
        return false;
    }
    if (k->folder && !take_up_picture(k, index, &k->film))
        return false;
    if (k->has_overlay && k->workload->frames->is_stream)
        free(take_streamed_colours(k->workload->frames, index).pixels);
    frame_rows_keep(&k->rows);
    *scores = tally_in(&k->rows.file);
    r->n_frames++;
    return true;
}

/* A snapshot is of use only if every frame before it stands. That must be known beforehand, since a
 * stream's frames cannot be read again. */
static bool stands_up_to(keeper *k, const stored_snapshot *snapshot) {
    const prepared_job *job = &k->workload->job;
    row_file *file = &k->rows.file;
    size_t end = snapshot->chain.next_frame;
    if (!file->n_stored_columns || end <= job->first_result || end > count_frames(job->frames) ||
        (!k->folder && k->film.out))
        return false;
    bool stands = true;
    for (size_t index = job->first_result; stands && index < end; index++)
        stands = row_file_next(file) && !row_file_superseded(file) &&
                 (!k->folder || take_up_picture(k, index, NULL));
    stands =
        stands && same(row_file_cell(file, ORIGIN_COLUMN), text_of_digest(snapshot->origin).text);
    row_file_rewind(file);
    return stands;
}

void resume_job(resumption *r) {
    keeper *k = r->keeper;
    stochsim_experiment *e = k->workload->experiment;
    e->is_done = is_frame_kept;
    e->done_context = r;
    if (!k->snapshot_path)
        return;
    stored_snapshot stored = snapshot_load(k->snapshot_path);
    r->snapshot = stored.chain;
    if (stored.chain.codes && stands_up_to(k, &stored))
        e->resumed = &r->snapshot;
}
