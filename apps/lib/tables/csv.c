#include "apps/lib/tables/csv.h"

#include "sim/support/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *spell_text(stochsim_table *table, text_buffer *buffer, const char *text) {
    bool is_formula = text[0] && strchr("=+-@\t\r", text[0]) && !read_number(text, &(double){0});
    if (!text[valid_utf8_bytes(text)])
        return buffer_text(table, buffer, is_formula ? "'" : "", text);
    char *mended = as_utf8(text);
    table->memory.failed |= !mended;
    const char *spelt = buffer_text(table, buffer, is_formula ? "'" : "", mended ? mended : "");
    free(mended);
    return spelt;
}

static number_text spell_number(stochsim_cell cell) {
    if (cell.type == STOCHSIM_WHOLE)
        return text_of_whole(cell.as.whole);
    if (isinf(number_in(cell)))
        return cell.as.number > 0 ? (number_text){"Inf"} : (number_text){"-Inf"};
    return text_of_number(number_in(cell));
}

const char *spelt_cell(stochsim_table *table, size_t column) {
    table_column *c = &table->columns.items[column];
    if (!c->is_spelt && c->cell.type == STOCHSIM_TEXT)
        spell_text(table, &c->spelling, c->cell.as.text);
    else if (!c->is_spelt)
        buffer_text(table, &c->spelling, "", spell_number(c->cell).text);
    c->is_spelt = true;
    return c->spelling.bytes ? c->spelling.bytes : "";
}

void csv_write_cell(FILE *file, const char *text, bool is_last) {
    bool is_quoted = strpbrk(text, ",\"\r\n ;\t");
    if (is_quoted)
        putc_unlocked('"', file);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', file);
        putc_unlocked(*text, file);
    }
    if (is_quoted)
        putc_unlocked('"', file);
    for (const char *ending = is_last ? "\r\n" : ","; *ending; ending++)
        putc_unlocked(*ending, file);
}

void csv_write_header(stochsim_table *table, FILE *file) {
    text_buffer name = {0};
    table->is_settled = true;
    for (size_t i = 0; i < table->columns.count; i++)
        csv_write_cell(file, spell_text(table, &name, table->columns.items[i].name),
                       i + 1 == table->columns.count);
    arena_release(&table->memory, name.bytes);
}

void csv_write_open_row(stochsim_table *table, FILE *file) {
    for (size_t i = 0; i < table->columns.count; i++)
        csv_write_cell(file, spelt_cell(table, i), i + 1 == table->columns.count);
}

/* Each row passes through one open row, so that a cell that repeats is spelt once. */
stochsim_status stochsim_write_csv(const stochsim_table *table, bool with_header, FILE *file,
                                   stochsim_error *error) {
    stochsim_table row = {0};
    EACH (c, table->columns)
        set_text(&row, c->name, "");
    if (with_header)
        csv_write_header(&row, file);
    for (size_t i = 0; i < stochsim_count_rows(table) && !row.memory.failed; i++) {
        for (size_t column = 0; column < row.columns.count; column++)
            set_cell_at(&row, column, stochsim_cell_at(table, i, column));
        csv_write_open_row(&row, file);
    }
    stochsim_status status = table_status(&row, error);
    table_free(&row);
    return status;
}
