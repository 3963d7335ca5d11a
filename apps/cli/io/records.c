#include "apps/cli/io/records.h"

#include "apps/cli/io/csv_read.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROW_BYTES = 64 << 20 };

record_reader records_open(const char *path, int descriptor) {
    record_reader r = {path, fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "r"),
                       .record = NEW(char, MOST_ROW_BYTES + 1)};
    if (!r.file || fseeko(r.file, 0, SEEK_SET) != 0)
        die("%s: %s", path, strerror(errno));
    return r;
}

/* Reads to a line feed outside quotes. Returns false at the end of the file, or of a torn row. */
static bool read_record(record_reader *r) {
    bool is_quoted = false;
    int c = 0;
    for (r->n_bytes = 0; r->n_bytes < MOST_ROW_BYTES && (c = getc_unlocked(r->file)) != EOF;) {
        r->record[r->n_bytes++] = (char)c;
        is_quoted ^= c == '"';
        if (c == '\n' && !is_quoted)
            break;
    }
    r->record[r->n_bytes] = '\0';
    return c == '\n' && !is_quoted;
}

static size_t count_cells(const char *record) {
    size_t n_cells = 1;
    bool is_quoted = false;
    for (; *record; record++) {
        is_quoted ^= *record == '"';
        n_cells += *record == ',' && !is_quoted;
    }
    return is_quoted ? 0 : n_cells;
}

bool records_next(record_reader *r) {
    do {
        bool is_ended = read_record(r);
        if (!is_ended &&
            !(r->accepts_open_end && r->row && count_cells(r->record) == r->cells.count))
            return false;
        r->has_open_end = !is_ended;
        r->has_foreign_line_end |=
            is_ended && (r->n_bytes < 2 || r->record[r->n_bytes - 2] != '\r');
        r->n_whole_bytes += (off_t)r->n_bytes;
    } while (r->row++ && strspn(r->record, "\r\n") == r->n_bytes);
    char *cursor = r->record + (r->row == 1 && starts_with(r->record, "\xef\xbb\xbf") ? 3 : 0);
    csv_split_row(&cursor, ',', &r->cells);
    return true;
}

void records_close(record_reader *r) {
    /* What follows is a torn row, unless the start of another is inside it. */
    bool has_lost_quote = strstr(r->record, "\nsegment,") || strstr(r->record, "\nfilter,") ||
                          strstr(r->record, "\neval,");
    bool is_other_file =
        !r->row && strncmp(r->record, "job,", MIN(r->n_bytes, strlen("job,"))) != 0;
    if (ferror(r->file) || !feof(r->file) || has_lost_quote || is_other_file ||
        (!r->row && strchr(r->record, '\r') && strchr(r->record, '\r')[1]))
        die("%s: cannot resume, as %s", r->path,
            ferror(r->file) ? strerror(errno)
                            : "it is damaged, or not a sweep's file in UTF-8 with line feeds");
    records_free(r);
}

void records_free(record_reader *r) {
    fclose(r->file);
    free(r->record);
    free(r->cells.items);
}
