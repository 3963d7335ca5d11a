#include "sce/elements/bernstein.h"

#include "sce/elements/bounded_fit.h"

#include <math.h>

enum { MOST = MAX_FIT_DEGREE + 1 };

static double place_of_point(size_t index) {
    return ((double)index + 0.5) / STOCHSIM_CURVE_POINTS;
}

void fill_bernstein_basis(unsigned n, double x, double *basis) {
    basis[0] = 1;
    for (unsigned degree = 1; degree < n; degree++)
        for (unsigned i = degree + 1; i-- > 0;)
            basis[i] = (1 - x) * basis[i] + (i ? x * basis[i - 1] : 0);
}

static void fit_coefficients(const double *curve, unsigned degree, double *coefficients) {
    double room[BOUNDED_FIT_ROOM(MOST)] = {0};
    bounded_fit fit = start_bounded_fit(degree + 1, room);
    for (unsigned i = 0; i < STOCHSIM_CURVE_POINTS; i++) {
        double basis[MOST] = {0};
        fill_bernstein_basis(fit.n, place_of_point(i), basis);
        add_fitted_point(&fit, basis, curve[i], STOCHSIM_CURVE_POINTS);
    }
    solve_bounded_fit(&fit, coefficients);
}

static stochsim_status check_curve(const double *curve, stochsim_error *error) {
    const double rounding = 0x1p-17; /* Half a step of a coefficient. */
    size_t worst = 0;
    for (size_t i = 0; i < STOCHSIM_CURVE_POINTS; i++) {
        if (isnan(curve[i]))
            return INVALID(error, "the fitted function has no value at x = %.3g",
                           place_of_point(i));
        if (fabs(curve[i] - 0.5) > fabs(curve[worst] - 0.5))
            worst = i;
    }
    if (fabs(curve[worst] - 0.5) > 0.5 + rounding)
        return INVALID(error,
                       "the fitted function must stay from 0 to 1, as a probability does, but is "
                       "%.6g at x = %.3g; scale it, and give the output that scale",
                       curve[worst], place_of_point(worst));
    return STOCHSIM_OK;
}

stochsim_status stochsim_fit_bernstein(const double *curve, unsigned degree, double *coefficients,
                                       stochsim_error *error) {
    if (degree < 1 || degree > MAX_FIT_DEGREE)
        return INVALID(error, "bernstein: the degree must be from 1 to %d", MAX_FIT_DEGREE);
    TRY(check_curve(curve, error));
    fit_coefficients(curve, degree, coefficients);
    return STOCHSIM_OK;
}

bool stochsim_is_poor_fit(const double *curve, unsigned degree, const double *coefficients,
                          stochsim_error *warning) {
    /* A root is infinitely steep at 0, so even a good fit is some way off at that one end. */
    const double tolerated_rmse = 0.02, tolerated_worst = 0.1;
    double sum_of_squares = 0, worst = 0, worst_x = 0;
    if (degree > MAX_FIT_DEGREE)
        return false;
    for (size_t i = 0; i < STOCHSIM_CURVE_POINTS; i++) {
        double basis[MOST] = {0}, difference = -curve[i];
        fill_bernstein_basis(degree + 1, place_of_point(i), basis);
        for (unsigned k = 0; k <= degree; k++)
            difference += coefficients[k] * basis[k];
        sum_of_squares += difference * difference;
        if (fabs(difference) > worst) {
            worst = fabs(difference);
            worst_x = place_of_point(i);
        }
    }
    double rmse = sqrt(sum_of_squares / STOCHSIM_CURVE_POINTS);
    describe_error(warning,
                   "the fit of degree %u is poor, with an RMS error of %.2g and a worst error of "
                   "%.2g, at x = %.2f%s",
                   degree, rmse, worst, worst_x,
                   degree < MAX_FIT_DEGREE ? "; try a higher degree" : "");
    return rmse > tolerated_rmse || worst > tolerated_worst;
}

void warn_of_poor_fit(draft *d, int line, const double *curve, unsigned degree,
                      const double *coefficients) {
    enum { MOST_WARNINGS = 8 };
    stochsim_error text;
    if (d->n_fit_warnings == MOST_WARNINGS ||
        !stochsim_is_poor_fit(curve, degree, coefficients, &text))
        return;
    describe_error(&text, "%s: %s", circuit_place(d->circuit, line).message, text.message);
    EACH (given, d->circuit->warnings)
        if (same(*given, text.message))
            return;
    d->n_fit_warnings++;
    circuit_warn(d->circuit, "%s", text.message);
}
