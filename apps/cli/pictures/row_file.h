/* The file that a job's rows are added to as its frames are finished, and that --resume reads.
 *
 * It is the CSV file itself, unless that would spoil an older one: then it is FILE.partial until
 * the end. With no such file but -o, it is a hidden one in that folder, removed at the end. Nothing
 * is made or changed before the first new row. All of these die on failure. */
#ifndef APPS_ROW_FILE_H
#define APPS_ROW_FILE_H

#include "apps/cli/arguments.h"
#include "apps/cli/base/output.h"
#include "apps/cli/io/records.h"

typedef struct {
    const char *path;       /* NULL if no rows are kept. */
    const char *final_path; /* NULL if it is hidden. */
    output *stream;         /* NULL, or a CSV that cannot be read back, and gets every row too. */
    int descriptor;
    bool has_begun;

    /* For --resume. */
    record_reader stored; /* Its cells are those of the row at hand. */
    text_list columns;
    char *stored_header;
    off_t n_kept_bytes;
} row_file;

#define ORIGIN_COLUMN "origin_digest"

/* Runs with different digests may share the folder of -o. */
row_file row_file_open(const arguments *args, uint64_t run_digest);

/* Moves on to the next stored row. False if there is none. */
bool row_file_next(row_file *rows);
/* "" if there is no such column. */
const char *row_file_cell(const row_file *rows, const char *column);
/* The row at hand stays. Those after the last that stays go when a row is added. */
void row_file_keep(row_file *rows);

/* Both texts end their lines. */
void row_file_add(row_file *rows, const char *header, const char *row);
void row_file_finish(row_file *rows);

#endif
