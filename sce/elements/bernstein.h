/* Fits a Bernstein polynomial whose coefficients are probabilities. */
#ifndef SCE_BERNSTEIN_H
#define SCE_BERNSTEIN_H

#include "sim/support/support.h"

enum { MAX_FIT_DEGREE = 16 };

/* Least squares over curve[i] = f((i + 1/2) / STOCHSIM_CURVE_POINTS); writes degree + 1
 * coefficients. */
void bernstein_fit(const double *curve, unsigned degree, double *coefficients);

#endif
