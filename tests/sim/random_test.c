#include "sim/sources/generator.h"
#include "tests/support.h"

#define VECTOR_UNITS 4
#define WAYS 1
/* clang-format off */
#include "kernels/word_c.h"
#include "kernels/logic.h"
#include "kernels/random.h"
/* clang-format on */

/* From the known-answer file of Random123. */
Test(random, seeding_is_philox) {
    generator zero = start_generator(0, 0, splat(0), splat(0), splat(0), 0);
    cr_expect(zero.x[0] == 0x6627e8d5 && zero.y[1] == 0xe169c58d && zero.z[2] == 0xbc57ac4c);
    generator pi = start_generator(0xa4093822, 0x299f31d0, splat(0x243f6a88), splat(0x85a308d3),
                                   splat(0x13198a2e), 0x03707344);
    cr_expect(pi.x[3] == 0xd16cfe09 && pi.y[0] == 0x94fdcceb && pi.z[0] == 0x5001e420);
    unit_generator host = unit_generator_start(
        (stream_key){0x299f31d0a4093822, 0x13198a2e, 0x85a308d3}, 0x243f6a88, 0x03707344);
    cr_expect(host.x == 0xd16cfe09 && host.y == 0x94fdcceb && host.z == 0x5001e420);
}

/* Worked from the published recurrence with big integers, from the state 1, 2, 3. */
Test(random, draws_are_romu_trio32) {
    const uint32_t first[] = {1U, 1381512577U, 3401580544U, 1616201941U, 1232173000U},
                   thousandth = 3054640024U;
    generator packed = {splat(1), splat(2), splat(3)};
    unit_generator plain = {1, 2, 3};
    for (size_t i = 0; i < 1000; i++) {
        uint32_t drawn = unit_draw(&plain);
        cr_assert_eq(draw(&packed)[2], drawn);
        if (i < COUNT_OF(first) || i == 999)
            cr_expect_eq(drawn, i == 999 ? thousandth : first[i]);
    }
}

enum { N_LANES = 1 << 16 };

/* The correlation of n independent pairs has a standard deviation of 1 / sqrt(n). */
static void expect_independent(const uint64_t *a, const uint64_t *b, size_t n, const char *what) {
    cr_expect_lt(fabs(correlation_of(a, b, n)), SIGMAS / sqrt((double)n), "%s", what);
}

Test(random, lanes_units_sources_frames_trials_and_seeds_are_independent) {
    const stochsim_circuit *circuit = build("output('a', sng(0.5)) output('b', sng(0.5))", "");
    const stochsim_block blocks[] = {{0, 0, 0, N_LANES}, {0, 1, 0, N_LANES}, {1, 0, 0, N_LANES}};
    /* A single cycle shows weak seeding, which a long run would hide. */
    const char *const lengths[] = {"length=1", "length=3", "length=200"};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        const uint64_t *a =
            run_on(engine_of(""), circuit, lengths[i], (layout){blocks, .n_blocks = 3}).counts;
        const uint64_t *reseeded = run_on(engine_of(""), circuit, text("%s seed=2", lengths[i]),
                                          (layout){blocks, .n_blocks = 1})
                                       .counts;
        for (size_t lag = 1; lag <= 2048; lag += lag < 64 ? 1 : lag)
            expect_independent(a, a + lag, N_LANES - lag,
                               text("%s, lanes %zu apart", lengths[i], lag));
        expect_independent(a, a + N_LANES, N_LANES, "frames");
        expect_independent(a, a + 2 * (size_t)N_LANES, N_LANES, "trials");
        expect_independent(a + N_LANES, a + 2 * (size_t)N_LANES, N_LANES, "frame 1 and trial 1");
        expect_independent(a, a + 3 * (size_t)N_LANES, N_LANES, "sources");
        expect_independent(a, reseeded, N_LANES, "seeds");
    }
}

/* A sample variance's relative deviation is sqrt(2 / n). Correlation in time would change it. */
Test(random, counts_are_binomial) {
    const double values[] = {1.0 / 256, 0.3125, 0.5, 0.9921875}, length = 1000;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        double p = values[i], variance = length * p * (1 - p);
        const uint64_t *counts = run_lanes("sng", "length=1000", N_LANES, &p).counts;
        cr_expect_float_eq(mean_of(counts, N_LANES), length * p, SIGMAS * sqrt(variance / N_LANES));
        cr_expect_float_eq(covariance_of(counts, counts, N_LANES) / variance, 1,
                           SIGMAS * sqrt((2 + 1 / variance) / N_LANES));
    }
}
