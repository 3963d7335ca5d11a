#include "apps/cli/io/csv_read.h"

#include "apps/cli/io/cell_spelling.h"
#include "apps/cli/io/file.h"
#include "sim/support/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CELLS = 1 << 24 };

bool csv_number(csv_table *table, size_t row, size_t column, double *value, stochsim_error *error) {
    const char *cell = csv_cell(table, row, column);
    size_t line = table->lines.items[row];
    char mark = '\0';
    if (!*cell)
        return REFUSE(error, "%zu: column %zu is empty, but needs a number", line, column + 1);
    if (!read_spelt_number(cell, value, &mark))
        return REFUSE(error, "%zu: '%.60s' in column %zu is not a number", line, cell, column + 1);
    bool is_unusual = table->delimiter == ',' && mark == ',';
    if (mark && may_be_thousands(cell) &&
        (table->decimal_mark ? table->decimal_mark != mark : is_unusual))
        return REFUSE(
            error,
            "%zu: '%s' could be a decimal or have a thousands separator; write decimal points only",
            line, cell);
    return true;
}

/* Returns the mark of the first number that can be read in only one way. */
static char find_decimal_mark(const csv_table *table) {
    EACH (cell, table->cells)
        if (certain_decimal_mark(*cell))
            return certain_decimal_mark(*cell);
    return '\0';
}

typedef struct {
    csv_table *table;
    csv_name_test *is_known;
    const void *context;
    text_list row;
    size_t line, first_column, n_titled;
    size_t n_gaps, first_gap; /* Empty rows between numbers. */
    bool is_in_gap;
    bool has_untitled_first; /* The last row above the numbers starts with an empty cell. */
    size_t score;            /* How well the first row suits the delimiter; 0 until it is found. */
    stochsim_error *error;
} parser;

/* A number gone wrong, which must not pass for a title: 0.1x, (0.5), O.5, nan, #N/A. */
static bool is_failed_number(const char *cell) {
    static const char *const MISSING[] = {"nan", "na", "n/a", "inf", "null", "none"};
    for (size_t i = 0; i < COUNT_OF(MISSING); i++)
        if (strcasecmp(cell, MISSING[i]) == 0)
            return true;
    bool is_error = cell[0] == '#' && isupper((unsigned char)cell[1]);
    const char *point = strpbrk(cell, ".,");
    bool has_digits = isdigit((unsigned char)cell[strspn(cell, "+-.($'")]) ||
                      (point && point - cell <= 1 && isdigit((unsigned char)point[1]));
    return (is_error || has_digits) && !strchr(cell, ' ');
}

static bool has_failed_number(const parser *p) {
    for (size_t i = 0; !p->is_known && i < p->row.count; i++)
        if (is_failed_number(p->row.items[i]))
            return true;
    return false;
}

static size_t count_matches(const parser *p) {
    size_t n_matches = 0;
    for (size_t i = 0; i < p->row.count; i++) {
        double value = 0;
        char mark = '\0';
        n_matches += p->is_known ? p->is_known(p->context, p->row.items[i])
                                 : read_spelt_number(p->row.items[i], &value, &mark);
    }
    return n_matches;
}

static void start_table(parser *p) {
    csv_table *table = p->table;
    while (!*p->row.items[p->first_column] && !p->is_known)
        p->first_column++;
    table->n_columns = p->row.count - p->first_column;
    if (p->is_known)
        table->header =
            memcpy(NEW(const char *, p->row.count), p->row.items, p->row.count * sizeof(char *));
}

static bool add_row(parser *p) {
    csv_table *table = p->table;
    bool has_index = p->has_untitled_first && !p->first_column && p->n_titled == table->n_columns;
    for (size_t i = 0; i < MIN(p->first_column, p->row.count); i++)
        has_index |= *p->row.items[i] != '\0';
    if (has_index && !p->is_known)
        return REFUSE(p->error,
                      "%zu: the first column has no title, and may be row numbers; remove it, as "
                      "pandas does with index=False, header=False",
                      p->line);
    if (p->row.count > p->first_column + table->n_columns)
        return REFUSE(p->error, "%zu: this row has more cells than the %zu of the first%s", p->line,
                      table->n_columns,
                      table->delimiter == ','
                          ? "; with decimal commas, separate the cells by semicolons"
                          : "");
    if (table->cells.count + table->n_columns > MAX_CELLS)
        return REFUSE(p->error, " more than the limit of %d cells", MAX_CELLS);
    for (size_t i = p->first_column; i < p->first_column + table->n_columns; i++)
        PUSH(table->cells, i < p->row.count ? p->row.items[i] : "");
    PUSH(table->lines, p->line);
    table->n_rows++;
    return true;
}

static void note_gap(parser *p, bool is_empty) {
    if (is_empty && !p->is_in_gap && !p->n_gaps)
        p->first_gap = p->line;
    p->n_gaps += p->is_in_gap && !is_empty;
    p->is_in_gap = is_empty;
}

/* Under a column of labels, "# 2,0.5,0.5" could be a row as well as a row that is left out. */
static bool skip_comment(const parser *p) {
    bool has_labels = p->table->header && !p->is_known(p->context, p->table->header[0]);
    for (size_t i = 1; has_labels && i < p->row.count; i++) {
        double value = 0;
        char mark = '\0';
        if (read_spelt_number(p->row.items[i], &value, &mark))
            return REFUSE(
                p->error,
                "%zu: this could be a comment or a row; remove it, or remove the space after its #",
                p->line);
    }
    return true;
}

static bool take_row(parser *p, bool is_comment) {
    if (is_comment && p->table->delimiter == ' ')
        return true;
    if (is_comment && starts_with(p->row.items[0], "# "))
        return skip_comment(p);
    if (!p->score) {
        if (!p->row.count || (is_comment && !p->is_known))
            return true;
        size_t n_matches = count_matches(p);
        p->score = n_matches ? 1 + n_matches : has_failed_number(p);
        if (!p->score) {
            p->n_titled = p->row.count;
            p->has_untitled_first = !*p->row.items[0] || starts_with(p->row.items[0], "Unnamed: ");
            return true;
        }
        start_table(p);
        return p->is_known || add_row(p);
    }
    bool is_empty =
        !p->row.count || (p->row.count == 1 && !p->row.items[0][strspn(p->row.items[0], "#")]);
    if (!is_empty && is_comment && p->row.count == 1)
        return true;
    note_gap(p, is_empty);
    return is_empty || add_row(p);
}

/* Copies the reader's cells to `room`, but for the empty ones at the end. Returns the room left. */
static char *keep_cells(parser *p, const csv_reader *r, char *room) {
    size_t n_cells = r->cells.count;
    while (n_cells && !*r->cells.items[n_cells - 1])
        n_cells--;
    p->row.count = 0;
    for (size_t i = 0; i < n_cells; i++) {
        PUSH(p->row, room);
        room = stpcpy(room, r->cells.items[i]) + 1;
    }
    return room;
}

static bool parse_rows(parser *p, csv_reader *r) {
    for (char *room = p->table->text; csv_next_row(r);) {
        p->line = r->line;
        if (r->ending == ENDS_IN_QUOTES)
            return REFUSE(p->error, "%zu: a quote is never closed", p->line);
        if (r->ending == ENDS_AT_THE_LIMIT)
            return REFUSE(p->error, "%zu: more than the limit of %d columns", p->line,
                          MAX_CSV_COLUMNS);
        if (!p->is_known && r->first_byte == '"' && r->cells.count == 1 && csv_row_is_empty(r))
            return REFUSE(p->error,
                          "%zu: this empty cell could be a missing number; fill it or remove it",
                          p->line);
        /* A spreadsheet's errors, such as #N/A and #DIV/0!, are not comments. */
        bool is_comment = r->first_byte == '#' && !isupper((unsigned char)r->cells.items[0][1]);
        room = keep_cells(p, r, room);
        if (!take_row(p, is_comment))
            return false;
    }
    /* A gap after every row is only double spacing, as Python's csv writes it on Windows. */
    if (!p->is_known && p->table->n_columns == 1 && p->n_gaps && p->n_gaps + 1 < p->table->n_rows)
        return REFUSE(p->error,
                      "%zu: this empty row could be a missing number; fill it or remove it",
                      p->first_gap);
    return true;
}

/* One column of decimal commas looks just like two columns of whole numbers. */
static bool may_be_decimal_commas(const csv_table *table, size_t n_titled) {
    if (table->delimiter != ',' || table->n_columns != 2 || n_titled == 2)
        return false;
    bool has_fraction = false;
    for (size_t row = 0; row < table->n_rows; row++) {
        const char *before = csv_cell(table, row, 0), *after = csv_cell(table, row, 1);
        before += *before == '-';
        if (!isdigit((unsigned char)before[0]) || before[1] || after[strspn(after, "0123456789")])
            return false;
        has_fraction |= before[0] == '0' && (strlen(after) > 1 || *after > '1');
    }
    return has_fraction;
}

static bool check_encoding(const char *text, size_t n_bytes, stochsim_error *error) {
    if (starts_with(text, "PK\3\4"))
        return REFUSE(error, " this is a workbook or an archive; save the sheet as CSV");
    if (strlen(text) != n_bytes)
        return REFUSE(error, " this is not UTF-8 text (it may be UTF-16); save it as CSV UTF-8");
    const char *from = text + valid_utf8_bytes(text);
    size_t line = 1;
    for (const char *c = text; c < from; c++)
        line += *c == '\n';
    return !*from || REFUSE(error, "%zu: this is not UTF-8 text; save it as CSV UTF-8", line);
}

/* Whether some line is several numbers with only spaces between them, as numpy's savetxt writes.
 * Sets *may_be_grouped if every such line could also be one number, like 1 000. */
static bool has_spaced_numbers(const char *text, bool *may_be_grouped) {
    bool is_found = false;
    *may_be_grouped = true;
    for (const char *line = text; *line; line += strcspn(line, "\r\n"), line += *line != '\0') {
        size_t n_numbers = 0;
        bool is_grouped = true;
        const char *word = line + strspn(line, " ");
        for (size_t n_bytes = 0; (n_bytes = strspn(word, "+-.0123456789eE")); n_numbers++) {
            size_t n_digits = strspn(word + (*word == '-'), "0123456789");
            is_grouped &= n_numbers ? n_digits == 3 : n_digits <= 3 && !memchr(word, '.', n_bytes);
            word += n_bytes + strspn(word + n_bytes, " ");
        }
        if (n_numbers > 1 && strchr("\r\n", *word) &&
            isdigit((unsigned char)line[strspn(line, " +-.")])) {
            is_found = true;
            *may_be_grouped &= is_grouped;
        }
    }
    return is_found;
}

/* Whether the first row is first, first + 1, and so on. */
static bool first_row_counts_from(const csv_table *table, size_t first) {
    for (size_t column = 0; column < table->n_columns; column++)
        if (!same(csv_cell(table, 0, column), text_of_whole(first + column).text))
            return false;
    return true;
}

static size_t count_fractions_below_first_row(const csv_table *table, size_t column) {
    size_t n_fractions = 0;
    for (size_t row = 1; row < table->n_rows; row++)
        n_fractions += strpbrk(csv_cell(table, row, column), ".,eE") != NULL;
    return n_fractions;
}

/* Unnamed columns are called 0, 1, 2 by pandas, and 1, 2, 3 by people. pandas gives every number in
 * a column of fractions a point, even 1.0, so whole numbers above such a column may be its name. */
static bool may_start_with_numbered_header(const csv_table *table, size_t n_titled) {
    if (n_titled || table->n_rows < 2 || table->delimiter == ' ')
        return false;
    bool has_fraction = false, has_column_of_fractions = false;
    for (size_t column = 0; column < table->n_columns; column++) {
        const char *first = csv_cell(table, 0, column);
        size_t n_fractions = count_fractions_below_first_row(table, column);
        if (first[strspn(first, "0123456789")])
            return false;
        has_fraction |= n_fractions > 0;
        has_column_of_fractions |= n_fractions == table->n_rows - 1;
    }
    if (has_column_of_fractions)
        return true;
    if (table->n_columns == 1)
        return first_row_counts_from(table, 0) && !has_fraction;
    return first_row_counts_from(table, 0) || (first_row_counts_from(table, 1) && has_fraction);
}

static bool may_start_with_index(const csv_table *table, size_t n_titled) {
    bool may = n_titled && table->n_columns > 1 && table->n_rows > 1;
    for (size_t row = 0; may && row < table->n_rows; row++)
        may = same(csv_cell(table, row, 0), text_of_whole(row).text);
    return may;
}

static bool check_numbers(const csv_table *table, size_t n_titled, stochsim_error *error) {
    if (may_be_decimal_commas(table, n_titled))
        return REFUSE(error,
                      " this could be one column with decimal commas or two of whole numbers; "
                      "write decimal points, or for two columns add a header row with two names");
    if (!table->lines.count)
        return true;
    if (may_start_with_numbered_header(table, n_titled))
        return REFUSE(error,
                      "%zu: this row could be data or a header that numbers the columns; if it is "
                      "a header, remove it (in pandas, header=False), and if it is data, write "
                      "%.20s.0 for its %.20s",
                      table->lines.items[0], csv_cell(table, 0, 0), csv_cell(table, 0, 0));
    if (may_start_with_index(table, n_titled))
        return REFUSE(error,
                      "%zu: the first column could be data or row numbers; if it numbers the rows, "
                      "remove it (in pandas, index=False), and if it is data, write 0.0 for its 0",
                      table->lines.items[0]);
    return true;
}

/* Tries each delimiter. A comma comes last and must do better, as it may be a decimal mark. */
static bool parse_text(const char *text, csv_name_test *is_known, const void *context,
                       csv_table *table, stochsim_error *error) {
    size_t best = 0;
    bool is_valid = REFUSE(error, "%s", is_known ? " found no header row" : " found no numbers");
    if (!*text)
        return false;
    bool may_be_grouped = false, is_spaced = !is_known && has_spaced_numbers(text, &may_be_grouped);
    if (is_spaced && may_be_grouped)
        return REFUSE(error, " the spaces could part numbers or group their digits; use commas "
                             "between numbers, and no spaces within them");
    for (const char *delimiter = is_spaced ? " " : ";\t,"; *delimiter; delimiter++) {
        if (*delimiter != ',' && !strchr(text, *delimiter))
            continue;
        stochsim_error cause;
        csv_table tried = {.delimiter = *delimiter, .text = NEW(char, strlen(text) + 1)};
        csv_reader reader = csv_reader_of_text(text, *delimiter);
        parser p = {&tried, is_known, context, .error = &cause};
        bool parses = parse_rows(&p, &reader);
        csv_reader_close(&reader);
        free(p.row.items);
        parses = parses && (is_known || check_numbers(&tried, p.n_titled, &cause));
        /* Among delimiters that fit a header alike, the one that leaves more columns is right. */
        size_t score =
            p.score ? p.score * (MAX_CSV_COLUMNS + 1) + (is_known ? tried.n_columns : 0) : !parses;
        if (score > best) {
            best = score;
            csv_free(table);
            *table = tried;
            is_valid = parses || REFUSE(error, "%s", cause.message);
        } else {
            csv_free(&tried);
        }
    }
    return is_valid;
}

bool csv_parse(const char *bytes, size_t n_bytes, csv_name_test *is_known, const void *context,
               csv_table *table, stochsim_error *error) {
    *table = (csv_table){0};
    char *text = memcpy(NEW(char, n_bytes + 1), bytes, n_bytes);
    bool is_valid = check_encoding(text, n_bytes, error) &&
                    parse_text(text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0), is_known,
                               context, table, error);
    free(text);
    if (is_valid && !table->n_rows)
        return REFUSE(error, " there are no rows below the header");
    if (is_valid)
        table->decimal_mark = find_decimal_mark(table);
    return is_valid;
}

void csv_free(csv_table *table) {
    free(table->header);
    free(table->cells.items);
    free(table->lines.items);
    free(table->text);
    *table = (csv_table){0};
}

csv_table csv_load(const char *path, csv_name_test *is_known, const void *context,
                   const char *wanted) {
    stochsim_error error;
    csv_table table;
    file_contents file = read_input_file(path, MAX_CSV_MEGABYTES);
    const char *kind = foreign_kind(path, file.bytes, file.n_bytes);
    if (kind)
        die("%s: this is %s, not CSV%s", path, kind,
            strstr(kind, "NumPy") ? "; np.savetxt writes a file that can be read" : "");
    bool is_valid = csv_parse(file.bytes, file.n_bytes, is_known, context, &table, &error);
    if (!is_valid && strstr(error.message, "no header"))
        die("%s:%s%s; if the first row is data, add the names above it, and if it is a header, "
            "put them in its place",
            path, error.message, wanted);
    if (!is_valid)
        die("%s:%s", path, error.message);
    free(file.bytes);
    return table;
}
