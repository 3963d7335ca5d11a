#include "sim/faults/rate.h"
#include "tests/support.h"

#include <string.h>

enum { N_LANES = 1 << 15 };
static const char TWO_ZEROS[] = "output('a', constant(0)) output('b', constant(0))";

/* The chance that the thresholds give one lane: each hit that survives thinning has 1 in 32. */
static double encoded_rate(double rate) {
    uint32_t words[RATE_WORDS];
    rate_encode(rate, words);
    double each = 1 / 32.0 / (words[RATE_THINNING] + 1.0), hit = words[RATE_DENSE] / 65536.0;
    for (int k = 0; words[RATE_TAIL + k]; k++)
        hit += words[RATE_TAIL + k] * 0x1p-32 * each * pow(1 - each, k);
    return words[RATE_INVERT] ? 1 - hit : hit;
}

Test(faults, thresholds_give_the_rate) {
    for (int step = 0; step <= 150; step++) {
        double rate = pow(10, -step / 10.0);
        cr_expect_float_eq(encoded_rate(rate) / rate, 1, 1e-4, "%g", rate);
        if (rate > 1e-9 && rate < 1)
            cr_expect_float_eq((1 - encoded_rate(1 - rate)) / rate, 1, 1e-4, "1 - %g", rate);
    }
}

/* `excess` is the counts' kurtosis above a normal's, which widens a sample variance's spread. */
static void expect_moments(const uint64_t *counts, double mean, double variance, double excess,
                           const char *what) {
    cr_expect_float_eq(mean_of(counts, N_LANES), mean, SIGMAS * sqrt(variance / N_LANES),
                       "%s: mean", what);
    cr_expect_float_eq(covariance_of(counts, counts, N_LANES) / variance, 1,
                       SIGMAS * sqrt((2 + excess) / N_LANES), "%s: variance", what);
    for (size_t lag = 1; lag <= 33; lag++)
        cr_expect_lt(fabs(correlation_of(counts, counts + lag, N_LANES - lag)),
                     SIGMAS / sqrt(N_LANES), "%s: lanes", what);
    cr_expect_lt(fabs(correlation_of(counts, counts + N_LANES, N_LANES)), SIGMAS / sqrt(N_LANES),
                 "%s: sites", what);
}

/* Independent cycles give a binomial count. The rates reach each way of drawing a mask. */
Test(faults, transient_faults_are_binomial) {
    const double rates[] = {5e-6, 1e-4, 0.01, 0.0625, 0.063, 0.5, 0.9, 0.9999};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        double p = rates[i], length = fmax(512, round(1 / fmin(p, 1 - p))),
               variance = length * p * (1 - p);
        const char *settings = text("fault-rate=%g length=%.0f", p, length);
        expect_moments(run_lanes(TWO_ZEROS, settings, N_LANES, NULL).counts, length * p, variance,
                       1 / variance, settings);
    }
}

Test(faults, set_and_clear_act_one_way) {
    const char *ones = "output('a', constant(1)) output('b', constant(1))";
    expect_moments(
        run_lanes(TWO_ZEROS, "fault-model=set fault-rate=0.1 length=500", N_LANES, NULL).counts, 50,
        45, 0.1, "set");
    expect_moments(
        run_lanes(ones, "fault-model=clear fault-rate=0.1 length=500", N_LANES, NULL).counts, 450,
        45, 0.1, "clear");
    cr_expect_eq(
        mean_of(run_lanes(ones, "fault-model=set fault-rate=0.5 length=500", N_LANES, NULL).counts,
                N_LANES),
        500);
    cr_expect_eq(
        mean_of(run_lanes(TWO_ZEROS, "fault-model=clear fault-rate=0.5 length=500", N_LANES, NULL)
                    .counts,
                N_LANES),
        0);
    cr_expect_eq(
        mean_of(run_lanes(TWO_ZEROS, "fault-rate=1 length=500", N_LANES, NULL).counts, N_LANES),
        500);
}

/* 2 x 2^15 lanes x 2^21 cycles at 1e-9 is a Poisson count of mean 137. */
Test(faults, one_in_a_billion_is_honoured) {
    counted found =
        run_lanes(TWO_ZEROS, "engine=auto fault-rate=1e-9 length=2097152", N_LANES, NULL);
    double expected = 2e-9 * N_LANES * 2097152;
    cr_expect_float_eq(mean_of(found.counts, found.n_counts) * (double)found.n_counts, expected,
                       SIGMAS * sqrt(expected));
}

Test(faults, stuck_lanes_stay_stuck_through_the_frames_of_a_trial) {
    const uint64_t *counts =
        run_lanes(TWO_ZEROS, "fault-model=stuck1 fault-rate=0.1 length=10", N_LANES, NULL).counts;
    expect_moments(counts, 1, 9, 5.2, "stuck1");
    for (size_t i = 0; i < N_LANES; i++)
        if (counts[i] % 10)
            cr_assert_fail("lane %zu was stuck for part of the run", i);
    const stochsim_block blocks[] = {{0, 0, 0, N_LANES}, {0, 7, 0, N_LANES}, {1, 0, 0, N_LANES}};
    counts = run_on(engine_of(""), build("output('a', constant(1))", ""),
                    "fault-model=stuck0 fault-rate=0.3 length=1", (layout){blocks, .n_blocks = 3})
                 .counts;
    cr_expect_float_eq(mean_of(counts, N_LANES), 0.7, SIGMAS * sqrt(0.21 / N_LANES));
    cr_expect_arr_eq(counts, counts + N_LANES, N_LANES * sizeof *counts);
    cr_expect_lt(fabs(correlation_of(counts, counts + 2 * (size_t)N_LANES, N_LANES)),
                 SIGMAS / sqrt(N_LANES));
}

/* A two-state chain's bits, k cycles apart, have the correlation (1 - enter - leave)^k. */
Test(faults, bursts_follow_their_chain_from_the_first_cycle) {
    const double cases[][3] = {{0.1, 8, 400}, {0.3, 1, 400}, {0.02, 50, 2000}, {0.2, 20, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double p = cases[i][0], run = cases[i][1], length = cases[i][2],
               memory = 1 - p / (1 - p) / run - 1 / run, pairs = length;
        for (int k = 1; k < length; k++)
            pairs += 2 * (length - k) * pow(memory, k);
        const char *settings =
            text("fault-model=burst fault-rate=%g burst-length=%g length=%g", p, run, length);
        /* A count of few long bursts is heavy-tailed: about 6 / (the number of bursts). */
        expect_moments(run_lanes(TWO_ZEROS, settings, N_LANES, NULL).counts, length * p,
                       pairs * p * (1 - p), 8, settings);
    }
}

Test(faults, all_readers_see_one_fault_and_signals_keep_their_numbers) {
    const char *circuit = "local x, other = wire('x', sng(0.5)), sng(0.3) output('same', x ~ x) "
                          "output('other', other)";
    counted faulty = run_lanes(circuit, "fault-rate=0.2 fault-sites=x length=99", 100, NULL);
    expect_equal_counts(faulty, run_lanes(circuit, "length=99", 100, NULL), "other wires");
    cr_expect_eq(mean_of(faulty.counts, 100), 0);
}

/* With every bit flipped in every cycle, these can be followed on paper. */
Test(faults, states_and_counters_are_plain_binary) {
    /* 3 -> 4, flipped 3 -> ...: the upper half throughout. */
    cr_expect_eq(run_lanes("output('y', stanh(constant(1), 6))",
                           "fault-rate=1 fault-sites=state length=9", 1, NULL)
                     .counts[0],
                 9);
    /* 3 -> 2, flipped 5 -> 4, flipped 3: never below 3 either, where without faults it falls to 0.
     */
    cr_expect_eq(run_lanes("output('y', stanh(constant(0), 6))",
                           "fault-rate=1 fault-sites=state length=9", 1, NULL)
                     .counts[0],
                 9);
    /* Set to 7 and clamped to 5, so the two top states of 6 give 0 from the second cycle on. */
    cr_expect_eq(run_lanes("output('y', sexp(constant(0), {states = 6, gain = 2}))",
                           "fault-model=set fault-rate=1 fault-sites=state length=9", 1, NULL)
                     .counts[0],
                 1);
    /* Bit 1 of the counter flips five times; all three bits end at 7, which reads as 5. */
    cr_expect_eq(
        run_lanes("output('y', constant(0))", "fault-rate=1 fault-sites=y.count1 length=5", 1, NULL)
            .counts[0],
        2);
    cr_expect_eq(
        run_lanes("output('y', constant(0))", "fault-rate=1 fault-sites=counter length=5", 1, NULL)
            .counts[0],
        5);
}

static const char *selected(const char *patterns) {
    return sites_of_run(build("apps/lib/circuits/fsm.lua", "states=4"),
                        text("length=3 fault-sites=%s", patterns));
}

Test(faults, sites_are_chosen_by_name_glob_and_class) {
    cr_expect_str_eq(
        selected("default"),
        "current previous threshold select1 select2 difference magnitude margin moving ");
    cr_expect_str_eq(selected("inputs"), "current previous threshold select1 select2 ");
    cr_expect_str_eq(selected("m*+select?"), "select1 select2 magnitude margin moving ");
    cr_expect_str_eq(selected("state+counter"), "magnitude.state0 magnitude.state1 moving.state0 "
                                                "moving.state1 moving.count0 moving.count1 ");
    cr_expect(strstr(selected("current+nothing"), "'nothing' matches nothing") &&
              strstr(selected("nothing"), "select2, difference"));
}
