#include "sim/engines/reference.h"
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
