/* Where a sweep's rows go: into its CSV file, and into the overview on the terminal. */
#ifndef APPS_STORE_H
#define APPS_STORE_H

#include "apps/cli/sweep/resume.h"

typedef struct {
    row_file file; /* It has no path without --csv. */
    const sweep_layout *layout;
    overview overview;
    stored_sweep *stored; /* It is NULL unless a file is being resumed. */
    stored_rows found;
    size_t n_added, n_warned, n_warnings_shown;
} row_store;

/* Dies if the file exists and the flags do not say what to do with it. */
void store_check_path(const arguments *args);
/* With --resume, reads the stored rows and fills `found`. No file is made or changed yet. */
void store_read(row_store *store, sweep_plan *plan);
/* Makes the file ready for new rows. */
void store_begin(row_store *store, const arguments *args);
/* The cells are in the layout's order. The row reaches the file at the next flush. */
void store_add(row_store *store, const char *const *cells);
void store_flush(row_store *store);
/* Adds and flushes the rows that another rank has sent as CSV. */
void store_receive(row_store *store, const char *rows);
void store_close(row_store *store, FILE *summary);

#endif
