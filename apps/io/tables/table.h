/* Writes RFC 4180. A cell keeps its value from row to row until it is set again or cleared.
 *
 * Until the header is written, setting a cell adds its column, after the one set last. So the code
 * that fills a row also defines the columns, if it is first run on an empty result. */
#ifndef APPS_CSV_WRITE_H
#define APPS_CSV_WRITE_H

#include "apps/base/base.h"

typedef struct {
    char *name, *text;
    size_t room;
} csv_column;

typedef struct {
    FILE *file;
    VECTOR(csv_column) columns;
    size_t next;
    bool is_settled;
} csv_writer;

/* Text that a spreadsheet would take for a formula gets an apostrophe in front. */
void set_text(csv_writer *w, const char *column, const char *text);
/* NaN is an empty cell. */
void set_number(csv_writer *w, const char *column, double value);
void set_whole(csv_writer *w, const char *column, uint64_t value);
void csv_clear(csv_writer *w);
/* The column's index, or SIZE_MAX. */
size_t csv_find_column(const csv_writer *w, const char *name);

/* One cell as it is, and the comma or line end after it. */
void csv_write_cell(FILE *file, const char *text, bool is_last);
/* Both do nothing more if w->file is NULL. */
void csv_write_header(csv_writer *w);
void csv_write_row(csv_writer *w);
void csv_writer_free(csv_writer *w);

#endif
