/* Matches the rows of a stored sweep, by their meaning, with those that a command asks for. */
#ifndef APPS_RESUME_H
#define APPS_RESUME_H

#include "apps/cli/io/row_file.h"
#include "apps/cli/sweep/keys.h"
#include "apps/cli/sweep/overview.h"
#include "apps/cli/sweep/plan.h"

typedef struct stored_sweep stored_sweep;

typedef struct {
    key_list done; /* It has the run key of each row that counts, and its row key too. */
    size_t n_done, n_superseded;
    bool has_unmarked_pictures; /* A release that did not mark its pictures wrote some rows. */
} stored_rows;

/* Reads a file whose header has been read, gives it the plan's columns, and adds the rows that
 * count to the overview. Dies unless every row is accepted. The file itself is not changed. */
stored_sweep *stored_sweep_read(row_file *file, sweep_plan *plan, overview *seen,
                                stored_rows *found);
/* A row_editor, whose context is the stored sweep. It gives a superseded row its reason. */
bool mark_if_superseded(void *stored, row_file *file);
/* Says which rows are superseded, and frees the stored sweep. */
void stored_sweep_finish(stored_sweep *stored);

#endif
