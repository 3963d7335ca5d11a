/* Reads a file that grows by rows, one at a time, as it may be larger than memory and end in a torn
 * row. */
#ifndef APPS_RECORDS_H
#define APPS_RECORDS_H

#include "apps/cli/base/base.h"

#include <sys/types.h>

typedef struct {
    const char *path;
    FILE *file;
    char *record;
    size_t n_bytes, row; /* The header is row 1. */
    off_t n_whole_bytes;
    text_list cells;
    bool
        accepts_open_end; /* A last row with no line end is whole, as other programs may save it. */
    bool has_open_end, has_foreign_line_end;
} record_reader;

/* All of these die on failure. */
record_reader records_open(const char *path, int descriptor);
/* Sets `cells` to the next row that is not blank. False at the end, or at a torn row. */
bool records_next(record_reader *r);
/* Checks that what is left of a sweep's file is only a torn row or header, and frees the reader. */
void records_close(record_reader *r);
void records_free(record_reader *r);

#endif
