/* Bounded least squares by an active set: solve for the free coefficients, stop at the first bound
 * in the way, and release a bound coefficient when the error falls in its open direction. */
#include "sce/elements/bernstein.h"

#include <math.h>

enum { MOST = MAX_FIT_DEGREE + 1 };

typedef struct {
    unsigned n;
    double gram[MOST][MOST], target[MOST];
    bool is_bound[MOST];
} problem;

static double place_of_point(size_t index) {
    return ((double)index + 0.5) / STOCHSIM_CURVE_POINTS;
}

/* Gives the n Bernstein polynomials of degree n - 1 at x. `basis` starts as zeros. */
static void fill_basis(unsigned n, double x, double *basis) {
    basis[0] = 1;
    for (unsigned degree = 1; degree < n; degree++)
        for (unsigned i = degree + 1; i-- > 0;)
            basis[i] = (1 - x) * basis[i] + (i ? x * basis[i - 1] : 0);
}

static void add_point(problem *p, double x, double y) {
    double basis[MOST] = {0};
    fill_basis(p->n, x, basis);
    for (unsigned i = 0; i < p->n; i++) {
        p->target[i] += basis[i] * y / STOCHSIM_CURVE_POINTS;
        for (unsigned j = 0; j < p->n; j++)
            p->gram[i][j] += basis[i] * basis[j] / STOCHSIM_CURVE_POINTS;
    }
}

/* The free part of the matrix is positive definite, so elimination needs no pivoting. */
static void solve_free(const problem *p, const double *current, double *best) {
    double rows[MOST][MOST + 1] = {{0}};
    for (unsigned i = 0; i < p->n; i++) {
        for (unsigned j = 0; j < p->n; j++)
            rows[i][j] = p->is_bound[i] ? i == j : p->gram[i][j];
        rows[i][p->n] = p->is_bound[i] ? current[i] : p->target[i];
    }
    for (unsigned pivot = 0; pivot < p->n; pivot++) {
        for (unsigned i = 0; i < p->n; i++) {
            double factor = i == pivot ? 0 : rows[i][pivot] / rows[pivot][pivot];
            for (unsigned j = pivot; j <= p->n; j++)
                rows[i][j] -= factor * rows[pivot][j];
        }
    }
    for (unsigned i = 0; i < p->n; i++)
        best[i] = rows[i][p->n] / rows[i][i];
}

/* Returns false if a bound stopped the move. */
static bool move_towards(problem *p, double *current, const double *best) {
    double step = 1;
    unsigned blocker = p->n;
    for (unsigned i = 0; i < p->n; i++) {
        double bound = fmin(fmax(best[i], 0), 1);
        if (bound != best[i] && (bound - current[i]) / (best[i] - current[i]) < step) {
            step = (bound - current[i]) / (best[i] - current[i]);
            blocker = i;
        }
    }
    for (unsigned i = 0; i < p->n; i++)
        current[i] = fmin(fmax(current[i] + step * (best[i] - current[i]), 0), 1);
    if (blocker == p->n)
        return true;
    current[blocker] = best[blocker] > 1;
    p->is_bound[blocker] = true;
    return false;
}

static bool release_one(problem *p, const double *current) {
    double steepest = 1e-13;
    unsigned chosen = p->n;
    for (unsigned i = 0; i < p->n; i++) {
        double descent = p->target[i];
        for (unsigned j = 0; j < p->n; j++)
            descent -= p->gram[i][j] * current[j];
        double inwards = current[i] == 0 ? descent : -descent;
        if (p->is_bound[i] && inwards > steepest) {
            steepest = inwards;
            chosen = i;
        }
    }
    if (chosen < p->n)
        p->is_bound[chosen] = false;
    return chosen < p->n;
}

static void fit_coefficients(const double *curve, unsigned degree, double *coefficients) {
    enum { MOST_STEPS = 1000 };
    problem p = {.n = degree + 1};
    for (unsigned i = 0; i < STOCHSIM_CURVE_POINTS; i++)
        add_point(&p, place_of_point(i), curve[i]);
    for (unsigned i = 0; i < p.n; i++)
        coefficients[i] = 0.5;
    for (int step = 0; step < MOST_STEPS; step++) {
        double best[MOST];
        solve_free(&p, coefficients, best);
        if (move_towards(&p, coefficients, best) && !release_one(&p, coefficients))
            break;
    }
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
        fill_basis(degree + 1, place_of_point(i), basis);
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
