#include "apps/cli/pictures/keeper.h"

#include "apps/cli/io/saving.h"
#include "apps/cli/pictures/claims.h"
#include "apps/cli/pictures/overlay.h"
#include "apps/cli/pictures/snapshot_file.h"
#include "apps/lib/footage/listing.h"
#include "apps/lib/pictures/plain_png.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct kept_frame {
    keeper *keeper;
    image picture;
    size_t n_planes;
    char *path;
    /* For an overlay. A file's colours are read when it is drawn. */
    image reference, colours;
    given_picture source;

    bool is_being_drawn;
    file_contents png; /* Kept only for the video. */
    number_text picture_digest;
    char **cells;             /* The last is to be that digest. */
    stored_snapshot snapshot; /* If it has codes, it is saved after the row. */
    struct kept_frame *next;
} kept_frame;

static size_t count_bytes(const image *picture) {
    return picture->pixels ? picture->width * picture->height : 0;
}

char *path_of_frames_picture(const keeper *k, size_t index) {
    return picture_path(k->folder,
                        name_of_frame(k->workload->job.frames, index, &(number_text){""}));
}

static void save_and_free(const keeper *k, stored_snapshot snapshot) {
    if (snapshot.chain.codes)
        snapshot_save(&snapshot, k->snapshot_path);
    free(snapshot.chain.codes);
}

/* Called with the lock held. */
static void finish_ready_frames(keeper *k) {
    while (k->oldest && k->oldest->cells && !k->oldest->is_being_drawn) {
        kept_frame *f = k->oldest;
        if (k->film.out)
            film_add(&k->film, f->png, f->picture.width, f->picture.height / f->n_planes);
        size_t n_others = k->header.count - 1;
        f->cells[n_others] = f->picture_digest.text;
        frame_rows_add(&k->rows, k->header, (const char *const *)f->cells);
        save_and_free(k, f->snapshot);
        k->oldest = f->next;
        for (size_t i = 0; i < n_others; i++)
            free(f->cells[i]);
        free(f->cells);
        free(f->png.bytes);
        free(f);
    }
}

static void lay_over_frame(kept_frame *f) {
    stochsim_error error;
    if (f->source.where == IN_FILE) {
        frame_rules rules = {f->keeper->workload->frames->footage->rules.levels,
                             .n_planes = N_COLOURS};
        must(load_picture(&f->source, &rules, &error), &error);
        f->colours = f->source.picture;
    }
    if (f->colours.width != f->picture.width || f->colours.height != N_COLOURS * f->picture.height)
        die("--overlay: a frame has changed since it was read");
    draw_overlay(&f->colours, &f->picture, &f->reference);
    stochsim_picture_free(&f->picture);
    stochsim_picture_free(&f->reference);
    f->picture = f->colours;
    f->n_planes = N_COLOURS;
}

static void draw_and_save(void *context) {
    kept_frame *f = context;
    keeper *k = f->keeper;
    if (k->has_overlay)
        lay_over_frame(f);
    file_contents png = encode_png(&f->picture, f->n_planes);
    present(png.bytes);
    if (f->path) {
        f->picture_digest = text_of_digest(digest_picture(0, &f->picture));
        save_bytes(png, f->path);
    }
    stochsim_picture_free(&f->picture);
    free(f->path);
    if (k->film.out)
        f->png = png;
    else
        free(png.bytes);
    pthread_mutex_lock(&k->lock);
    f->is_being_drawn = false;
    finish_ready_frames(k);
    pthread_mutex_unlock(&k->lock);
}

/* Called with the lock held. */
static void enqueue(keeper *k, kept_frame *f) {
    *(k->oldest ? &k->newest->next : &k->oldest) = f;
    k->newest = f;
    k->rowless = k->rowless ? k->rowless : f;
}

static void prepare_overlay(kept_frame *f, size_t index) {
    given_frames *given = f->keeper->workload->frames;
    const frame *own = frame_at(given->frames, index);
    const image *reference = given->footage->truth_path ? truth_of(own) : &own->exact;
    if (reference->pixels) {
        f->reference = image_to_fill(reference->width, reference->height);
        memcpy(present(f->reference.pixels), reference->pixels, count_bytes(reference));
    }
    if (given->is_stream)
        f->colours = take_streamed_colours(given, index);
    else
        f->source =
            (given_picture){IN_FILE, own->given.name, own->given.stack, .page = own->given.page};
}

static bool take_picture(void *context, stochsim_frame_result *result) {
    keeper *k = context;
    const given_frames *given = k->workload->frames;
    size_t index = result->position - given->footage->first_position;
    size_t n_bytes = count_bytes(&result->picture) * (k->has_overlay ? 2 + N_COLOURS : 1);
    kept_frame *f = NEW(kept_frame, 1);
    *f = (kept_frame){k, result->picture, given->footage->rules.n_planes,
                      k->folder ? path_of_frames_picture(k, index) : NULL, .is_being_drawn = true};
    result->picture.pixels = NULL;
    if (f->path && given->is_stream && access(f->path, F_OK) == 0)
        claim_picture(f->path);
    if (k->has_overlay)
        prepare_overlay(f, index);
    pthread_mutex_lock(&k->lock);
    enqueue(k, f);
    pthread_mutex_unlock(&k->lock);
    do_later(draw_and_save, f, n_bytes);
    return true;
}

/* Free the list and its texts. The last cell is left out. */
static char **spell_row(keeper *k, const stochsim_table *rows, size_t row) {
    size_t index = (size_t)stochsim_number_at(rows, row, "position") -
                   k->workload->frames->footage->first_position;
    for (size_t i = 0; i < rows->columns.count; i++)
        set_cell(&k->layout, stochsim_column_at(rows, i), stochsim_cell_at(rows, row, i));
    set_text(&k->layout, ORIGIN_COLUMN, text_of_digest(origin_of_frame(&k->rows, index)).text);
    set_text(&k->layout, PICTURE_COLUMN, "");
    if (!k->header.count)
        k->header = header_of(&k->layout);
    char **cells = NEW(char *, k->header.count);
    for (size_t i = 0; i + 1 < k->header.count; i++)
        cells[i] = format_text("%s", spelt_cell(&k->layout, i));
    require_memory(&k->layout.memory);
    return cells;
}

static bool take_rows(void *context, const stochsim_table *rows) {
    keeper *k = context;
    for (size_t row = 0; row < stochsim_count_rows(rows); row++) {
        char **cells = spell_row(k, rows, row);
        pthread_mutex_lock(&k->lock);
        if (!k->rowless)
            enqueue(k, NEW(kept_frame, 1));
        k->rowless->cells = cells;
        k->rowless = k->rowless->next;
        finish_ready_frames(k);
        pthread_mutex_unlock(&k->lock);
    }
    return true;
}

static void take_snapshot(void *context, chain_snapshot chain) {
    keeper *k = context;
    stored_snapshot snapshot = {chain, origin_of_frame(&k->rows, chain.next_frame - 1)};
    pthread_mutex_lock(&k->lock);
    if (k->oldest)
        k->newest->snapshot = snapshot;
    else
        save_and_free(k, snapshot);
    pthread_mutex_unlock(&k->lock);
}

/* An older snapshot may be of other frames, which a fresh start's rows would not show. */
static void begin_snapshots(keeper *k) {
    stochsim_experiment *e = k->workload->experiment;
    k->snapshot_path = snapshot_path(k->rows.path);
    claim_output(k->snapshot_path);
    if (!flag(k->workload->args, "resume"))
        unlink(k->snapshot_path);
    e->on_snapshot = take_snapshot;
    e->snapshot_context = k;
}

static void check_flags(const keeper *k, const arguments *args) {
    if (k->has_overlay && !k->folder && !flag(args, "video"))
        die("--overlay needs -o or --video");
    if (k->has_overlay && flag(args, "gray"))
        die("give either --overlay or --gray");
    if (k->folder && (is_picture_name(k->folder) || is_video_name(k->folder)))
        note("note: -o names a folder, so %s will be one, with a PNG file for each frame; --video "
             "FILE.mp4 writes a film, and %s",
             k->folder,
             k->workload->job.kind == JOB_SEGMENT ? "--overlay draws the masks over the frames"
                                                  : "--colour keeps a picture's colours");
}

static void open_folder(const keeper *k, const char *csv) {
    if (csv) {
        trust_rows_in(csv);
        trust_rows_in(KEPT_TEXT("%s.partial", csv));
    }
    trust_hidden_rows(k->folder);
    make_folder(k->folder);
    claim_pictures(k->workload->frames, k->folder);
}

void keeper_open(keeper *k, const workload *w, unsigned n_threads) {
    const given_frames *given = w->frames;
    *k = (keeper){w, flag(w->args, "output"), flag(w->args, "overlay"),
                  .lock = PTHREAD_MUTEX_INITIALIZER};
    check_flags(k, w->args);
    if (k->folder)
        open_folder(k, flag(w->args, "csv"));
    if (k->folder && flag(w->args, "resume"))
        clear_stale_files(k->folder);
    if (flag(w->args, "video") && flag(w->args, "resume"))
        clear_stale_files_beside(flag(w->args, "video"));
    k->film = film_open(w->args, given);
    frame_rows_open(&k->rows, w);
    if (k->rows.path && w->experiment->summary->n_kept)
        begin_snapshots(k);
    if (k->folder || k->film.out) {
        start_saving(n_threads);
        stochsim_experiment_on_picture(w->experiment, take_picture, k);
    }
    if (k->rows.path || k->rows.stream || k->film.out)
        stochsim_experiment_on_rows(w->experiment, take_rows, k);
}

void keeper_finish(keeper *k) {
    film_finish(&k->film);
    frame_rows_finish(&k->rows);
    if (k->snapshot_path)
        unlink(k->snapshot_path);
    table_free(&k->layout);
}
