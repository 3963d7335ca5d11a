#include "sim/engines/reference/reference.h"
#include "sim/sources/gates.h"
#include "tests/support.h"

/* Runs the gates of a circuit's last source, and gives their largest error in units of the last
 * bit. */
static double worst_error_of_gates(const char *source) {
    enum { LENGTH = 600 };
    const stochsim_circuit *circuit =
        build(text("local x = input('x', {bits = 10}) output('y', sng(x, %s) & sng(x, %s))", source,
                   source),
              "");
    arena memory = {0};
    faulted_circuit gates = {.circuit = circuit};
    sequence starts[2];
    sequences_start(starts, circuit->net.sources.items, 2, (sequence_origin){.length = LENGTH});
    netlist_start(&gates.net, &memory, MAX_PRIMITIVES);
    source_gates maker = start_source_gates(&gates.net, LENGTH);
    starts[1].source->kind->make_gates(&starts[1], &maker);
    reference_unit unit = reference_new(&gates, &(run_numbers){.length = LENGTH}, &memory);
    reference_restart(&unit, (stochsim_block){0});
    double worst = 0;
    for (int cycle = 0; cycle < LENGTH; cycle++) {
        reference_step(&unit);
        worst = fmax(worst, fabs((double)reference_bus(&unit, &maker.number, 0) -
                                 (sequence_next(&starts[1]) >> 22)));
    }
    arena_free(&memory);
    return worst;
}

Test(cost, the_gates_of_a_source_make_its_numbers) {
    const char *exact[] = {"'lfsr'",
                           "'lfsr', {width = 7, steps = 3, zero = true}",
                           "'sobol'",
                           "'sobol', {start = 77, scramble = true}",
                           "'vdc'",
                           "'ramp', {period = 64}",
                           "'clockdiv', {period = 8}",
                           "'rotation', {period = 16}",
                           "'table', {numbers = {0.1, 0.7, 0.35}}"};
    const char *rounded[] = {"'halton'", "'vdc', {base = 7}", "'ramp'", "'clockdiv', {period = 5}",
                             "'rotation', {period = 9}"};
    for (size_t i = 0; i < COUNT_OF(exact); i++)
        cr_expect_eq(worst_error_of_gates(text("source(%s)", exact[i])), 0, "%s", exact[i]);
    /* Each 1 in a counter brings a constant that is rounded down. */
    for (size_t i = 0; i < COUNT_OF(rounded); i++)
        cr_expect_leq(worst_error_of_gates(text("source(%s)", rounded[i])), 9, "%s", rounded[i]);
}

typedef struct {
    stochsim_cost lane;
    stochsim_shared_cost shared;
} costs;

static costs costs_of(const char *circuit, const char *settings) {
    costs found;
    cr_assert_eq(stochsim_estimate_shared_cost(build(circuit, settings), options_of(settings),
                                               &found.lane, &found.shared, NULL),
                 STOCHSIM_OK);
    return found;
}

Test(cost, lanes_share_the_sources) {
    /* Two registers of 16 bits, with three XORs each. Every one of those switches half of the time.
     */
    costs found = costs_of("mul", "source=lfsr lanes=8");
    cr_expect(found.shared.shared_gates == 6 && found.shared.shared_flip_flops == 32);
    cr_expect_float_eq(found.shared.shared_toggles_per_cycle, 19, 1);
    cr_expect_eq(found.shared.gates_per_lane, (double)found.lane.gates - 6 + 0.75);
    cr_expect_eq(found.shared.flip_flops_per_lane, 14 + 4);
    for (size_t i = 0; stochsim_source_at(i + 1); i++) {
        found = costs_of("mul", text("source=%s", stochsim_source_at(i)->name));
        cr_expect_eq(found.shared.uncosted_sources, i < 2 ? 2 : 0);
        cr_expect_eq(found.shared.shared_toggles_per_cycle > 0, i >= 2);
    }
}

Test(cost, voters_count) {
    const char *circuit = "output('y', stream('a') & stream('b'))";
    stochsim_cost plain = costs_of(circuit, "length=1").lane,
                  tmr = costs_of(circuit, "length=1 protect=tmr").lane;
    cr_expect(plain.gates == 1 && tmr.gates == 3 + 2 && tmr.flip_flops == 1 && tmr.cycles == 1);
    /* A counter of three bits is two half adders and an XOR. */
    stochsim_cost tallied = costs_of(circuit, "length=1 protect=repeat:7").lane;
    cr_expect(tallied.gates == 1 + 5 && tallied.flip_flops == 1 + 3 && tallied.cycles == 7);
    stochsim_cost median = costs_of(circuit, "length=7 protect=repeat:3").lane;
    cr_expect(median.gates > 6 + 3 * 2 && median.flip_flops == 3 + 9 && median.cycles == 21);
}

Test(cost, there_is_one_account_of_the_sources) {
    for (size_t i = 0; stochsim_source_at(i + 1); i++) {
        const char *settings = text("source=%s length=100", stochsim_source_at(i)->name);
        costs found = costs_of("mul", settings);
        stochsim_cost alone;
        stochsim_estimate_cost(build("mul", settings), options_of(settings), &alone, NULL);
        cr_expect(alone.gates == found.lane.gates && alone.flip_flops == found.lane.flip_flops);
        cr_expect_eq((double)alone.gates, found.shared.gates_per_lane, "%s", settings);
        cr_expect_eq(alone.source_gates, found.shared.shared_gates, "%s", settings);
        cr_expect_eq(alone.source_flip_flops > 0, i >= 2, "%s", settings);
        cr_expect_eq(alone.ideal_sources, i < 2 ? 2 : 0, "%s", settings);
    }
}

Test(cost, a_long_table_is_no_ideal_source) {
    const char *circuit = "local t = {} for i = 1, 65537 do t[i] = i % 2 / 2 end "
                          "output('y', sng(input('x'), source('table', {numbers = t})))",
               *settings = "length=70000";
    stochsim_cost cost;
    cr_assert_eq(
        stochsim_estimate_cost(build(circuit, settings), options_of(settings), &cost, NULL),
        STOCHSIM_OK);
    cr_expect(cost.ideal_sources == 0 && cost.source_flip_flops == 17);
}

/* A counter for 255 cycles has eight bits. Asking whether it has reached K takes a gate for each
 * bit above the lowest 1 of K. */
Test(cost, the_comparison_of_above_counts) {
    const struct {
        const char *params;
        uint64_t n_gates;
    } cases[] = {{"above = 4.5 / 255", 7},   {"above = 199.5 / 255", 4},
                 {"above = 127.5 / 255", 0}, {"above = 2", 0},
                 {"above = -1", 0},          {"above = -199.5, scale = -255", 4}};
    uint64_t plain = costs_of("output('y', stream('a'))", "length=255").lane.gates;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *circuit = text("output('y', stream('a'), {%s})", cases[i].params);
        cr_expect_eq(costs_of(circuit, "length=255").lane.gates, plain + cases[i].n_gates, "%s",
                     cases[i].params);
    }
    /* More than half of 256 is 129, which is odd, in nine bits. */
    stochsim_cost mask;
    stochsim_estimate_mask_cost(build("output('y', stream('a'))", ""), options_of("length=256"), 0,
                                &mask, NULL, NULL);
    cr_expect_eq(mask.gates, costs_of("output('y', stream('a'))", "length=256").lane.gates + 8);
}

/* Past 32 bits, each further bit of a counter is a half adder, as below that. */
Test(cost, a_wide_counter_counts_whole) {
    const char *circuit =
        "local w = {} for i = 1, 30 do w[i] = stream('a' .. i) end output('y', w)";
    stochsim_cost narrow = costs_of(circuit, "length=3").lane,
                  wide = costs_of(circuit, "length=1023").lane;
    cr_expect(narrow.flip_flops == 32 && wide.flip_flops == 40);
    cr_expect_eq(wide.gates, narrow.gates + 16);
}
