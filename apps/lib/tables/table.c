#include "apps/lib/tables/table.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static const stochsim_cell EMPTY = {.type = STOCHSIM_EMPTY};

size_t stochsim_count_rows(const stochsim_table *table) {
    return table->cells.count / MAX(table->columns.count, 1);
}

const char *stochsim_column_at(const stochsim_table *table, size_t column) {
    return column < table->columns.count ? table->columns.items[column].name : NULL;
}

/* Rows are mostly filled in order, so the search starts after the column set last. */
size_t stochsim_find_column(const stochsim_table *table, const char *name) {
    for (size_t i = 0; i < table->columns.count; i++) {
        size_t column = (table->next + i) % table->columns.count;
        if (same(table->columns.items[column].name, name))
            return column;
        if (i == 0 && name_set_find(&table->names, name) == SIZE_MAX)
            break;
    }
    return SIZE_MAX;
}

size_t seek_column(stochsim_table *table, const char *name) {
    size_t column = stochsim_find_column(table, name);
    table->next = column == SIZE_MAX ? table->next : column + 1;
    return column;
}

stochsim_cell stochsim_cell_at(const stochsim_table *table, size_t row, size_t column) {
    bool is_inside = row < stochsim_count_rows(table) && column < table->columns.count;
    return is_inside ? table->cells.items[row * table->columns.count + column] : EMPTY;
}

double number_in(stochsim_cell cell) {
    if (cell.type == STOCHSIM_WHOLE)
        return (double)cell.as.whole;
    return cell.type == STOCHSIM_NUMBER ? cell.as.number : NAN;
}

double stochsim_number_at(const stochsim_table *table, size_t row, const char *column) {
    return number_in(stochsim_cell_at(table, row, stochsim_find_column(table, column)));
}

stochsim_cell cell_of_text(const char *text) {
    stochsim_cell cell = {.type = STOCHSIM_WHOLE};
    if (parse_unsigned(text, &cell.as.whole) && same(text, text_of_whole(cell.as.whole).text))
        return cell;
    cell.type = STOCHSIM_NUMBER;
    if (parse_number(text, &cell.as.number) && same(text, text_of_number(cell.as.number).text))
        return cell;
    return text_cell(text);
}

const char *buffer_text(stochsim_table *table, text_buffer *buffer, const char *first,
                        const char *second) {
    size_t n_bytes = strlen(first) + strlen(second) + 1;
    if (n_bytes > buffer->room) {
        arena_release(&table->memory, buffer->bytes);
        buffer->bytes = arena_alloc(&table->memory, n_bytes, 2);
        buffer->room = buffer->bytes ? 2 * n_bytes : 0;
    }
    if (!buffer->bytes)
        return "";
    stpcpy(stpcpy(buffer->bytes, first), second);
    return buffer->bytes;
}

static bool are_equal(stochsim_cell a, stochsim_cell b) {
    if (a.type != b.type || a.type == STOCHSIM_EMPTY)
        return a.type == b.type;
    if (a.type == STOCHSIM_TEXT)
        return same(a.as.text, b.as.text);
    return a.type == STOCHSIM_WHOLE ? a.as.whole == b.as.whole : a.as.number == b.as.number;
}

void set_cell_at(stochsim_table *table, size_t column, stochsim_cell cell) {
    if (column >= table->columns.count)
        return;
    table_column *c = &table->columns.items[column];
    table->next = column + 1;
    if (are_equal(c->cell, cell))
        return;
    if (cell.type == STOCHSIM_TEXT)
        cell.as.text = buffer_text(table, &c->text, "", cell.as.text);
    c->cell = cell;
    c->is_spelt = false;
    c->kept_text = NULL;
}

static size_t add_column(stochsim_table *table, const char *name) {
    if (table->memory.failed)
        return SIZE_MAX;
    assert(!table->is_settled);
    name = name_set_add(&table->names, &table->memory, name);
    APPEND(&table->memory, table->columns, (table_column){.name = name});
    if (table->memory.failed)
        return SIZE_MAX;
    table_column *place = &table->columns.items[table->next];
    memmove(place + 1, place, (table->columns.count - 1 - table->next) * sizeof *place);
    *place = (table_column){.name = name};
    return table->next;
}

void set_cell(stochsim_table *table, const char *column, stochsim_cell cell) {
    size_t index = stochsim_find_column(table, column);
    set_cell_at(table, index == SIZE_MAX ? add_column(table, column) : index, cell);
}

void set_text(stochsim_table *table, const char *column, const char *text) {
    set_cell(table, column, text_cell(text));
}

void set_number(stochsim_table *table, const char *column, double value) {
    set_cell(table, column,
             isnan(value) ? EMPTY : (stochsim_cell){STOCHSIM_NUMBER, {.number = value}});
}

void set_whole(stochsim_table *table, const char *column, uint64_t value) {
    set_cell(table, column, (stochsim_cell){STOCHSIM_WHOLE, {.whole = value}});
}

void clear_open_row(stochsim_table *table) {
    for (size_t i = 0; i < table->columns.count; i++)
        set_cell_at(table, i, EMPTY);
    table->next = 0;
}

void table_add_row(stochsim_table *table) {
    table->is_settled = true;
    EACH (c, table->columns) {
        stochsim_cell cell = c->cell;
        if (cell.type == STOCHSIM_TEXT && !c->kept_text)
            c->kept_text = arena_text(&table->row_texts, cell.as.text);
        if (cell.type == STOCHSIM_TEXT)
            cell.as.text = c->kept_text;
        APPEND(&table->memory, table->cells, cell);
    }
    table->memory.failed |= table->row_texts.failed;
}

void table_drop_rows(stochsim_table *table) {
    table->cells.count = 0;
    arena_free(&table->row_texts);
    EACH (c, table->columns)
        c->kept_text = NULL;
}

stochsim_status table_status(const stochsim_table *table, stochsim_error *error) {
    return arena_status(&table->memory, error);
}

void table_free(stochsim_table *table) {
    arena_free(&table->memory);
    arena_free(&table->row_texts);
    *table = (stochsim_table){0};
}
