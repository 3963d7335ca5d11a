/* Typed tables, which hold the results of jobs. */
#ifndef STOCHSIM_TABLE_H
#define STOCHSIM_TABLE_H

#include "base.h"

STOCHSIM_BEGIN

typedef struct stochsim_table stochsim_table;

size_t stochsim_count_rows(const stochsim_table *table);
/* A column's name; NULL past the end. */
const char *stochsim_column_at(const stochsim_table *table, size_t column);
/* The column's index, or SIZE_MAX. */
size_t stochsim_find_column(const stochsim_table *table, const char *name);
/* Empty where a value does not apply or is undefined, and outside the table. */
stochsim_cell stochsim_cell_at(const stochsim_table *table, size_t row, size_t column);
/* A cell by its column's name, as a number; NaN if it is none. */
double stochsim_number_at(const stochsim_table *table, size_t row, const char *column);

/* Writes RFC 4180 in UTF-8, as the command does. The caller checks the file for write errors. */
stochsim_status stochsim_write_csv(const stochsim_table *table, bool with_header, FILE *file,
                                   stochsim_error *error);

STOCHSIM_END
#endif
