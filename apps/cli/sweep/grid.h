/* The combinations of a sweep's settings. Lengths stand apart, since one run can serve them all. */
#ifndef APPS_GRID_H
#define APPS_GRID_H

#include "apps/cli/choices.h"
#include "apps/cli/io/csv_read.h"
#include "apps/cli/sweep/ranges.h"

enum { MAX_SWEEP_ROWS = 10000000 };

/* One setting's values, or with no name, the rows of the --points file. */
typedef struct {
    const char *name;
    value_list values;
    size_t n_values;
} axis;

typedef struct {
    LIST(axis) axes; /* The last changes fastest. */
    csv_table points;
    bool lists_circuits; /* The points name eval's circuits. */
    named_list names;    /* Every setting that is given; the first are the columns of `points`. */
    LIST(uint32_t) lengths; /* Ascending and distinct; empty without --length. */
    size_t n_combinations;
    uint32_t n_trials;
    named_list current;
} settings_grid;

/* Dies on a bad list or too many combinations. */
settings_grid grid_from(const arguments *args, job_kind kind);
void grid_free(settings_grid *grid);
/* Valid until the next call. */
named_list grid_combination(settings_grid *grid, size_t index);
/* How far the index moves for one step along an axis. */
size_t grid_stride(const settings_grid *grid, size_t axis_index);
void refuse_if_too_many_rows(double n_rows);

#endif
