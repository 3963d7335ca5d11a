/* An active set: solve for the free coefficients, stop at the first bound in the way, and release a
 * bound coefficient when the error falls in its open direction. */
#include "sce/elements/bounded_fit.h"

#include <math.h>

bounded_fit start_bounded_fit(unsigned n, double *room) {
    return (bounded_fit){.n = n, .gram = room, .rows = room + (size_t)n * n};
}

void add_fitted_point(bounded_fit *p, const double *basis, double y, double n_points) {
    for (unsigned i = 0; i < p->n; i++) {
        p->target[i] += basis[i] * y / n_points;
        for (unsigned j = 0; j < p->n; j++)
            p->gram[i * p->n + j] += basis[i] * basis[j] / n_points;
    }
}

/* The free part of the matrix is positive definite, so elimination needs no pivoting. */
static void solve_free(const bounded_fit *p, const double *current, double *best) {
    double(*rows)[p->n + 1] = (double(*)[p->n + 1]) p->rows;
    for (unsigned i = 0; i < p->n; i++) {
        for (unsigned j = 0; j < p->n; j++)
            rows[i][j] = p->is_bound[i] ? i == j : p->gram[i * p->n + j];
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
static bool move_towards(bounded_fit *p, double *current, const double *best) {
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

static bool release_one(bounded_fit *p, const double *current) {
    double steepest = 1e-13;
    unsigned chosen = p->n;
    for (unsigned i = 0; i < p->n; i++) {
        double descent = p->target[i];
        for (unsigned j = 0; j < p->n; j++)
            descent -= p->gram[i * p->n + j] * current[j];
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

void solve_bounded_fit(bounded_fit *p, double *coefficients) {
    enum { MOST_STEPS = 1000 };
    for (unsigned i = 0; i < p->n; i++)
        coefficients[i] = 0.5;
    for (int step = 0; step < MOST_STEPS; step++) {
        double best[MOST_COEFFICIENTS];
        solve_free(p, coefficients, best);
        if (move_towards(p, coefficients, best) && !release_one(p, coefficients))
            break;
    }
}
