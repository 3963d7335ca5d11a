/* The columns of one sweep, in the order and with the roles that column_table.c declares. */
#ifndef APPS_SWEEP_LAYOUT_H
#define APPS_SWEEP_LAYOUT_H

#include "apps/cli/arguments.h"
#include "apps/lib/jobs/column_table.h"
#include "apps/lib/jobs/points.h"
#include "apps/lib/tables/csv.h"

/* Start from {0}. */
typedef struct {
    stochsim_table row; /* Its open row is the row at hand. */
    column_role *roles; /* There is one for each column, once they are arranged. */
    const char **cells;

    arena memory;
    name_set inputs, labels; /* These are the columns whose names the user gives. */
    named_list renamed;      /* Each is a name of the user's that clashed, with its column. */
} sweep_layout;

/* Takes note of the columns that these points bring. */
void layout_add_points(sweep_layout *layout, const stochsim_points *points);
/* Call it once, after every column has been set in the row. No column can be added later. */
void layout_arrange(sweep_layout *layout, row_contents contents);
void layout_free(sweep_layout *layout);

static inline size_t layout_count(const sweep_layout *layout) {
    return layout->row.columns.count;
}

static inline const char *layout_name(const sweep_layout *layout, size_t column) {
    return layout->row.columns.items[column].name;
}

/* Returns the column's index, or SIZE_MAX. */
static inline size_t layout_find(const sweep_layout *layout, const char *name) {
    return stochsim_find_column(&layout->row, name);
}

/* Returns the cells of the row at hand as text. They last until the row changes. */
const char *const *layout_cells(sweep_layout *layout);

#endif
