/* Matches the rows of a stored sweep, by their meaning, with those that a command asks for. */
#ifndef APPS_RESUME_H
#define APPS_RESUME_H

#include "apps/cli/sweep/overview.h"
#include "apps/cli/sweep/spelling.h"
#include "apps/cli/sweep/survey.h"

#include <sys/types.h>

enum { SWEEP_FORMAT = 1 };

/* What the command will write. */
typedef struct {
    stored_traits traits;
    vocabulary *vocabularies; /* By column of the layout. */
    key_list origins;
    /* For each setting with an older value, the circuits that it does not affect. */
    key_list unaffected[MOST_SETTINGS];
    size_t most_rows_of_a_key;
} resume_plan;

/* Adds the settings that the layout holds now. Its columns must be final. */
void resume_plan_add(resume_plan *plan, stochsim_table *layout, size_t rows_of_a_key);
/* Adds a further value of one column, if the layout has that. Outside the key, no other value is
 * then accepted. */
void resume_plan_add_value(resume_plan *plan, stochsim_table *layout, const char *column,
                           const char *cell);
void resume_plan_free(resume_plan *plan, stochsim_table *layout);

typedef struct {
    size_t n_rows;
    off_t n_whole_bytes;
    bool needs_rewriting; /* It lacks a column or a last line end, or has its columns out of order.
                           */
} stored_rows;

/* Fills `done`, and adds the rows to the overview. Dies unless every row is accepted. */
stored_rows read_stored(const char *path, int descriptor, stochsim_table *layout, resume_plan *plan,
                        key_list *done, overview *seen);
/* Writes the same rows with the layout's columns. */
void rewrite_stored(const char *path, int descriptor, stochsim_table *layout,
                    const resume_plan *plan, FILE *to);

#endif
