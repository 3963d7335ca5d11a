#include "apps/cli/pictures/frame_rows.h"

#include "apps/cli/io/cell_spelling.h"
#include "sim/support/digest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *name_of_frame(const stochsim_frames *frames, size_t index, number_text *room) {
    const char *name = frame_at(frames, index)->given.name;
    *room = name_of_position(position_of(frames, index));
    return name ? base_name(name) : room->text;
}

uint64_t digest_picture(uint64_t digest, const image *picture) {
    return picture->pixels ? digest_bytes(digest, picture->pixels, picture->width * picture->height)
                           : digest;
}

/* Free the table. */
static stochsim_table settings_of_job(const workload *w) {
    stochsim_table settings = {0};
    describe_settings(&w->job, &settings);
    describe_frames(&w->job, &settings);
    require_memory(&settings.memory);
    return settings;
}

static uint64_t digest_run(const workload *w, bool is_of_older_release) {
    stochsim_table settings = settings_of_job(w);
    set_whole(&settings, "gray", flag(w->args, "gray") != NULL);
    set_whole(&settings, "overlay", flag(w->args, "overlay") != NULL);
    set_whole(&settings, "truth", w->frames->footage->truth_path != NULL);
    if (is_of_older_release)
        add_retired_settings(w, &settings);
    char *text = NULL;
    size_t n_bytes = 0;
    FILE *file = present(open_memstream(&text, &n_bytes));
    csv_write_open_row(&settings, file);
    require_memory(&settings.memory);
    uint64_t digest = digest_text(w->circuit_digest, present(fclose(file) == 0 ? text : NULL));
    free(text);
    table_free(&settings);
    return digest;
}

static uint64_t digest_frame(const prepared_job *job, uint64_t run_digest, size_t index) {
    uint64_t digest =
        digest_text(run_digest, name_of_frame(job->frames, index, &(number_text){""}));
    for (size_t age = 0; age <= job->model.history; age++)
        digest =
            digest_bytes(digest, &picture_before(job->frames, index, age)->digest, sizeof digest);
    return digest_picture(digest, truth_of(frame_at(job->frames, index)));
}

uint64_t origin_of_frame(const frame_rows *rows, size_t index) {
    return digest_frame(&rows->workload->job, rows->run_digest, index);
}

static bool have_one_meaning(const char *a, const char *b) {
    double first = 0, second = 0;
    return same(plain_spelling(a), plain_spelling(b)) ||
           (read_number(a, &first) && read_number(b, &second) && first == second);
}

/* Whether the stored row at hand has the cells that this job's settings would give it. */
static bool has_same_settings(const frame_rows *rows) {
    stochsim_table settings = settings_of_job(rows->workload);
    text_list names = header_of(&settings);
    bool is_same = true;
    for (size_t i = 0; i < names.count; i++)
        is_same &=
            have_one_meaning(row_file_cell(&rows->file, names.items[i]), spelt_cell(&settings, i));
    table_free(&settings);
    return is_same;
}

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

static void choose_path(frame_rows *rows, const char *csv, bool resumes) {
    claim_output(csv);
    check_folder_of(csv);
    if (exists(csv) && access(csv, W_OK) != 0)
        die("%s: cannot write: %s", csv, strerror(errno));
    rows->final_path = exists(csv) ? keep(realpath(csv, NULL)) : csv;
    const char *partial = KEPT_TEXT("%s.partial", rows->final_path);
    rows->path = exists(partial) || (exists(csv) && !resumes) ? partial : csv;
    if (rows->path == partial) {
        claim_output(partial);
        check_folder_of(partial);
    }
}

/* Runs with other settings or frames may share the folder, so the name has a digest of both. */
static const char *hidden_path(const workload *w, uint64_t run_digest) {
    const char *first_name =
        w->frames->footage->files.count ? base_name(w->frames->footage->files.items[0]) : "-";
    return KEPT_TEXT("%s/.stochsim-%s.csv", flag(w->args, "output"),
                     text_of_digest(digest_text(run_digest, first_name)).text);
}

static void read_header(frame_rows *rows, bool resumes) {
    row_file_open(&rows->file, rows->path, true);
    if (!row_file_read_header(&rows->file, "frame,position,"))
        return;
    stochsim_table settings = settings_of_job(rows->workload);
    migrate_header(&rows->migration, header_of(&settings), (named_list){0});
    table_free(&settings);
    if (!row_file_has(&rows->file, ORIGIN_COLUMN))
        die("%s: does not hold rows that %s; choose another name for the CSV file, or remove this",
            rows->path, resumes ? "this version can resume" : "may be replaced");
}

/* If this run is stopped before its first row, --resume must not find another run's rows in the
 * older CSV file, or in a FILE.partial that was left behind. */
static void start_afresh(frame_rows *rows, bool is_aside) {
    bool is_same_job = row_file_next(&rows->file) && has_same_settings(rows);
    row_file_forget_columns(&rows->file);
    if (is_aside && !rows->file.path)
        row_file_open(&rows->file, rows->path, false);
    if (is_aside && !is_same_job && ftruncate(rows->file.descriptor, 0) != 0)
        die("%s: cannot write: %s", rows->path, strerror(errno));
}

void frame_rows_open(frame_rows *rows, const workload *w) {
    const char *csv = flag(w->args, "csv");
    bool resumes = flag(w->args, "resume");
    *rows = (frame_rows){.workload = w,
                         .run_digest = digest_run(w, false),
                         .older_run_digest = digest_run(w, true),
                         .file.descriptor = -1,
                         .migration = migration_new(&rows->file, w)};
    if (csv && is_stream_path(csv))
        rows->stream = output_claim(csv);
    if (csv && !rows->stream)
        choose_path(rows, csv, resumes);
    else if (flag(w->args, "output"))
        rows->path =
            hidden_path(w, exists(hidden_path(w, rows->older_run_digest)) ? rows->older_run_digest
                                                                          : rows->run_digest);
    if (!rows->path && resumes)
        die("--resume needs -o, or --csv with a file's name");
    if (!rows->path)
        return;
    if (exists(rows->path))
        read_header(rows, resumes);
    bool is_aside = rows->final_path && rows->path != csv;
    if (resumes)
        clear_stale_files_beside(rows->path);
    else
        start_afresh(rows, is_aside);
    advise_on_interruption(KEPT_TEXT("%s%s; --resume goes on", is_aside ? ", the rows in " : "",
                                     is_aside ? rows->path : ""));
}

static bool next_row_that_counts(row_file *file) {
    while (row_file_next(file))
        if (!row_file_superseded(file))
            return true;
    return false;
}

static bool has_origin(const frame_rows *rows, uint64_t run_digest, size_t index) {
    return same(row_file_cell(&rows->file, ORIGIN_COLUMN),
                text_of_digest(digest_frame(&rows->workload->job, run_digest, index)).text);
}

/* A correction may have changed the digest, and then only the row's cells can be compared. */
static bool seems_to_be_of_frame(const frame_rows *rows, size_t index) {
    stochsim_table own = {0};
    set_text(&own, "frame", name_of_frame(rows->workload->job.frames, index, &(number_text){""}));
    require_memory(&own.memory);
    bool has_name = have_one_meaning(row_file_cell(&rows->file, "frame"), spelt_cell(&own, 0));
    table_free(&own);
    return has_name && has_same_settings(rows);
}

bool frame_rows_find(frame_rows *rows, size_t index) {
    if (!next_row_that_counts(&rows->file))
        return false;
    bool is_same = has_origin(rows, rows->run_digest, index) ||
                   has_origin(rows, rows->older_run_digest, index);
    rows->migration.has_same_pixels = is_same;
    bool is_superseded = reason_to_supersede(&rows->migration);
    rows->migration.has_same_pixels = false;
    if (!is_same && !(is_superseded && seems_to_be_of_frame(rows, index)))
        die("%s: cannot resume, as line %zu is from other frames, settings or another circuit; "
            "without --resume the job starts afresh",
            rows->path, rows->file.reader.line);
    return !is_superseded;
}

void frame_rows_keep(frame_rows *rows) {
    rows->n_kept++;
}

/* Whether the stored row at hand is one of those that stand. Ask for each row in turn. */
static bool pass_if_kept(frame_rows *rows) {
    bool is_kept = !row_file_superseded(&rows->file) && rows->n_passed < rows->n_kept;
    rows->n_passed += is_kept;
    return is_kept;
}

static void read_again(frame_rows *rows) {
    rows->n_passed = 0;
    if (rows->file.n_stored_columns)
        row_file_rewind(&rows->file);
}

static bool edit_stored_row(void *context, row_file *file) {
    frame_rows *rows = context;
    if (pass_if_kept(rows))
        return true;
    const char *reason = reason_to_supersede(&rows->migration);
    if (reason)
        file->cells[row_file_find(file, SUPERSEDED_COLUMN)] = reason;
    return reason;
}

/* Returns whether any stored row is superseded. */
static bool judge_other_rows(frame_rows *rows) {
    bool has_superseded = false;
    for (read_again(rows); row_file_next(&rows->file);) {
        if (pass_if_kept(rows))
            continue;
        const char *reason = reason_to_supersede(&rows->migration);
        rows->file.needs_rewriting |= !row_file_superseded(&rows->file);
        has_superseded |= reason != NULL;
        if (reason)
            count_superseded(&rows->migration, reason);
    }
    return has_superseded;
}

static void show_kept_rows(frame_rows *rows) {
    row_file_write_header(&rows->file, rows->stream->file);
    for (read_again(rows); row_file_next(&rows->file);)
        if (pass_if_kept(rows))
            row_file_write_stored(&rows->file, rows->stream->file);
}

/* `header` is empty if no frame was left to do. */
static void begin(frame_rows *rows, text_list header) {
    row_file *file = &rows->file;
    EACH (name, header)
        if (rows->n_kept && !row_file_has(file, *name))
            die("%s: cannot resume, as it has no column '%s'", rows->path, *name);
    bool has_superseded = judge_other_rows(rows);
    if (rows->path && !file->path)
        row_file_open(file, rows->path, false);
    if (!rows->n_kept && !has_superseded)
        row_file_forget_columns(file);
    row_file_set_columns(file, header);
    if (has_superseded && !row_file_has(file, SUPERSEDED_COLUMN))
        row_file_add_column(file, SUPERSEDED_COLUMN, "");
    if (rows->stream)
        show_kept_rows(rows);
    rows->n_passed = 0;
    if (rows->path)
        row_file_begin(file, edit_stored_row, rows);
    migration_finish(&rows->migration);
    rows->has_begun = true;
}

void frame_rows_add(frame_rows *rows, text_list header, const char *const *cells) {
    if (!rows->has_begun)
        begin(rows, header);
    if (rows->path) {
        row_file_add(&rows->file, cells);
        row_file_flush(&rows->file);
    }
    if (rows->stream) {
        row_file_write_new(&rows->file, cells, rows->stream->file);
        output_flush(rows->stream);
    }
}

static void put_in_place(const frame_rows *rows) {
    struct stat older;
    if (rows->final_path && stat(rows->final_path, &older) == 0)
        fchmod(rows->file.descriptor, older.st_mode & 0777);
    int code = rows->final_path ? 0 : unlink(rows->path);
    if (rows->final_path && same(rows->path, KEPT_TEXT("%s.partial", rows->final_path)))
        code = rename(rows->path, rows->final_path);
    if (code != 0)
        die("%s: cannot write: %s", rows->path, strerror(errno));
}

void frame_rows_finish(frame_rows *rows) {
    if (rows->path && !rows->has_begun && next_row_that_counts(&rows->file))
        die("%s: cannot resume, as it has more rows than these frames give", rows->path);
    if (rows->path && !rows->has_begun)
        begin(rows, (text_list){0});
    if (rows->path)
        put_in_place(rows);
    if (rows->stream)
        output_finish(rows->stream);
    row_file_close(&rows->file);
}
