#include "apps/cli/io/csv_rows.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ROW_BYTES = MAX_CSV_MEGABYTES << 20 };
static const char NO_BREAK_SPACE[] = "\xc2\xa0";

static int take_byte(csv_reader *r) {
    int c = getc_unlocked(r->file);
    r->end += c != EOF;
    r->has_nul |= c == '\0';
    return c;
}

/* Takes the next byte only if it is this one. */
static bool take_if(csv_reader *r, int wanted) {
    int c = getc_unlocked(r->file);
    if (c != wanted)
        ungetc(c, r->file);
    r->end += c == wanted;
    return c == wanted;
}

static void add_byte(csv_reader *r, int c) {
    if (r->n_bytes == r->room) {
        r->room = MAX(2 * r->room, 256);
        r->text = present(realloc(r->text, r->room));
    }
    r->text[r->n_bytes++] = (char)c;
}

/* Removes the spaces at the end of the text, but none before `start`. */
static void trim_end(csv_reader *r, size_t start) {
    while (r->n_bytes > start) {
        const char *last = &r->text[r->n_bytes - 1];
        if (*last == ' ' || *last == '\t')
            r->n_bytes--;
        else if (r->n_bytes > start + 1 && memcmp(last - 1, NO_BREAK_SPACE, 2) == 0)
            r->n_bytes -= 2;
        else
            return;
    }
}

/* Returns the first byte of a cell that is not a space, or the byte that ends the cell. */
static int skip_spaces(csv_reader *r, int c) {
    while (c == ' ' || (c == '\t' && r->delimiter != '\t') ||
           (c == (unsigned char)NO_BREAK_SPACE[0] && take_if(r, (unsigned char)NO_BREAK_SPACE[1])))
        c = take_byte(r);
    return c;
}

/* Reads from an opening quote to the closing one. Returns false if there is none. */
static bool read_quoted(csv_reader *r) {
    for (int c = 0, before = 0; r->n_bytes < MAX_ROW_BYTES && (c = take_byte(r)) != EOF;
         before = c) {
        if (c == '"' && !take_if(r, '"'))
            return true;
        r->n_lines += c == '\r' || (c == '\n' && before != '\r');
        add_byte(r, c ? c : ' ');
    }
    return false;
}

static row_ending ending_at(csv_reader *r, int c) {
    if (c == EOF)
        return ENDS_WITH_FILE;
    if (c == '\r')
        return take_if(r, '\n') ? ENDS_WITH_CRLF : ENDS_WITH_CR;
    return c == '\n' ? ENDS_WITH_LF : ENDS_AT_THE_LIMIT;
}

/* Adds the cell that starts with the byte `c` to the text. Returns whether another cell follows. */
static bool read_cell(csv_reader *r, int c) {
    c = skip_spaces(r, c);
    if (c == '"' && !read_quoted(r)) {
        r->ending = r->n_bytes < MAX_ROW_BYTES ? ENDS_IN_QUOTES : ENDS_AT_THE_LIMIT;
        add_byte(r, '\0');
        return false;
    }
    size_t unquoted = r->n_bytes;
    for (c = c == '"' ? take_byte(r) : c;
         c != EOF && c != r->delimiter && c != '\r' && c != '\n' && r->n_bytes < MAX_ROW_BYTES;
         c = take_byte(r))
        add_byte(r, c ? c : ' ');
    trim_end(r, unquoted);
    add_byte(r, '\0');
    r->ending = ending_at(r, c);
    return c == r->delimiter && r->n_bytes < MAX_ROW_BYTES;
}

/* The bytes of a character that only starts like the mark go into the first cell. */
static void skip_byte_order_mark(csv_reader *r) {
    for (const char *c = BYTE_ORDER_MARK; *c && take_if(r, (unsigned char)*c); c++)
        add_byte(r, *c);
    if (r->n_bytes == strlen(BYTE_ORDER_MARK))
        r->n_bytes = 0;
}

bool csv_next_row(csv_reader *r) {
    r->n_bytes = r->cells.count = 0;
    r->has_nul = false;
    r->line = ++r->n_lines;
    if (!r->end)
        skip_byte_order_mark(r);
    int c = take_byte(r);
    if (c == EOF && !r->n_bytes)
        return false;
    r->first_byte = (char)c;
    for (size_t n_cells = 1; read_cell(r, c) && n_cells < MAX_CSV_COLUMNS; n_cells++)
        c = take_byte(r);
    for (size_t start = 0; start < r->n_bytes; start += strlen(r->text + start) + 1)
        PUSH(r->cells, r->text + start);
    return true;
}

bool csv_row_is_empty(const csv_reader *r) {
    return r->n_bytes == r->cells.count;
}

csv_reader csv_reader_of_text(const char *text, char delimiter) {
    return (csv_reader){.file = present(fmemopen((char *)text, strlen(text), "r")),
                        .delimiter = delimiter};
}

void csv_reader_close(csv_reader *r) {
    if (r->file)
        fclose(r->file);
    free(r->cells.items);
    free(r->text);
    *r = (csv_reader){0};
}
