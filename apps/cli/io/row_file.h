/* A CSV file to which whole rows are appended as they are finished, and from which --resume reads
 * them back. Sweeps use it, and so do segment and filter.
 *
 * Another program may have saved the file again, with other delimiters, line ends or decimal marks,
 * and a killed run may have left a torn last row. Nothing is changed before row_file_begin. Every
 * function dies on failure. */
#ifndef APPS_ROW_FILE_H
#define APPS_ROW_FILE_H

#include "apps/cli/io/csv_rows.h"
#include "apps/lib/tables/csv.h"

/* A row that has a reason in this column is kept, but does not count as done. */
#define SUPERSEDED_COLUMN "superseded"

typedef struct {
    const char *name;
    size_t stored_at;   /* Its place in the file, or SIZE_MAX if the file lacks it. */
    size_t given_at;    /* Its place among the cells of a new row, or SIZE_MAX. */
    const char *filler; /* The cell of the stored rows, if the file lacks it. */
} row_column;

typedef struct {
    const char *path;
    int descriptor; /* It is -1 while there is no file. */
    arena memory;
    LIST(row_column) columns;
    name_set names; /* These are the columns' names, in the same order. */

    size_t n_stored_columns; /* It is 0 unless a header has been read. */
    bool is_resaved;         /* Another program has saved the file. */
    bool needs_rewriting;
    char delimiter;
    bool has_decimal_commas;
    off_t n_whole_bytes;
    csv_reader reader;
    const char **cells; /* The stored row at hand has a cell here for each column. */

    FILE *pending; /* It holds the new rows that are not yet in the file. */
    char *pending_text;
    size_t n_pending_bytes;
} row_file;

/* Opens or makes the file, and locks it. */
void row_file_open(row_file *rows, const char *path, bool will_read);
/* Reads the header, and returns false if there is none yet. A file that ends within its first row
 * is refused unless it starts like `header_start`, as one that was cut short would. */
bool row_file_read_header(row_file *rows, const char *header_start);
void row_file_close(row_file *rows);

/* Returns the column's index, or SIZE_MAX. */
size_t row_file_find(const row_file *rows, const char *name);
bool row_file_has(const row_file *rows, const char *name);
void row_file_rename(row_file *rows, size_t column, const char *name);
/* Renames the columns whose names are these but for capitals, spaces or an apostrophe in front.
 * Any other name is put in small letters. */
void row_file_restore_names(row_file *rows, text_list names);
/* Adds a last column. */
void row_file_add_column(row_file *rows, const char *name, const char *filler);
/* Says which cells new rows will have. The file gains those columns that it lacks, and takes their
 * order. Any other column stays behind the one that it follows, and is empty in new rows. */
void row_file_set_columns(row_file *rows, text_list names);
void row_file_forget_columns(row_file *rows);

/* Moves on to the next stored row that is whole and not empty. Returns false if there is none. */
bool row_file_next(row_file *rows);
void row_file_rewind(row_file *rows);
/* Returns a cell of the stored row at hand, or "" if there is no such column. */
const char *row_file_cell(const row_file *rows, const char *column);
/* Returns the reason why the stored row at hand is superseded, or NULL if it is not. */
const char *row_file_superseded(const row_file *rows);

/* It may change the cells of the stored row at hand, and says whether the row stays. */
typedef bool row_editor(void *context, row_file *rows);
/* Makes the file ready for new rows: it gets its header, and loses a torn row. If it needs
 * rewriting, the stored rows pass through `edit`, and the old file stays whole until the new one
 * takes its name. Without a header that was read, the file is emptied. */
void row_file_begin(row_file *rows, row_editor *edit, void *context);
/* The rows that are added reach the file together, at the next flush. */
void row_file_add(row_file *rows, const char *const *cells);
void row_file_flush(row_file *rows);

/* These write the header, the stored row at hand, and a new row to any stream. */
void row_file_write_header(const row_file *rows, FILE *to);
void row_file_write_stored(const row_file *rows, FILE *to);
void row_file_write_new(const row_file *rows, const char *const *cells, FILE *to);

/* Returns the table's column names as a header spells them. The list is kept. */
text_list header_of(const stochsim_table *table);

#endif
