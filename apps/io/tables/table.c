#include "apps/io/tables/table.h"

#include "sim/support/utf8.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

size_t csv_find_column(const csv_writer *w, const char *name) {
    for (size_t i = 0; i < w->columns.count; i++) {
        size_t index = (w->next + i) % w->columns.count;
        if (same(w->columns.items[index].name, name))
            return index;
    }
    return SIZE_MAX;
}

static void set_cell(csv_writer *w, const char *name, const char *prefix, const char *text) {
    size_t index = csv_find_column(w, name);
    if (index == SIZE_MAX) {
        assert(!w->is_settled);
        index = w->next;
        PUSH(w->columns, (csv_column){0});
        csv_column *place = &w->columns.items[index];
        memmove(place + 1, place, (w->columns.count - 1 - index) * sizeof *place);
        *place = (csv_column){.name = format_text("%s", name)};
    }
    w->next = index + 1;
    csv_column *column = &w->columns.items[index];
    size_t n_bytes = strlen(prefix) + strlen(text) + 1;
    if (n_bytes > column->room) {
        column->room = 2 * n_bytes;
        column->text = present(realloc(column->text, column->room));
    }
    stpcpy(stpcpy(column->text, prefix), text);
}

static const char *formula_guard(const char *text) {
    double number = 0;
    return text[0] && strchr("=+-@\t\r", text[0]) && !read_number(text, &number) ? "'" : "";
}

void set_text(csv_writer *w, const char *column, const char *text) {
    char *mended = text[valid_utf8_bytes(text)] ? as_utf8(text) : NULL;
    set_cell(w, column, formula_guard(text), mended ? mended : text);
    free(mended);
}

void set_number(csv_writer *w, const char *column, double value) {
    set_cell(w, column, "", text_of_number(value).text);
}

void set_whole(csv_writer *w, const char *column, uint64_t value) {
    number_text number;
    snprintf(number.text, sizeof number.text, "%" PRIu64, value);
    set_cell(w, column, "", number.text);
}

void csv_clear(csv_writer *w) {
    for (size_t i = 0; i < w->columns.count; i++)
        w->columns.items[i].text[0] = '\0';
    w->next = 0;
}

static void write_cell(FILE *file, const char *prefix, const char *text, bool is_last) {
    bool is_quoted = strpbrk(text, ",\"\r\n ;\t");
    if (is_quoted)
        putc_unlocked('"', file);
    fputs_unlocked(prefix, file);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', file);
        putc_unlocked(*text, file);
    }
    if (is_quoted)
        putc_unlocked('"', file);
    fputs_unlocked(is_last ? "\r\n" : ",", file);
}

void csv_write_cell(FILE *file, const char *text, bool is_last) {
    write_cell(file, "", text, is_last);
}

void csv_write_header(csv_writer *w) {
    w->is_settled = true;
    for (size_t i = 0; w->file && i < w->columns.count; i++) {
        char *name = as_utf8(w->columns.items[i].name);
        write_cell(w->file, formula_guard(name), name, i + 1 == w->columns.count);
        free(name);
    }
}

void csv_write_row(csv_writer *w) {
    for (size_t i = 0; w->file && i < w->columns.count; i++)
        write_cell(w->file, "", w->columns.items[i].text, i + 1 == w->columns.count);
}

void csv_writer_free(csv_writer *w) {
    for (size_t i = 0; i < w->columns.count; i++) {
        free(w->columns.items[i].name);
        free(w->columns.items[i].text);
    }
    free(w->columns.items);
}
