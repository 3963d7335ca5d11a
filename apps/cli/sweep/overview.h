/* A sweep's table for the terminal: the mean over trials for each combination. */
#ifndef APPS_OVERVIEW_H
#define APPS_OVERVIEW_H

#include "apps/cli/base/base.h"
#include "apps/lib/sensitivity/statistics.h"
#include "apps/lib/tables/csv.h"

typedef struct {
    uint64_t key;
    char **labels;
    running_mean *headlines;
} overview_line;

typedef struct {
    stochsim_table *layout;
    VECTOR(size_t) label_columns, headline_columns;
    VECTOR(overview_line) lines;
    bool is_cut_short;
} overview;

/* The columns before `trial` tell the combinations apart, with `output` or `frames`. */
overview overview_new(stochsim_table *layout, const char *const *headlines);
/* A row that has been read as text, or with NULL, the layout's own. */
void overview_add(overview *o, const char *const *cells);
/* Shows the settings that differ between lines, and frees the overview. */
void overview_finish(overview *o, FILE *file);

#endif
