/* Builds a table through its open row, whose cells keep their values until they are set again.
 *
 * Until the table is settled, setting a cell adds its column, after the one set last. So the code
 * that fills a row also defines the columns, if it is first run on an empty result.
 *
 * Start from {0}. Nothing fails on the spot; table_status reports a lack of memory. */
#ifndef APPS_TABLE_H
#define APPS_TABLE_H

#include "sim/support/name_set.h"

typedef struct {
    char *bytes;
    size_t room;
} text_buffer;

typedef struct {
    const char *name;
    stochsim_cell cell;
    text_buffer text, spelling;
    bool is_spelt;         /* `spelling` is that of this cell. */
    const char *kept_text; /* The copy that earlier rows share, while the cell is unchanged. */
} table_column;

struct stochsim_table {
    arena memory, row_texts;
    LIST(table_column) columns;
    name_set names;
    size_t next;
    bool is_settled;
    LIST(stochsim_cell) cells; /* Of the added rows. */
};

static inline stochsim_cell text_cell(const char *text) {
    return (stochsim_cell){*text ? STOCHSIM_TEXT : STOCHSIM_EMPTY, {.text = text}};
}

/* NaN for text, and for an empty cell. */
double number_in(stochsim_cell cell);
/* A number, if that is written as exactly this text; otherwise the text. */
stochsim_cell cell_of_text(const char *text);

/* As stochsim_find_column, and faster for columns that are sought in order. */
size_t seek_column(stochsim_table *table, const char *name);
void set_cell_at(stochsim_table *table, size_t column, stochsim_cell cell);
void set_cell(stochsim_table *table, const char *column, stochsim_cell cell);
void set_text(stochsim_table *table, const char *column, const char *text);
/* NaN is an empty cell. */
void set_number(stochsim_table *table, const char *column, double value);
void set_whole(stochsim_table *table, const char *column, uint64_t value);
void clear_open_row(stochsim_table *table);

/* Adds a copy of the open row, and settles the table. */
void table_add_row(stochsim_table *table);
void table_drop_rows(stochsim_table *table);
stochsim_status table_status(const stochsim_table *table, stochsim_error *error);
void table_free(stochsim_table *table);
/* Stores two texts, joined, and returns that; "" if memory has run out. */
const char *buffer_text(stochsim_table *table, text_buffer *buffer, const char *first,
                        const char *second);

#endif
