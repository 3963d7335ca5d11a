#include "sim/sources/kinds/lfsr/register.h"
#include "sim/sources/sequence.h"
#include "tests/support.h"

#include <string.h>

static sequence *start(const char *description, size_t n_sources, stream_key key) {
    stochsim_error error;
    number_source *sources = test_alloc(n_sources, sizeof *sources);
    for (size_t i = 0; i < n_sources; i++)
        cr_assert_eq(source_parse(&sources[i], description, &error), STOCHSIM_OK, "%s",
                     error.message);
    for (size_t i = 0; i < n_sources; i++)
        sources[i].n_bits_used = 16;
    cr_assert_eq(sources_finish(sources, n_sources, &error), STOCHSIM_OK, "%s", error.message);
    sequence *sequences = test_alloc(n_sources, sizeof *sequences);
    sequences_start(sequences, sources, n_sources, (sequence_origin){.key = key, .length = 1000});
    return sequences;
}

static const stream_key FIRST = {1, 0, 0};

static uint64_t period_of(lfsr r) {
    uint64_t period = 1;
    for (uint32_t state = lfsr_advance(r, 1); state != 1; state = lfsr_advance(r, state))
        period++;
    return period;
}

/* Short registers are stepped round. That also checks the algebraic test, which covers the long
 * ones. */
Test(sources, default_lfsr_taps_are_maximal) {
    for (uint32_t width = 3; width <= 32; width++) {
        lfsr r = lfsr_of(start(text("lfsr:width=%u", width), 1, FIRST));
        cr_expect(lfsr_has_full_period(r), "width %u", width);
        if (width <= 22) {
            cr_expect_eq(period_of(r), low_bits(width), "width %u", width);
            cr_expect_eq(period_of(lfsr_of(start(text("lfsr:width=%u:zero", width), 1, FIRST))),
                         1U << width);
        }
    }
    for (uint32_t taps = 128; taps < 256; taps++) {
        for (uint32_t steps = 1; steps <= 3; steps++) {
            lfsr r = {8, taps, steps, false, lfsr_feedback_mask(8, taps)};
            cr_expect_eq(lfsr_has_full_period(r), period_of(r) == 255, "taps %x, steps %u", taps,
                         steps);
        }
    }
}

Test(sources, a_leap_equals_its_single_steps) {
    for (uint32_t width = 3; width <= 32; width++) {
        for (uint32_t steps = 2; steps <= 64; steps++) {
            uint32_t taps = lfsr_default_taps(width), first = 0x9e3779b9U * steps >> (32 - width);
            lfsr r = {width, taps, 1, false, lfsr_feedback_mask(width, taps)};
            uint32_t state = first;
            for (uint32_t step = 0; step < steps; step++)
                state = lfsr_advance(r, state);
            r.steps = steps;
            cr_assert_eq(lfsr_advance(r, first), state, "%u, %u", width, steps);
        }
    }
}

Test(sources, unseeded_lfsrs_take_distinct_seeds) {
    for (uint32_t trial = 0; trial < 20; trial++) {
        sequence *all = start("lfsr:width=4", 15, (stream_key){trial + 1, trial % 2 * trial, 0});
        uint32_t seen = 0;
        for (size_t i = 0; i < 15; i++)
            seen |= 1U << all[i].state;
        cr_expect_eq(seen, 0xfffe);
        if (trial % 2 == 0)
            cr_expect_eq(all[0].state, trial % 15 + 1,
                         "in trial 0 the first starts at the run's seed");
    }
}

/* Any 2^k points from the start fall one into each interval of 2^-k; for dimensions 1 and 2, one
 * into each box of that area. Scrambling keeps both. */
Test(sources, sobol_points_are_evenly_spread) {
    enum { BITS = 14, N_POINTS = 1 << BITS };
    for (int scrambled = 0; scrambled < 2; scrambled++) {
        sequence *all = start(scrambled ? "sobol:scramble" : "sobol", 1024, FIRST);
        uint32_t(*points)[N_POINTS] = test_alloc(3, sizeof *points);
        for (size_t d = 0; d < 1024; d++) {
            bool seen[N_POINTS] = {false};
            for (size_t t = 0; t < N_POINTS; t++)
                seen[(points[MIN(d, 2)][t] = sequence_next(&all[d])) >> (32 - BITS)] = true;
            cr_assert_null(memchr(seen, 0, sizeof seen), "dimension %zu", d + 1);
        }
        for (unsigned k = 1; k < BITS; k++) {
            bool seen[N_POINTS] = {false};
            for (size_t t = 0; t < N_POINTS; t++)
                seen[points[0][t] >> (32 - k) << (BITS - k) | points[1][t] >> (32 - BITS + k)] =
                    true;
            cr_assert_null(memchr(seen, 0, sizeof seen));
        }
    }
}

static void expect_numbers(sequence *s, double denominator, const double *numerators,
                           size_t n_numbers) {
    for (size_t t = 0; t < n_numbers; t++)
        cr_expect_eq(sequence_next(s), (uint32_t)(numerators[t] * 0x1p32 / denominator),
                     "%s, cycle %zu", source_name(s->source), t);
}

Test(sources, sequences_start_as_on_paper) {
    expect_numbers(start("vdc", 1, FIRST), 8, (double[]){0, 4, 2, 6, 1, 5}, 6);
    expect_numbers(start("halton", 3, FIRST) + 1, 9, (double[]){0, 3, 6, 1, 4, 7}, 6);
    expect_numbers(start("halton", 3, FIRST) + 2, 25, (double[]){0, 5, 10, 15, 20, 1}, 6);
    expect_numbers(start("sobol", 1, FIRST), 8, (double[]){0, 4, 6, 2, 3, 7}, 6);
    expect_numbers(start("sobol:start=3", 1, FIRST), 8, (double[]){2, 3, 7, 5}, 4);
    expect_numbers(start("ramp", 1, FIRST), 1000, (double[]){0, 1, 2}, 3);
    expect_numbers(start("ramp:period=3:centred", 1, FIRST), 6, (double[]){1, 3 - 0x1p-31, 5, 1},
                   4);
    expect_numbers(start("ramp:period=3", 1, FIRST), 3, (double[]){0, 1, 2, 0}, 4);
    expect_numbers(start("clockdiv:period=3", 2, FIRST) + 1, 3, (double[]){0, 0, 0, 1, 1, 1, 2}, 7);
    expect_numbers(start("rotation:period=3", 2, FIRST) + 1, 3, (double[]){0, 1, 2, 2, 0, 1, 1}, 7);
}

Test(sources, clock_division_and_rotation_multiply_exactly) {
    for (int a = 0; a <= 16; a += 3) {
        for (int b = 0; b <= 16; b++) {
            const double values[] = {a / 16.0, b / 16.0};
            cr_expect_eq(
                run_lanes("mul", "source=clockdiv:period=16 length=256", 1, values).counts[0],
                (uint64_t)(a * b));
            cr_expect_eq(
                run_lanes("mul", "source=rotation:period=16 length=256", 1, values).counts[0],
                (uint64_t)(a * b));
        }
    }
}

Test(sources, rewired_sources_keep_their_values_and_change_their_pairing) {
    const char *circuit =
        "local r = source('ramp', {period = 16})"
        "output('inverted', sng(0.75, r) & sng(0.5, invert(r)))"
        "output('permuted', sng(0.5, r) & sng(0.5, permute(r, {2, 1})))"
        "output('delayed', sng(0.5, r) & sng(0.5, delay(r, 3)))"
        "output('listed', sng(0.5, source('table', {numbers = {1, 2, 3, 0}, bits = 2})))";
    const uint64_t *counts = run_lanes(circuit, "length=32", 1, NULL).counts;
    /* The delayed number is 0 in the first three cycles, and then overlaps for 5 cycles in 16. */
    cr_expect_arr_eq(counts, ((uint64_t[]){8, 8, 13, 16}), 4 * sizeof *counts);
}

Test(sources, what_a_seed_and_a_trial_change) {
    static const struct {
        const char *source;
        bool varies, varies_by_frame;
    } KINDS[] = {{"shared", true, true},  {"sobol:scramble", true, true},
                 {"lfsr", true, false},   {"lfsr:seed=9", false, false},
                 {"sobol", false, false}, {"halton", false, false},
                 {"vdc", false, false},   {"ramp", false, false}};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        uint32_t first = sequence_next(start(KINDS[i].source, 1, FIRST));
        cr_expect_eq(sequence_next(start(KINDS[i].source, 1, (stream_key){2, 0, 0})) != first,
                     KINDS[i].varies);
        cr_expect_eq(sequence_next(start(KINDS[i].source, 1, (stream_key){1, 1, 0})) != first,
                     KINDS[i].varies);
        cr_expect_eq(sequence_next(start(KINDS[i].source, 1, (stream_key){1, 0, 1})) != first,
                     KINDS[i].varies_by_frame);
    }
}

Test(sources, seeking_gives_the_numbers_of_stepping) {
    for (size_t i = 0; source_kind_at(i); i++) {
        if (source_kind_at(i)->is_per_lane || source_kind_at(i)->takes_numbers)
            continue;
        sequence stepped = start(source_kind_at(i)->topic.name, 2, FIRST)[1], sought = stepped;
        for (uint32_t cycle = 0; cycle < 777; cycle++)
            sequence_next(&stepped);
        sequence_seek(&sought, 777);
        cr_expect_eq(sequence_next(&sought), sequence_next(&stepped), "%s",
                     source_name(sought.source));
    }
}
