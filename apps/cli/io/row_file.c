#include "apps/cli/io/row_file.h"

#include "apps/cli/base/output.h"
#include "apps/cli/io/cell_spelling.h"
#include "sim/support/utf8.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void row_file_open(row_file *rows, const char *path, bool will_read) {
    *rows =
        (row_file){.path = path, .descriptor = open_locked(path, will_read ? O_RDWR : O_WRONLY)};
}

void row_file_close(row_file *rows) {
    csv_reader_close(&rows->reader);
    if (rows->descriptor >= 0 && close(rows->descriptor) != 0)
        die("%s: cannot write: %s", rows->path, strerror(errno));
    free(rows->columns.items);
    free(rows->cells);
    arena_free(&rows->memory);
    *rows = (row_file){.descriptor = -1};
}

size_t row_file_find(const row_file *rows, const char *name) {
    return name_set_find(&rows->names, name);
}

bool row_file_has(const row_file *rows, const char *name) {
    return row_file_find(rows, name) != SIZE_MAX;
}

static void index_columns(row_file *rows) {
    rows->names = (name_set){0};
    EACH (column, rows->columns) {
        if (row_file_has(rows, column->name))
            die("%s: cannot resume, as it has two columns called '%.40s'", rows->path,
                column->name);
        column->name = name_set_add(&rows->names, &rows->memory, column->name);
    }
    require_memory(&rows->memory);
    free(rows->cells);
    rows->cells = NEW(const char *, rows->columns.count);
}

void row_file_rename(row_file *rows, size_t column, const char *name) {
    rows->columns.items[column].name = name;
    rows->needs_rewriting = true;
    index_columns(rows);
}

static const char *loose_spelling(row_file *rows, const char *name) {
    char *loose = format_text("%s", name + (*name == '\''));
    for (char *c = loose; *c; c++)
        *c = (char)(*c == ' ' ? '_' : tolower((unsigned char)*c));
    const char *kept = arena_text(&rows->memory, loose);
    free(loose);
    return kept;
}

void row_file_restore_names(row_file *rows, text_list names) {
    name_set known = {0}, loose_names = {0};
    text_list missing = {0};
    EACH (name, names) {
        const char *loose = loose_spelling(rows, *name);
        name_set_add(&known, &rows->memory, *name);
        if (!row_file_has(rows, *name) && name_set_find(&loose_names, loose) == SIZE_MAX) {
            name_set_add(&loose_names, &rows->memory, loose);
            PUSH(missing, *name);
        }
    }
    EACH (column, rows->columns) {
        if (name_set_find(&known, column->name) != SIZE_MAX)
            continue;
        const char *loose = loose_spelling(rows, column->name);
        size_t match = name_set_find(&loose_names, loose);
        const char *restored = match < missing.count ? missing.items[match] : loose;
        rows->needs_rewriting |= !same(restored, column->name);
        column->name = restored;
    }
    free(missing.items);
    index_columns(rows);
}

static row_column absent_column(const char *name, const char *filler) {
    return (row_column){
        .name = name, .stored_at = SIZE_MAX, .given_at = SIZE_MAX, .filler = filler};
}

void row_file_add_column(row_file *rows, const char *name, const char *filler) {
    PUSH(rows->columns, absent_column(name, filler));
    rows->needs_rewriting = true;
    index_columns(rows);
}

void row_file_set_columns(row_file *rows, text_list names) {
    const row_column *old = rows->columns.items;
    size_t n_old = rows->columns.count;
    for (size_t i = 0; i < names.count; i++)
        if (row_file_has(rows, names.items[i]))
            rows->columns.items[row_file_find(rows, names.items[i])].given_at = i;
    __typeof__(rows->columns) arranged = {0};
    for (size_t k = 0; k < n_old && old[k].given_at == SIZE_MAX; k++)
        PUSH(arranged, old[k]);
    for (size_t i = 0; i < names.count; i++) {
        size_t k = row_file_find(rows, names.items[i]);
        rows->needs_rewriting |= k != arranged.count;
        PUSH(arranged, k < n_old ? old[k] : absent_column(names.items[i], ""));
        arranged.items[arranged.count - 1].given_at = i;
        while (k < n_old && ++k < n_old && old[k].given_at == SIZE_MAX)
            PUSH(arranged, old[k]);
    }
    free(rows->columns.items);
    rows->columns = arranged;
    index_columns(rows);
}

void row_file_forget_columns(row_file *rows) {
    rows->columns.count = rows->n_stored_columns = 0;
    rows->names = (name_set){0};
}

/* Leaves the reader at the first row that is not empty. Returns false if there is none. */
static bool read_first_row(row_file *rows, char delimiter) {
    csv_reader_close(&rows->reader);
    FILE *file = fdopen(fcntl(rows->descriptor, F_DUPFD_CLOEXEC, 0), "r");
    if (!file || fseeko(file, 0, SEEK_SET) != 0)
        die("%s: %s", rows->path, strerror(errno));
    rows->reader = (csv_reader){.file = file, .delimiter = delimiter};
    while (csv_next_row(&rows->reader))
        if (!csv_row_is_empty(&rows->reader) || rows->reader.has_nul)
            return true;
    return false;
}

void row_file_rewind(row_file *rows) {
    read_first_row(rows, rows->delimiter);
}

/* It is the one that splits the header into the most cells. */
static char find_delimiter(row_file *rows) {
    char best = ',';
    size_t most_cells = 0;
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        if (read_first_row(rows, *delimiter) && rows->reader.cells.count > most_cells) {
            most_cells = rows->reader.cells.count;
            best = *delimiter;
        }
    }
    return best;
}

static bool file_starts_like(const row_file *rows, const char *text) {
    char start[64] = "";
    ssize_t n_bytes = pread(rows->descriptor, start, MIN(strlen(text), sizeof start), 0);
    return n_bytes >= 0 && memcmp(start, text, (size_t)n_bytes) == 0;
}

/* A quote that was lost in the middle of a file takes in the rows that follow it. */
static bool has_swallowed_rows(const row_file *rows) {
    const csv_reader *r = &rows->reader;
    size_t n_cells = 0;
    for (const char *c = strpbrk(r->cells.items[r->cells.count - 1], "\r\n"); c && *c; c++)
        n_cells += *c == rows->delimiter;
    return n_cells && n_cells + 1 >= rows->n_stored_columns;
}

/* Moves the reader on by a row. Returns false at the end of the file, and at a torn row. */
static bool read_whole_row(row_file *rows) {
    csv_reader *r = &rows->reader;
    bool has_row = csv_next_row(r);
    if (ferror(r->file))
        die("%s: %s", rows->path, strerror(errno));
    if (!has_row)
        return false;
    /* Other programs may leave out the last line end, or end lines with CR alone. */
    bool may_be_torn = r->ending == ENDS_WITH_FILE || (r->ending == ENDS_WITH_CR && feof(r->file));
    if (may_be_torn && !(rows->is_resaved && r->cells.count == rows->n_stored_columns))
        return false;
    if (r->ending == ENDS_IN_QUOTES && !has_swallowed_rows(rows))
        return false;
    if (r->ending == ENDS_IN_QUOTES || r->ending == ENDS_AT_THE_LIMIT || r->has_nul)
        die("%s: cannot resume, as it is damaged from line %zu on", rows->path, r->line);
    return true;
}

/* Looks at every row, to learn how the file was saved and where its whole rows end. Sets
 * `is_filled` for the columns that have any cell. */
static void survey_rows(row_file *rows, bool *is_filled) {
    csv_reader *r = &rows->reader;
    enum { ENOUGH_MARKS = 10000 };
    size_t n_commas = 0, n_points = 0;
    for (rows->n_whole_bytes = r->end; read_whole_row(rows); rows->n_whole_bytes = r->end) {
        rows->is_resaved |= r->ending != ENDS_WITH_CRLF;
        rows->needs_rewriting |=
            csv_row_is_empty(r) || r->ending == ENDS_WITH_CR || r->ending == ENDS_WITH_FILE;
        if (!csv_row_is_empty(r) && r->cells.count != rows->n_stored_columns)
            die("%s: cannot resume, as line %zu has %zu cells and the header %zu", rows->path,
                r->line, r->cells.count, rows->n_stored_columns);
        for (size_t i = 0; i < MIN(r->cells.count, rows->n_stored_columns); i++) {
            is_filled[i] |= *r->cells.items[i] != '\0';
            if (n_commas + n_points < ENOUGH_MARKS) {
                char mark = certain_decimal_mark(r->cells.items[i]);
                n_commas += mark == ',';
                n_points += mark == '.';
            }
        }
    }
    /* A user's labels may have decimal commas in a file whose numbers have points. */
    rows->has_decimal_commas = n_commas > n_points && (rows->delimiter != ',' || !n_points);
    rows->is_resaved |= rows->has_decimal_commas;
    rows->needs_rewriting |= rows->has_decimal_commas;
}

static const char *valid_text(row_file *rows, const char *text) {
    if (!text[valid_utf8_bytes(text)])
        return text;
    char *valid = present(as_utf8(text));
    const char *kept = arena_text(&rows->memory, valid);
    free(valid);
    return kept;
}

/* Spreadsheets may save empty columns at the sides, which are left out. */
static void take_columns(row_file *rows, const bool *is_filled) {
    row_file_rewind(rows);
    for (size_t i = 0; i < rows->n_stored_columns; i++) {
        const char *name = valid_text(rows, rows->reader.cells.items[i]);
        if (is_filled[i] && (!*name || starts_with(name, "Unnamed: ")))
            die("%s: cannot resume, as column %zu has no name; save it with no index, as pandas "
                "does with index=False",
                rows->path, i + 1);
        if (*name)
            PUSH(rows->columns, (row_column){.name = name, .stored_at = i, .given_at = SIZE_MAX});
        rows->needs_rewriting |= !*name;
    }
    index_columns(rows);
}

static void check_first_row(const row_file *rows) {
    const csv_reader *r = &rows->reader;
    size_t n_names = 0;
    EACH (cell, r->cells)
        n_names += **cell != '\0';
    if (r->has_nul || file_starts_like(rows, "\xff\xfe") || file_starts_like(rows, "\xfe\xff"))
        die("%s: cannot resume, as it is not UTF-8 text; save it as CSV UTF-8", rows->path);
    if (n_names < 2 || r->ending > ENDS_WITH_CR)
        die("%s: cannot resume, as it does not start with a header of columns; if that is below a "
            "title, remove the title",
            rows->path);
}

bool row_file_read_header(row_file *rows, const char *header_start) {
    const csv_reader *r = &rows->reader;
    rows->delimiter = find_delimiter(rows);
    if (!read_first_row(rows, rows->delimiter) ||
        (feof(r->file) && file_starts_like(rows, header_start)))
        return false;
    check_first_row(rows);
    rows->n_stored_columns = r->cells.count;
    rows->needs_rewriting = rows->delimiter != ',' || r->ending == ENDS_WITH_CR || r->line > 1;
    rows->is_resaved = rows->needs_rewriting || r->ending != ENDS_WITH_CRLF ||
                       file_starts_like(rows, "\xef\xbb\xbf");
    bool *is_filled = NEW(bool, rows->n_stored_columns);
    survey_rows(rows, is_filled);
    take_columns(rows, is_filled);
    free(is_filled);
    return true;
}

bool row_file_next(row_file *rows) {
    csv_reader *r = &rows->reader;
    do {
        if (!rows->n_stored_columns || r->end >= rows->n_whole_bytes || !read_whole_row(rows))
            return false;
    } while (csv_row_is_empty(r));
    if (r->cells.count != rows->n_stored_columns)
        die("%s: has changed while it was being read", rows->path);
    for (size_t i = 0; i < rows->columns.count; i++) {
        const row_column *column = &rows->columns.items[i];
        char *cell = column->stored_at == SIZE_MAX ? NULL : r->cells.items[column->stored_at];
        if (cell && rows->has_decimal_commas && decimal_mark_of(cell) == ',')
            *strchr(cell, ',') = '.';
        rows->cells[i] = cell ? valid_text(rows, cell) : column->filler;
    }
    require_memory(&rows->memory);
    return true;
}

const char *row_file_cell(const row_file *rows, const char *column) {
    size_t i = row_file_find(rows, column);
    return i == SIZE_MAX ? "" : rows->cells[i];
}

const char *row_file_superseded(const row_file *rows) {
    const char *reason = row_file_cell(rows, SUPERSEDED_COLUMN);
    return is_missing(reason) ? NULL : reason;
}

void row_file_write_header(const row_file *rows, FILE *to) {
    for (size_t i = 0; i < rows->columns.count; i++)
        csv_write_cell(to, rows->columns.items[i].name, i + 1 == rows->columns.count);
}

void row_file_write_stored(const row_file *rows, FILE *to) {
    for (size_t i = 0; i < rows->columns.count; i++)
        csv_write_cell(to, rows->cells[i], i + 1 == rows->columns.count);
}

void row_file_write_new(const row_file *rows, const char *const *cells, FILE *to) {
    for (size_t i = 0; i < rows->columns.count; i++) {
        size_t given_at = rows->columns.items[i].given_at;
        csv_write_cell(to, given_at == SIZE_MAX ? "" : cells[given_at],
                       i + 1 == rows->columns.count);
    }
}

static void rewrite(row_file *rows, row_editor *edit, void *context) {
    output *out = output_open(rows->path);
    row_file_write_header(rows, out->file);
    for (row_file_rewind(rows); row_file_next(rows);)
        if (edit(context, rows))
            row_file_write_stored(rows, out->file);
    output_flush(out);
    fsync(fileno(out->file));
    output_finish(out);
    int old = rows->descriptor;
    rows->descriptor = open_locked(rows->path, O_RDWR);
    close(old);
}

static FILE *pending_rows(row_file *rows) {
    if (!rows->pending)
        rows->pending = present(open_memstream(&rows->pending_text, &rows->n_pending_bytes));
    return rows->pending;
}

void row_file_begin(row_file *rows, row_editor *edit, void *context) {
    if (rows->n_stored_columns && rows->needs_rewriting)
        rewrite(rows, edit, context);
    else if (!same(rows->path, "-") && is_regular_file(rows->path) &&
             ftruncate(rows->descriptor, rows->n_stored_columns ? rows->n_whole_bytes : 0) != 0)
        die("%s: cannot write: %s", rows->path, strerror(errno));
    csv_reader_close(&rows->reader);
    if (!rows->n_stored_columns)
        row_file_write_header(rows, pending_rows(rows));
    row_file_flush(rows);
}

void row_file_add(row_file *rows, const char *const *cells) {
    row_file_write_new(rows, cells, pending_rows(rows));
}

void row_file_flush(row_file *rows) {
    if (!rows->pending)
        return;
    bool has_failed = ferror(rows->pending);
    present(fclose(rows->pending) == 0 && !has_failed ? rows->pending_text : NULL);
    rows->pending = NULL;
    append_whole(rows->descriptor, rows->path, rows->pending_text, rows->n_pending_bytes);
    free(rows->pending_text);
}

text_list header_of(const stochsim_table *table) {
    text_list names = {0};
    stochsim_table speller = {0};
    EACH (column, table->columns) {
        set_text(&speller, "name", column->name);
        require_memory(&speller.memory);
        PUSH(names, KEPT_TEXT("%s", spelt_cell(&speller, 0)));
    }
    table_free(&speller);
    keep(names.items);
    return names;
}
