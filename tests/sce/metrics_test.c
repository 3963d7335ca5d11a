#include "tests/support.h"

#include <string.h>

enum { N_LANES = 70, ROW = 4 };

/* Every lane has the pattern, repeated, but for the last, which is all ones. */
static stochsim_streams streams_of(const char *pattern, uint32_t n_cycles) {
    uint32_t *words = test_alloc((size_t)n_cycles * ROW, sizeof *words);
    for (size_t cycle = 0; cycle < n_cycles; cycle++) {
        memset(words + cycle * ROW, pattern[cycle % strlen(pattern)] == '1' ? 0xff : 0,
               ROW * sizeof *words);
        words[cycle * ROW + (N_LANES - 1) / 32] |= 1U << (N_LANES - 1) % 32;
    }
    return (stochsim_streams){words, N_LANES, n_cycles, ROW};
}

static const double *all_at(double value) {
    double *values = test_alloc(N_LANES, sizeof *values);
    for (size_t i = 0; i < N_LANES; i++)
        values[i] = value;
    return values;
}

/* The pairs are from Alaghi and Hayes's definition, worked on paper. */
Test(metrics, correlation_of_many_lanes) {
    static const struct {
        const char *a, *b;
        double scc, zce;
    } CASES[] = {{"11110000", "11001100", 0, 0},
                 {"11110000", "11000000", 1, 0.125},
                 {"11110000", "00001111", -1, -0.25},
                 {"11110000", "11101000", 0.5, 0.125}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        double scc[N_LANES], zce[N_LANES];
        stochsim_streams a = streams_of(CASES[i].a, 8), b = streams_of(CASES[i].b, 8);
        cr_assert_eq(stochsim_correlate(&a, &b, scc, zce, NULL), STOCHSIM_OK);
        for (size_t lane = 0; lane < N_LANES - 1; lane++)
            cr_assert(scc[lane] == CASES[i].scc && zce[lane] == CASES[i].zce, "case %zu: %g, %g", i,
                      scc[lane], zce[lane]);
        cr_expect_eq(scc[N_LANES - 1], 0);
        b.n_cycles--;
        cr_expect_eq(stochsim_correlate(&a, &b, scc, NULL, NULL), STOCHSIM_INVALID);
    }
}

Test(metrics, progressive_error_follows_the_count) {
    double errors[4][N_LANES];
    stochsim_streams s = streams_of("1000", 4);
    cr_assert_eq(stochsim_progressive_error(&s, true, all_at(-0.5), *errors, NULL), STOCHSIM_OK);
    cr_expect(errors[0][40] == 1.5 && errors[1][40] == 0.5 && errors[3][40] == 0 &&
              errors[3][N_LANES - 1] == 1.5);
}

/* After l bits of 1010..., the error is 1 / (2 l) for odd l, so the last above 0.05 is at l = 9.
 * The best stream of this value settles in 10 cycles by the paper's reckoning. */
Test(metrics, stability_of_the_papers_example) {
    double stability[N_LANES], normalised[N_LANES];
    stochsim_streams s = streams_of("10", 32);
    for (int bipolar = 0; bipolar < 2; bipolar++) {
        cr_assert_eq(stochsim_stability(&s, bipolar, all_at(bipolar ? 0 : 0.5),
                                        bipolar ? 0.1 : 0.05, stability, normalised, NULL),
                     STOCHSIM_OK);
        cr_expect(stability[33] == 23 / 32.0 && normalised[33] == 23 / 22.0 &&
                  stability[N_LANES - 1] == 0);
    }
    cr_assert_eq(stochsim_stability(&s, false, all_at(1), 0.05, stability, normalised, NULL),
                 STOCHSIM_OK);
    cr_expect(stability[N_LANES - 1] == 31 / 32.0 && normalised[N_LANES - 1] == 1);
    cr_assert_eq(stochsim_stability(&s, false, all_at(0.5), 0, NULL, normalised, NULL),
                 STOCHSIM_OK);
    cr_expect(isnan(normalised[0]));
}
