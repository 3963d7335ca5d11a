#include "apps/lib/sensitivity/statistics.h"

#include "stochsim.h"

#include <math.h>

void mean_add(running_mean *m, double value) {
    if (isnan(value))
        return;
    double step = value - m->mean;
    m->mean = isinf(value) || isinf(m->mean) ? INFINITY : m->mean + step / (m->n + 1);
    m->squares += step * (value - m->mean);
    m->n++;
}

/* The 97.5% point of Student's t. From five degrees of freedom, a series in 1 / n is within 0.2%.
 */
static double student(double n_free) {
    static const double FIRST[] = {12.7062, 4.30265, 3.18245, 2.77645};
    if (n_free <= 4)
        return FIRST[(int)n_free - 1];
    return 1.959964 + (2.372271 + (2.822499 + 2.555850 / n_free) / n_free) / n_free;
}

double mean_interval(const running_mean *m) {
    return m->n < 2 ? NAN : student(m->n - 1) * sqrt(m->squares / (m->n - 1) / m->n);
}

mean_text text_of_mean(double mean, double interval) {
    mean_text result = {"-"};
    if (!isnan(interval))
        snprintf(result.text, sizeof result.text, "%.4g +- %.2g", mean, interval);
    else if (!isnan(mean))
        snprintf(result.text, sizeof result.text, "%.4g", mean);
    return result;
}

double stochsim_interval(const double *values, size_t n_values) {
    running_mean m = {0};
    for (size_t i = 0; i < n_values; i++)
        mean_add(&m, values[i]);
    return mean_interval(&m);
}
