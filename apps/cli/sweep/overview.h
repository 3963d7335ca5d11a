/* A sweep's table for the terminal: the mean over trials for each combination. */
#ifndef APPS_OVERVIEW_H
#define APPS_OVERVIEW_H

#include "apps/cli/sweep/layout.h"
#include "apps/lib/sensitivity/statistics.h"

typedef struct {
    uint64_t key;
    char **labels;
    running_mean *headlines;
} overview_line;

typedef struct {
    const sweep_layout *layout;
    LIST(size_t) label_columns, headline_columns;
    LIST(overview_line) lines;
    bool is_cut_short;
} overview;

/* It has a line for each combination, or for each of its outputs. */
overview overview_new(const sweep_layout *layout, const char *const *headlines);
/* The cells are in the layout's order. */
void overview_add(overview *o, const char *const *cells);
/* Shows the settings that differ between lines, and frees the overview. */
void overview_finish(overview *o, FILE *file);

#endif
