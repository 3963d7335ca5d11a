/* The values that a sweep will write in the columns that identify its rows. */
#ifndef APPS_SWEEP_PLANNED_H
#define APPS_SWEEP_PLANNED_H

#include "apps/cli/sweep/plan.h"
#include "apps/cli/sweep/spelling.h"

typedef struct {
    size_t n_columns;
    vocabulary *vocabularies; /* There is one for each column of the layout. */
    arena memory;
    name_set origins;          /* These are the origin keys, as text. */
    LIST(size_t) combinations; /* For each origin, this is a combination that has it. */
    size_t most_rows_in_a_run;
} planned_values;

planned_values list_planned_values(sweep_plan *plan);
/* Returns a combination with this circuit and these inputs, or SIZE_MAX if there is none. A
 * circuit that Yosys reads is found by its named origin too. */
size_t combination_of_origin(const planned_values *planned, uint64_t origin);
void planned_values_free(planned_values *planned);

#endif
