/* Values against exact ones. */
#ifndef APPS_ERRORS_H
#define APPS_ERRORS_H

#include "sim/support/support.h"

/* One output's errors, over the samples that have an exact value. */
typedef struct {
    uint64_t samples, scored;
    double sum_values, sum, sum_absolute, sum_squared, largest;
    double sum_exact, sum_exact_squared;
} error_sums;

void add_error(error_sums *sums, double value, double exact);
/* The same for the values of some counts, in order. An exact value comes every `stride` doubles. */
void add_errors_of_counts(error_sums *sums, const stochsim_output *output, uint32_t length,
                          const uint64_t *counts, const double *exact, size_t stride,
                          size_t n_counts);
void add_sums(error_sums *total, const error_sums *part);
stochsim_scores errors_of(const error_sums *sums);

#endif
