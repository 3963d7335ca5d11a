/* The input values that `eval` runs a circuit on: fixed ones from --in, and a grid or a file. */
#ifndef APPS_POINTS_H
#define APPS_POINTS_H

#include "apps/cli/choices.h"
#include "apps/io/csv_read.h"

/* Points times outputs. */
enum { MAX_POINT_VALUES = 1 << 24 };

typedef struct {
    enum { UNSET, FIXED, ON_GRID, IN_FILE } origin;
    uint32_t code;   /* FIXED */
    size_t stride;   /* ON_GRID: points from one value to the next */
    uint32_t *codes; /* ON_GRID and IN_FILE */
    char *column;    /* Its name in a row. */
} point_input;

typedef struct {
    size_t n_points, n_inputs;
    uint32_t grid;
    point_input *inputs;
    csv_table file;
    char **extra_columns; /* For each of the file's, its name in a row; NULL for an input's. */
    double *exact;        /* By point, then output; NULL until points_find_exact. */
    uint64_t key, digest;
} point_set;

/* Makes the points for the setup's circuit, unless they are at hand. These die on bad input. */
void points_update(point_set *points, const arguments *args, const setup *s);
void points_find_exact(point_set *points, const setup *s);
void points_free(point_set *points);

static inline uint32_t point_code(const point_set *points, size_t input, size_t point) {
    const point_input *in = &points->inputs[input];
    if (in->origin == ON_GRID)
        return in->codes[point / in->stride % points->grid];
    return in->origin == IN_FILE ? in->codes[point] : in->code;
}

/* The codes of one lane from --in, with a probability of 1/2 for the inputs that it leaves out.
 * is_given may be NULL. Free the result. */
uint32_t *codes_of_one_lane(const arguments *args, const setup *s, bool *is_given);

#endif
