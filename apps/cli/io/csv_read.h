/* Finds a table in a CSV file as spreadsheets save it: with commas, semicolons or tabs, titles
 * above the header, empty rows and columns, and decimal commas. Errors start with the line number
 * and a colon, or with a space, so that they can follow "FILE:". */
#ifndef APPS_CSV_READ_H
#define APPS_CSV_READ_H

#include "apps/cli/io/csv_rows.h"

typedef struct {
    size_t n_columns, n_rows;
    const char **header; /* NULL if there is none. */
    text_list cells;     /* Row by row. */
    LIST(size_t) lines;
    char delimiter, decimal_mark;
    char *text;
} csv_table;

/* The header is the first row with a cell that `is_known` accepts. With NULL for it the table is
 * all numbers, below any rows that have none. Free the table even on failure. */
typedef bool csv_name_test(const void *context, const char *name);
bool csv_parse(const char *bytes, size_t n_bytes, csv_name_test *is_known, const void *context,
               csv_table *table, stochsim_error *error);
void csv_free(csv_table *table);

static inline const char *csv_cell(const csv_table *table, size_t row, size_t column) {
    return table->cells.items[row * table->n_columns + column];
}

bool csv_number(csv_table *table, size_t row, size_t column, double *value, stochsim_error *error);

/* Reads and parses a file, or dies. `wanted` ends the message if there is no header. */
csv_table csv_load(const char *path, csv_name_test *is_known, const void *context,
                   const char *wanted);

#endif
