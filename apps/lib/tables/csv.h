/* A table as CSV. Text that a spreadsheet would take for a formula gets an apostrophe in front. */
#ifndef APPS_CSV_H
#define APPS_CSV_H

#include "apps/lib/tables/table.h"

/* A cell of the open row as it is written, but for any quotes. Valid until the cell changes. */
const char *spelt_cell(stochsim_table *table, size_t column);
/* Settles the table. */
void csv_write_header(stochsim_table *table, FILE *file);
void csv_write_open_row(stochsim_table *table, FILE *file);
/* One cell as it is, and the comma or line end after it. */
void csv_write_cell(FILE *file, const char *text, bool is_last);

#endif
