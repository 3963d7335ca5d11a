/* The CSV reader. It splits a stream into rows and cells, one row at a time, so a file may be
 * larger than memory. It takes any line ends and a byte order mark, and removes the spaces around
 * a cell. What the cells mean is left to its callers. */
#ifndef APPS_CSV_ROWS_H
#define APPS_CSV_ROWS_H

#include "apps/cli/base/base.h"

#include <sys/types.h>

enum { MAX_CSV_COLUMNS = 1 << 20, MAX_CSV_MEGABYTES = 64 };

typedef enum {
    ENDS_WITH_CRLF,
    ENDS_WITH_LF,
    ENDS_WITH_CR,
    ENDS_WITH_FILE,   /* The row has no line end. */
    ENDS_IN_QUOTES,   /* The file ends before the last cell's quote is closed. */
    ENDS_AT_THE_LIMIT /* The row has too many cells or bytes, and the rest of it is unread. */
} row_ending;

/* Set the first two members, and leave the others zero. */
typedef struct {
    FILE *file;
    char delimiter;

    /* These describe the row that was read last. Its cells last until the next is read. */
    LIST(char *) cells;
    row_ending ending;
    size_t line;     /* The line on which it starts, counted from 1. */
    off_t end;       /* The number of bytes that have been read. */
    char first_byte; /* This tells a comment from a quoted cell that starts with #. */
    bool has_nul;

    char *text;
    size_t n_bytes, room, n_lines;
} csv_reader;

/* Returns false at the end of the file. An empty line is a row of one empty cell. */
bool csv_next_row(csv_reader *r);
bool csv_row_is_empty(const csv_reader *r);
/* The text must not be empty, and must last until the reader is closed. */
csv_reader csv_reader_of_text(const char *text, char delimiter);
/* Closes the file too, if there is one. */
void csv_reader_close(csv_reader *r);

#endif
