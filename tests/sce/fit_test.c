#include "tests/support.h"

#include <math.h>
#include <string.h>

static const char *const WAYS_TO_FIT[] = {
    "output('y', resc(input('x'), {fit = f, degree = degree}))",
    "output('y', resc(input('x'), {coefficients = bernstein(f, degree)}))"};

Test(fit, a_function_that_leaves_the_unit_interval_is_refused) {
    static const char *const FUNCTIONS[][2] = {
        {"math.exp", "is 2.718"},
        {"function(x) return x - 0.01 end", "is -0.0099"},
        {"function(x) return math.sqrt(x - 0.5) end", "not nan"}};
    for (size_t way = 0; way < COUNT_OF(WAYS_TO_FIT); way++) {
        for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
            const char *lua = text("local f, degree = %s, 6 %s", FUNCTIONS[i][0], WAYS_TO_FIT[way]);
            stochsim_circuit *circuit = NULL;
            stochsim_error error;
            cr_assert_eq(
                stochsim_circuit_from_lua("c", lua, strlen(lua), options_of(""), &circuit, &error),
                STOCHSIM_INVALID);
            cr_expect(strstr(error.message, FUNCTIONS[i][1]), "%s", error.message);
        }
    }
    static double curve[STOCHSIM_CURVE_POINTS];
    for (size_t i = 0; i < STOCHSIM_CURVE_POINTS; i++)
        curve[i] = exp(((double)i + 0.5) / STOCHSIM_CURVE_POINTS);
    cr_expect_eq(stochsim_fit_bernstein(curve, 1, (double[2]){0}, NULL), STOCHSIM_INVALID);
}

/* The best line through |2 x - 1| is the constant 1/2, whose RMS error is 1 / sqrt(12). */
Test(fit, a_poor_fit_states_its_error) {
    for (size_t way = 0; way < COUNT_OF(WAYS_TO_FIT); way++) {
        const char *warning = stochsim_warning_at(
            build(text("local f, degree = function(x) return math.abs(2 * x - 1) end, 1 %s",
                       WAYS_TO_FIT[way]),
                  ""),
            0);
        cr_expect(warning && strstr(warning, "RMS error of 0.29 and a worst error of 0.5"), "%s",
                  warning);
        cr_expect_null(stochsim_warning_at(
            build(text("local f, degree = function(x) return x ^ 0.45 end, 6 %s", WAYS_TO_FIT[way]),
                  ""),
            0));
    }
}
