#include "apps/cli/pictures/row_file.h"

#include "sim/support/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

/* Text to free. */
static char *spell_again(const text_list *cells) {
    char *text = NULL;
    size_t n_bytes = 0;
    FILE *file = present(open_memstream(&text, &n_bytes));
    for (size_t i = 0; i < cells->count; i++)
        csv_write_cell(file, cells->items[i], i + 1 == cells->count);
    return present(fclose(file) == 0 ? text : NULL);
}

static size_t find_column(const row_file *rows, const char *name) {
    size_t i = 0;
    while (i < rows->columns.count && !same(rows->columns.items[i], name))
        i++;
    return i;
}

/* Says whether the file is a job's own. It may have been cut short within its header. */
static bool read_header(row_file *rows) {
    static const char START[] = "frame,position,";
    rows->descriptor = open_locked(rows->path, O_RDWR);
    record_reader *r = &rows->stored;
    *r = records_open(rows->path, rows->descriptor);
    if (!records_next(r))
        return strncmp(r->record, START, MIN(r->n_bytes, strlen(START))) == 0;
    EACH (cell, r->cells)
        PUSH(rows->columns, KEPT_TEXT("%s", *cell));
    rows->stored_header = spell_again(&r->cells);
    return find_column(rows, ORIGIN_COLUMN) < rows->columns.count;
}

static void stop_reading(row_file *rows) {
    if (rows->stored.file)
        records_free(&rows->stored);
    rows->stored.file = NULL;
}

static void choose_path(row_file *rows, const char *csv, bool resumes) {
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

row_file row_file_open(const arguments *args, uint64_t run_digest) {
    const char *csv = flag(args, "csv"), *folder = flag(args, "output");
    row_file rows = {.descriptor = -1};
    if (csv && is_stream_path(csv))
        rows.stream = output_claim(csv);
    if (csv && !rows.stream)
        choose_path(&rows, csv, flag(args, "resume"));
    else if (folder)
        rows.path = KEPT_TEXT("%s/.stochsim-%s.csv", folder, text_of_digest(run_digest).text);
    if (!rows.path && flag(args, "resume"))
        die("--resume needs -o, or --csv with a file's name");
    if (!rows.path)
        return rows;
    if (exists(rows.path) && !read_header(&rows))
        die("%s: does not hold rows that %s; choose another name for the CSV file, or remove this",
            rows.path, flag(args, "resume") ? "this version can resume" : "may be replaced");
    if (flag(args, "resume"))
        clear_stale_files_beside(rows.path);
    else
        stop_reading(&rows);
    bool is_aside = rows.final_path && rows.path != csv;
    advise_on_interruption(KEPT_TEXT("%s%s; --resume goes on", is_aside ? ", the rows in " : "",
                                     is_aside ? rows.path : ""));
    return rows;
}

bool row_file_next(row_file *rows) {
    record_reader *r = &rows->stored;
    if (!r->file || !rows->stored_header || !records_next(r))
        return false;
    if (r->cells.count != rows->columns.count)
        die("%s: cannot resume, as row %zu has %zu cells and the header %zu", rows->path, r->row,
            r->cells.count, rows->columns.count);
    return true;
}

const char *row_file_cell(const row_file *rows, const char *column) {
    size_t i = find_column(rows, column);
    return i < rows->columns.count ? rows->stored.cells.items[i] : "";
}

static void write_to_stream(output *stream, const char *header, const char *row) {
    if (!stream)
        return;
    fputs(stream->has_header ? "" : header, stream->file);
    fputs(row, stream->file);
    stream->has_header = true;
    output_flush(stream);
}

void row_file_keep(row_file *rows) {
    char *row = spell_again(&rows->stored.cells);
    write_to_stream(rows->stream, rows->stored_header, row);
    free(row);
    rows->n_kept_bytes = rows->stored.n_whole_bytes;
}

static void drop_the_rest(row_file *rows) {
    stop_reading(rows);
    if (rows->descriptor < 0)
        rows->descriptor = open_locked(rows->path, O_WRONLY);
    if (ftruncate(rows->descriptor, rows->n_kept_bytes) != 0)
        die("%s: cannot write: %s", rows->path, strerror(errno));
    rows->has_begun = true;
}

void row_file_add(row_file *rows, const char *header, const char *row) {
    if (rows->path && !rows->has_begun) {
        if (rows->n_kept_bytes && !same(header, rows->stored_header))
            die("%s: cannot resume, as its columns are not those of this job", rows->path);
        drop_the_rest(rows);
        if (!rows->n_kept_bytes)
            append_whole(rows->descriptor, rows->path, header, strlen(header));
    }
    if (rows->path)
        append_whole(rows->descriptor, rows->path, row, strlen(row));
    write_to_stream(rows->stream, header, row);
}

static void put_in_place(const row_file *rows) {
    struct stat older;
    if (rows->final_path && stat(rows->final_path, &older) == 0)
        fchmod(rows->descriptor, older.st_mode & 0777);
    int code = rows->final_path ? 0 : unlink(rows->path);
    if (rows->final_path && same(rows->path, KEPT_TEXT("%s.partial", rows->final_path)))
        code = rename(rows->path, rows->final_path);
    if (code != 0 || close(rows->descriptor) != 0)
        die("%s: cannot write: %s", rows->path, strerror(errno));
}

void row_file_finish(row_file *rows) {
    if (rows->path && !rows->has_begun && row_file_next(rows))
        die("%s: cannot resume, as it has more rows than these frames give", rows->path);
    if (rows->path && !rows->has_begun)
        drop_the_rest(rows);
    if (rows->path)
        put_in_place(rows);
    if (rows->stream)
        output_finish(rows->stream);
    free(rows->columns.items);
    free(rows->stored_header);
}
