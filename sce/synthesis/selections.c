#include "sce/synthesis/selections.h"

#include "sce/elements/bernstein.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_STATES = 64 };

unsigned least_size(synthesis_method method) {
    return method == METHOD_RESC ? 1 : 2;
}

unsigned greatest_size(synthesis_method method, size_t n_variables) {
    static const unsigned MOST_CHOICES[] = {1, MOST_STATES, 11, 5}; /* Within MOST_COEFFICIENTS. */
    unsigned n_choices = MOST_CHOICES[n_variables];
    return method == METHOD_RESC ? MIN(n_choices - 1, MAX_FIT_DEGREE) : n_choices;
}

/* In a saturating counter's steady state, each state is x / (1 - x) times as likely as the one
 * below. */
static void fill_state_chances(unsigned n_states, double x, double *chances) {
    double ratio = fmin(x, 1 - x) / fmax(x, 1 - x), weight = 1, total = 0;
    for (unsigned i = 0; i < n_states; i++) {
        chances[x <= 0.5 ? i : n_states - 1 - i] = weight;
        total += weight;
        weight *= ratio;
    }
    for (unsigned i = 0; i < n_states; i++)
        chances[i] /= total;
}

/* Gives the chance that each constant is selected at a point, and returns their number. */
static unsigned fill_chances(const target_function *target, const fitted_circuit *fitted,
                             size_t point, double *chances) {
    unsigned n_choices = fitted->size + (fitted->method == METHOD_RESC), n_constants = 1;
    chances[0] = 1;
    for (size_t v = 0; v < target->head.n_variables; v++, n_constants *= n_choices) {
        double own[MOST_STATES] = {0};
        double x = target->places[v][point];
        if (fitted->method == METHOD_RESC)
            fill_bernstein_basis(n_choices, x, own);
        else
            fill_state_chances(n_choices, ((1 - x) * fitted->up_at_0 + x * fitted->up_at_1) / 16,
                               own);
        for (unsigned choice = n_choices; choice-- > 0;)
            for (unsigned i = 0; i < n_constants; i++)
                chances[choice * n_constants + i] = chances[i] * own[choice];
    }
    return n_constants;
}

static stochsim_status fit_constants(const target_function *target, fitted_circuit *fitted,
                                     stochsim_error *error) {
    /* Neighbouring states have nearly the same curve. This small pull towards 1/2 keeps the matrix
     * positive definite. */
    const double pull = 1e-11;
    double chances[MOST_COEFFICIENTS];
    unsigned n = fitted->n_constants = fill_chances(target, fitted, 0, chances);
    double *room = calloc(BOUNDED_FIT_ROOM(n) + 1, sizeof *room);
    if (!room)
        return NO_MEMORY(error);
    bounded_fit fit = start_bounded_fit(n, room);
    for (size_t point = 0; point < target->n_points; point++) {
        fill_chances(target, fitted, point, chances);
        add_fitted_point(&fit, chances, target->wanted[point], (double)target->n_points);
    }
    for (unsigned i = 0; i < n; i++) {
        fit.gram[i * n + i] += pull;
        fit.target[i] += pull / 2;
    }
    solve_bounded_fit(&fit, fitted->constants);
    free(room);
    for (unsigned i = 0; i < n; i++)
        fitted->constants[i] =
            ldexp(rint(ldexp(fitted->constants[i], (int)fitted->n_bits)), -(int)fitted->n_bits);
    for (size_t point = 0; point < target->n_points; point++) {
        fill_chances(target, fitted, point, chances);
        fitted->probabilities[point] = 0;
        for (unsigned i = 0; i < n; i++)
            fitted->probabilities[point] += chances[i] * fitted->constants[i];
    }
    fitted->error = relative_distance(target, fitted->probabilities, target->wanted);
    return STOCHSIM_OK;
}

/* A long counter stays at one end unless its input is near 1/2. So it does better on an input that
 * has been narrowed towards that. */
stochsim_status fit_selection(const target_function *target, fitted_circuit *fitted, double bound,
                              stochsim_error *error) {
    static const unsigned NARROWINGS[] = {0, 4, 6, 7, 8};
    enum { N_NARROWINGS = COUNT_OF(NARROWINGS), MOST_NARROWED_CONSTANTS = 32 };
    fitted->up_at_0 = 0;
    fitted->up_at_1 = 16;
    TRY(fit_constants(target, fitted, error));
    if (fitted->method == METHOD_RESC || (isfinite(bound) && fitted->error <= bound) ||
        (fitted->n_constants > MOST_NARROWED_CONSTANTS && target->head.n_variables > 1))
        return STOCHSIM_OK;
    fitted_circuit narrowed = *fitted;
    for (size_t i = 1; i + 1 < (size_t)N_NARROWINGS * N_NARROWINGS; i++) {
        narrowed.up_at_0 = NARROWINGS[i % N_NARROWINGS];
        narrowed.up_at_1 = 16 - NARROWINGS[i / N_NARROWINGS];
        TRY(fit_constants(target, &narrowed, error));
        if (narrowed.error < fitted->error)
            *fitted = narrowed;
    }
    return STOCHSIM_OK;
}
