/* A sweep's CSV file. Rows are appended whole, so at any time it holds the finished ones. */
#ifndef APPS_STORE_H
#define APPS_STORE_H

#include "apps/cli/arguments.h"
#include "apps/cli/sweep/resume.h"

typedef struct {
    const char *path;
    int descriptor; /* -1 without --csv. */
    stochsim_table *layout;
    overview overview;
    size_t n_kept, n_added, n_warned, n_warnings_shown;
} row_store;

/* Dies if the file exists and the flags do not say what to do with it. */
void store_check_path(const arguments *args);
/* For the other commands: dies if --csv would replace a sweep's file. */
void store_protect(const arguments *args);
/* The layout's last column is that of the warnings. With --resume, fills `done` from the file, and
 * gives the file any columns that it lacks. */
row_store store_open(const arguments *args, stochsim_table *layout, const char *const *headlines,
                     resume_plan *plan, key_list *done);
/* Counts the layout's open row, for the terminal. Its text follows with store_append. */
void store_count_row(row_store *store);
void store_append(const row_store *store, const char *rows, size_t n_bytes);
/* Both, for another rank's rows. `rows` ends with a NUL, and is changed. */
void store_receive(row_store *store, char *rows, size_t n_bytes);
void store_close(row_store *store, FILE *summary);

#endif
