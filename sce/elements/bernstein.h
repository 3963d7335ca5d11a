/* Fits a Bernstein polynomial whose coefficients are probabilities. */
#ifndef SCE_BERNSTEIN_H
#define SCE_BERNSTEIN_H

#include "sce/elements/numbers.h"

enum { MAX_FIT_DEGREE = 16 };

/* Gives the n Bernstein polynomials of degree n - 1 at x. `basis` starts as zeros. */
void fill_bernstein_basis(unsigned n, double x, double *basis);

/* Gives the circuit the warning of stochsim_is_poor_fit, if there is one. */
void warn_of_poor_fit(draft *d, int line, const double *curve, unsigned degree,
                      const double *coefficients);

#endif
