/* The input values that a circuit is evaluated on: fixed ones, and a grid or lists. */
#ifndef APPS_POINTS_H
#define APPS_POINTS_H

#include "apps/lib/jobs/experiment.h"

/* Points times outputs. */
enum { MAX_POINT_VALUES = 1 << 24 };

typedef struct {
    stochsim_input declared;
    enum { ON_GRID, FIXED, LISTED } origin;
    uint32_t *codes;    /* One, or one for each step of the grid, or for each point. */
    size_t stride;      /* On the grid, the points from one step to the next. */
    double given_value; /* If it is fixed. */
    const char *column; /* Its name in a row. */
} point_input;

typedef struct {
    const char *name;
    const char *column; /* Its name in a row. */
    const char **texts;
} point_labels;

struct stochsim_points {
    arena memory;
    size_t n_inputs, n_listed;
    point_input *inputs;
    LIST(point_labels) labels;
    name_set columns;           /* Of the inputs and the labels. */
    const char *fixed_as_typed; /* NULL, or a front end's own text for `fixed_inputs`. */

    /* What points_lay_out and points_find_exact have worked out. */
    arena layout;
    size_t n_points; /* 0 until they are laid out. */
    uint32_t grid;   /* 0 for none. */
    bool is_signal;
    /* A study of stuck faults chooses the inputs itself, so these points have no codes. */
    bool has_test_vectors;
    const char *fixed_inputs; /* For their column. */
    double *exact;            /* By point, then output. */
    uint64_t model_digest;
    LIST(const char *) notes; /* On the exact values. */
};

/* Checks that the points suit the experiment, and lays them out unless that is done. */
stochsim_status points_lay_out(stochsim_points *points, const stochsim_experiment *e,
                               stochsim_error *error);
stochsim_status points_find_exact(stochsim_points *points, const stochsim_experiment *e,
                                  stochsim_error *error);

static inline size_t count_codes(const stochsim_points *points, const point_input *in) {
    return in->origin == ON_GRID ? points->grid : in->origin == LISTED ? points->n_points : 1;
}

static inline uint32_t point_code(const stochsim_points *points, size_t input, size_t point) {
    const point_input *in = &points->inputs[input];
    if (in->origin == ON_GRID)
        return in->codes[point / in->stride % points->grid];
    return in->codes[in->origin == LISTED ? point : 0];
}

static inline double point_value(const stochsim_points *points, size_t input, size_t point) {
    return stochsim_decode(&points->inputs[input].declared, point_code(points, input, point));
}

#endif
