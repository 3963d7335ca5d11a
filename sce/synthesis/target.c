#include "sce/synthesis/target.h"

#include <math.h>
#include <string.h>

static stochsim_status name_variables(const stochsim_synthesis_request *request, target_function *t,
                                      stochsim_error *error) {
    static const char *const LOCALS[] = {"x", "y", "z"};
    if (!request->formula == !request->model)
        return INVALID(error, "give a formula or a model to approximate");
    if (request->model && request->n_variables > STOCHSIM_MAX_VARIABLES)
        return INVALID(error, "the function has %zu variables, and the limit is %d",
                       request->n_variables, STOCHSIM_MAX_VARIABLES);
    for (size_t i = 0; i < COUNT_OF(LOCALS); i++)
        if (request->formula ? formula_names(request->formula, LOCALS[i])
                             : i < request->n_variables)
            t->head.variables[t->head.n_variables++] =
                (variable){.name = request->model && request->names ? request->names[i] : LOCALS[i],
                           .local = LOCALS[i],
                           .high = 1};
    return STOCHSIM_OK;
}

static stochsim_status read_domain(const stochsim_synthesis_request *request, target_function *t,
                                   stochsim_error *error) {
    size_t n_ends = request->n_domain_ends;
    if (n_ends && n_ends != 2 && n_ends != 2 * t->head.n_variables)
        return INVALID(
            error,
            "the domain needs two ends, for all of the %zu variables or for each, but has %zu",
            t->head.n_variables, n_ends);
    for (size_t i = 0; n_ends && i < t->head.n_variables; i++) {
        variable *v = &t->head.variables[i];
        v->low = request->domain[2 * i % n_ends];
        v->high = request->domain[2 * i % n_ends + 1];
        if (!(v->low < v->high) || !isfinite(v->high - v->low))
            return INVALID(error, "the domain of %s must be two finite numbers, the lower first",
                           v->name);
    }
    return STOCHSIM_OK;
}

static void lay_points(target_function *t, bool has_lower_ends) {
    static const size_t N_STEPS[] = {1, 1000, 32, 10};
    size_t n_steps = N_STEPS[t->head.n_variables];
    t->n_points = 1;
    for (size_t i = 0; i < t->head.n_variables; i++)
        t->n_points *= n_steps;
    for (size_t point = 0; point < t->n_points; point++) {
        for (size_t i = 0, rest = point; i < t->head.n_variables; i++, rest /= n_steps) {
            const variable *v = &t->head.variables[i];
            t->places[i][point] =
                (double)(rest % n_steps + !has_lower_ends) / (double)(n_steps - has_lower_ends);
            t->inputs[i][point] = fmin(v->low + t->places[i][point] * (v->high - v->low), v->high);
        }
    }
}

static stochsim_status evaluate_function(const stochsim_synthesis_request *request,
                                         target_function *t, stochsim_error *error) {
    double values[STOCHSIM_MAX_VARIABLES * MOST_POINTS];
    stochsim_model_batch batch = {.n_points = t->n_points, .values = values, .exact = t->wanted};
    for (size_t i = 0; i < t->head.n_variables; i++)
        memcpy(values + i * t->n_points, t->inputs[i], t->n_points * sizeof *values);
    for (size_t point = 0; point < t->n_points; point++)
        t->wanted[point] = NAN;
    stochsim_error cause = {"the function failed"};
    stochsim_status status = request->formula ? evaluate_formula(&t->head, &batch, &cause)
                                              : request->model(request->context, &batch, &cause);
    return status == STOCHSIM_OK ? status : FAIL(error, status, "%s", cause.message);
}

/* Then its square is finite too. */
static bool is_moderate(double value) {
    return fabs(value) < 1e150;
}

/* A function that stays from 0 to 1 is its own probability. `at_lower_end` may be NaN. */
static stochsim_status find_range(target_function *t, double at_lower_end, stochsim_error *error) {
    const double rounding = 1e-9;
    double least = at_lower_end, greatest = at_lower_end, sum_of_squares = 0;
    for (size_t point = 0; point < t->n_points; point++) {
        double value = t->wanted[point];
        if (!is_moderate(value)) {
            describe_error(error, "the function has no finite value");
            for (size_t i = 0; i < t->head.n_variables; i++)
                extend_error(error, "%s %s = %g", i ? "," : " at", t->head.variables[i].name,
                             t->inputs[i][point]);
            return STOCHSIM_INVALID;
        }
        least = fmin(least, value);
        greatest = fmax(greatest, value);
        sum_of_squares += value * value;
    }
    bool is_probability = least > -rounding && greatest < 1 + rounding;
    t->offset = is_probability ? 0 : least;
    t->scale = is_probability || least == greatest ? 1 : greatest - least;
    t->norm = sum_of_squares > 0 ? sqrt(sum_of_squares / (double)t->n_points) / t->scale : 1;
    for (size_t point = 0; point < t->n_points; point++)
        t->wanted[point] = (t->wanted[point] - t->offset) / t->scale;
    return STOCHSIM_OK;
}

stochsim_status sample_target(const stochsim_synthesis_request *request, target_function *target,
                              stochsim_error *error) {
    *target = (target_function){.head.formula = request->formula};
    TRY(name_variables(request, target, error));
    TRY(read_domain(request, target, error));
    lay_points(target, true);
    TRY(evaluate_function(request, target, error));
    bool has_all_values = true;
    for (size_t point = 0; point < target->n_points; point++)
        has_all_values &= is_moderate(target->wanted[point]);
    double at_lower_end = is_moderate(target->wanted[0]) ? target->wanted[0] : NAN;
    if (target->head.n_variables == 1 || !has_all_values) {
        lay_points(target, false);
        TRY(evaluate_function(request, target, error));
    }
    return find_range(target, at_lower_end, error);
}

double relative_distance(const target_function *target, const double *a, const double *b) {
    double sum = 0;
    for (size_t point = 0; point < target->n_points; point++)
        sum += (a[point] - b[point]) * (a[point] - b[point]);
    return sqrt(sum / (double)target->n_points) / target->norm;
}
