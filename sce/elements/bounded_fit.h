/* Least squares with coefficients that are probabilities. */
#ifndef SCE_BOUNDED_FIT_H
#define SCE_BOUNDED_FIT_H

#include "sim/support/support.h"

enum { MOST_COEFFICIENTS = 128 };

typedef struct {
    unsigned n;
    double *gram, *rows; /* The first is n by n, and the second is room for elimination. */
    double target[MOST_COEFFICIENTS];
    bool is_bound[MOST_COEFFICIENTS];
} bounded_fit;

#define BOUNDED_FIT_ROOM(n) ((size_t)(n) * (2 * (n) + 1))

/* `room` has BOUNDED_FIT_ROOM(n) zeros, and must outlive the fit. */
bounded_fit start_bounded_fit(unsigned n, double *room);
/* `basis` has the n functions' values at one of n_points points, where y is wanted. */
void add_fitted_point(bounded_fit *p, const double *basis, double y, double n_points);
void solve_bounded_fit(bounded_fit *p, double *coefficients);

#endif
