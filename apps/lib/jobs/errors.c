#include "apps/lib/jobs/errors.h"

#include <math.h>

void add_error(error_sums *sums, double value, double exact) {
    double error = value - exact;
    sums->samples++;
    sums->sum_values += value;
    if (isnan(error))
        return;
    sums->scored++;
    sums->sum += error;
    sums->sum_absolute += fabs(error);
    sums->sum_squared += error * error;
    sums->largest = MAX(sums->largest, fabs(error));
    sums->sum_exact += exact;
    sums->sum_exact_squared += exact * exact;
}

void add_errors_of_counts(error_sums *sums, const stochsim_output *output, uint32_t length,
                          const uint64_t *counts, const double *exact, size_t stride,
                          size_t n_counts) {
    enum { N_AT_A_TIME = 512 };
    double values[N_AT_A_TIME];
    error_sums own = *sums; /* A local copy stays in registers. */
    for (size_t first = 0; first < n_counts; first += N_AT_A_TIME) {
        size_t n_values = MIN(n_counts - first, N_AT_A_TIME);
        stochsim_output_values(output, counts + first, n_values, length, values);
        for (size_t i = 0; i < n_values; i++)
            add_error(&own, values[i], exact[(first + i) * stride]);
    }
    *sums = own;
}

void add_sums(error_sums *total, const error_sums *part) {
    total->samples += part->samples;
    total->scored += part->scored;
    total->sum_values += part->sum_values;
    total->sum += part->sum;
    total->sum_absolute += part->sum_absolute;
    total->sum_squared += part->sum_squared;
    total->largest = MAX(total->largest, part->largest);
    total->sum_exact += part->sum_exact;
    total->sum_exact_squared += part->sum_exact_squared;
}

stochsim_scores errors_of(const error_sums *sums) {
    double n_scored = sums->scored ? (double)sums->scored : NAN;
    return (stochsim_scores){sums->scored, sums->sum / n_scored, sums->sum_absolute / n_scored,
                             sqrt(sums->sum_squared / n_scored),
                             sums->scored ? sums->largest : NAN};
}

void stochsim_measure_errors(const double *values, const double *exact, size_t n_values,
                             stochsim_scores *errors) {
    error_sums sums = {0};
    for (size_t i = 0; i < n_values; i++)
        add_error(&sums, values[i], isfinite(exact[i]) ? exact[i] : NAN);
    *errors = errors_of(&sums);
}
