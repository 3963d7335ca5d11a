/* The start states of unseeded LFSRs, judged by what circuits then compute. */
#include "tests/support.h"

#include <string.h>

static const char PRODUCT[] =
    "local B, y = {coding = 'bipolar'} "
    "for i = 1, param('n', 2) do local s = sng(input('x' .. i, B)) y = y and mul(y, s, B) or s end "
    "output('y', y, B)";

enum { N_TRIALS = 300, LENGTH = 1024 };

/* The trials in which a product of equal values is further off than ideal numbers can explain. */
static size_t count_wrong_products(size_t n_streams, double value) {
    const double values[] = {value, value, value, value, value, value, value, value};
    const char *settings = text("source=lfsr:steps=16 length=%d n=%zu", LENGTH, n_streams);
    stochsim_block *blocks = test_alloc(N_TRIALS, sizeof *blocks);
    for (uint32_t trial = 0; trial < N_TRIALS; trial++)
        blocks[trial] = (stochsim_block){.trial = trial, .n_lanes = 1};
    counted found = run_on(engine_of("engine=single"), build(PRODUCT, settings), settings,
                           (layout){blocks, N_TRIALS, .values = values});
    size_t n_wrong = 0;
    for (size_t trial = 0; trial < N_TRIALS; trial++) {
        double product = 2 * (double)found.counts[trial] / LENGTH - 1;
        n_wrong += fabs(product - pow(value, (double)n_streams)) > SIGMAS / sqrt(LENGTH);
    }
    return n_wrong;
}

Test(starts, products_of_up_to_eight_streams_are_sound) {
    for (size_t n_streams = 2; n_streams <= 8; n_streams++) {
        cr_expect_eq(count_wrong_products(n_streams, 0), 0, "%zu", n_streams);
        cr_expect_eq(count_wrong_products(n_streams, 0.5), 0, "%zu", n_streams);
    }
}

static double product_of(const char *settings, double value) {
    const double values[] = {value, value, value, value};
    return 2 * (double)run_lanes(PRODUCT, settings, 1, values).counts[0] / 8192 - 1;
}

Test(starts, unsound_first_states_are_replaced) {
    static const struct {
        const char *settings;
        double value, product;
    } CASES[] = {{"source=lfsr:steps=16 seed=39 n=4", 0, 0},
                 {"source=lfsr:steps=16:seed=3", 0.5, 0.25},
                 {"source=lfsr:width=31", -0.5, 0.25}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        double allowed = SIGMAS / sqrt(8192);
        cr_expect_float_eq(product_of(CASES[i].settings, CASES[i].value), CASES[i].product, allowed,
                           "%s", CASES[i].settings);
    }
}

Test(starts, the_first_register_nearly_always_starts_at_the_seed) {
    size_t n_changed = 0;
    for (int seed = 1; seed <= 500; seed++) {
        const char *settings = text("source=lfsr length=100 seed=%d", seed);
        counted unseeded = run_lanes(text("output('y', sng(input('x'), source('%s')))", "lfsr"),
                                     settings, 32, NULL);
        counted seeded = run_lanes(
            text("output('y', sng(input('x'), source('%s')))", text("lfsr:seed=%d", seed)),
            settings, 32, NULL);
        n_changed += memcmp(unseeded.counts, seeded.counts, 32 * sizeof(uint64_t)) != 0;
    }
    cr_expect_leq(n_changed, 5);
}

/* The error of ideal numbers has a deviation of 1 / sqrt(LENGTH) at most. */
Test(starts, narrow_and_wide_registers_are_sound_in_every_trial) {
    static const char *const CASES[] = {"source=lfsr:width=10 n=4", "source=lfsr:width=31 n=2"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const stochsim_circuit *circuit = build(PRODUCT, CASES[i]);
        for (uint32_t trial = 0; trial < 60; trial++) {
            counted found = run_on(engine_of("engine=single"), circuit, text("length=%d", LENGTH),
                                   (layout){&(stochsim_block){.trial = trial, .n_lanes = 1}, 1,
                                            .values = (double[]){-0.5, -0.5, 0.5, 0}});
            cr_expect_float_eq(2 * (double)found.counts[0] / LENGTH - 1, i ? 0.25 : 0,
                               SIGMAS / sqrt(LENGTH), "%s, trial %u", CASES[i], trial);
        }
    }
}
