/* The function that a circuit is made for, at the points on which it is fitted. */
#ifndef SCE_SYNTHESIS_TARGET_H
#define SCE_SYNTHESIS_TARGET_H

#include "sce/synthesis/formula.h"

enum { MOST_POINTS = 1024 };

/* One variable takes the probabilities 1 / 1000, 2 / 1000 and so on up to 1, as in MinSC. Several
 * take a grid from 0 to 1, which leaves out 0 only if the function lacks a value there. */
typedef struct {
    function_head head;
    size_t n_points;
    double places[STOCHSIM_MAX_VARIABLES][MOST_POINTS]; /* As probabilities. */
    double inputs[STOCHSIM_MAX_VARIABLES][MOST_POINTS]; /* The same within the domain. */
    /* The function is offset + scale * wanted, and `wanted` is a probability. */
    double wanted[MOST_POINTS], scale, offset;
    double norm; /* The function's RMS over its scale, or 1 if it is 0 everywhere. */
} target_function;

stochsim_status sample_target(const stochsim_synthesis_request *request, target_function *target,
                              stochsim_error *error);
/* Between two rows of probabilities at the points, as a share of the function's norm. */
double relative_distance(const target_function *target, const double *a, const double *b);

#endif
