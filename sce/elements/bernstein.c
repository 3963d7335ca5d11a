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

static void add_point(problem *p, double x, double y) {
    double basis[MOST] = {1};
    for (unsigned degree = 1; degree < p->n; degree++)
        for (unsigned i = degree + 1; i-- > 0;)
            basis[i] = (1 - x) * basis[i] + (i ? x * basis[i - 1] : 0);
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

void bernstein_fit(const double *curve, unsigned degree, double *coefficients) {
    enum { MOST_STEPS = 1000 };
    problem p = {.n = degree + 1};
    for (unsigned i = 0; i < STOCHSIM_CURVE_POINTS; i++)
        add_point(&p, (i + 0.5) / STOCHSIM_CURVE_POINTS, curve[i]);
    for (unsigned i = 0; i < p.n; i++)
        coefficients[i] = 0.5;
    for (int step = 0; step < MOST_STEPS; step++) {
        double best[MOST];
        solve_free(&p, coefficients, best);
        if (move_towards(&p, coefficients, best) && !release_one(&p, coefficients))
            break;
    }
}

stochsim_status stochsim_fit_bernstein(const double *curve, unsigned degree, double *coefficients,
                                       stochsim_error *error) {
    if (degree < 1 || degree > MAX_FIT_DEGREE)
        return INVALID(error, "bernstein: the degree must be from 1 to %d", MAX_FIT_DEGREE);
    for (size_t i = 0; i < STOCHSIM_CURVE_POINTS; i++)
        if (!(fabs(curve[i]) <= 1e9))
            return INVALID(error, "each value of the fitted function must be from -1e9 to 1e9");
    bernstein_fit(curve, degree, coefficients);
    return STOCHSIM_OK;
}
