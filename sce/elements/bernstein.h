/* Fits a Bernstein polynomial whose coefficients are probabilities. */
#ifndef SCE_BERNSTEIN_H
#define SCE_BERNSTEIN_H

#include "sce/elements/numbers.h"

enum { MAX_FIT_DEGREE = 16 };

/* Gives the circuit the warning of stochsim_is_poor_fit, if there is one. */
void warn_of_poor_fit(draft *d, int line, const double *curve, unsigned degree,
                      const double *coefficients);

#endif
