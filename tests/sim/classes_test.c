/* The classes source, value and gate, multiples of the rate, and the scope of a chip. */
#include "sim/netlist/lower.h"
#include "tests/support.h"

#include <string.h>

enum { N_LANES = 1 << 14, N_TRIALS = 4000 };

static const char *selected(const char *circuit, const char *settings) {
    return sites_of_run(build(circuit, settings), settings);
}

Test(classes, old_terms_select_what_they_did) {
    const char *circuit = "output('y', stanh(sng(input('x', {bits = 2})), 4))";
    const char *old = "x y y.state0 y.state1 y.count0 y.count1 ";
    cr_expect_str_eq(selected(circuit, "source=lfsr length=3 fault-sites=all"), old);
    cr_expect_str_eq(selected(circuit, "source=lfsr length=3 fault-sites=*+*.*"), old);
    cr_expect_str_eq(selected(circuit, "source=lfsr:width=3 fault-sites=source+value"),
                     "x.value0 x.value1 x.value2 lfsr1.bit0 lfsr1.bit1 lfsr1.bit2 ");
    cr_expect_str_eq(selected(circuit, "source=sobol length=8 fault-sites=source"),
                     "sobol1.bit0 sobol1.bit1 sobol1.index0 sobol1.index1 sobol1.index2 ");
    cr_expect_str_eq(selected(circuit, "source=ramp:period=4 fault-sites=source"),
                     "ramp1.index0 ramp1.index1 ");
    cr_expect(strstr(selected(circuit, "fault-sites=source"), "no registers"));
    cr_expect(
        strstr(selected("output('y', stream('s'))", "fault-sites=source"), "it has no source"));
}

Test(classes, a_glob_leaves_out_sites_of_every_class) {
    const char *circuit = "output('y', ~stream('s'))";
    cr_expect(strstr(selected(circuit, "length=3 fault-sites=gate"), "y.count.gate0"));
    cr_expect_str_eq(selected(circuit, "length=3 fault-sites=gate+counter+*.count*@0"), "y.gate0 ");
    cr_expect_str_eq(selected(circuit, "length=3 fault-sites=*.count*@0+gate"), "y.gate0 ");
}

Test(classes, an_ambiguous_term_is_an_error_that_gives_both_spellings) {
    const char *circuit = "local a = wire('a', sng(input('x', {bits = 1}))) wire('value', ~a) "
                          "wire('a@2', ~a) wire('state', ~a) output('y', a) cycles(1)";
    const char *refusal = selected(circuit, "fault-sites=value");
    cr_expect(strstr(refusal, "[[:value:]]") && strstr(refusal, "\\value"), "%s", refusal);
    cr_expect_str_eq(selected(circuit, "fault-sites=\\value"), "value ");
    cr_expect_str_eq(selected(circuit, "fault-sites=[[:value:]]"), "x.value0 x.value1 ");
    refusal = selected(circuit, "fault-sites=a@2");
    cr_expect(strstr(refusal, "a\\@2") && strstr(refusal, "a@02"), "%s", refusal);
    cr_expect_str_eq(selected(circuit, "fault-sites=a\\@2"), "a@2 ");
    cr_expect_str_eq(selected(circuit, "fault-sites=a@02"), "a ");
    cr_expect_str_eq(selected(circuit, "fault-sites=a@2@2"), "a@2 ");
    cr_expect_str_eq(selected(circuit, "fault-sites=\\state"), "state ");
    cr_expect(strstr(selected(circuit, "fault-sites=a@fast"), "multiple of the rate"));

    circuit = "local b = wire('gate', bits(input('x', {bits = 2}))) wire('all', ~b[1]) "
              "wire('all#2', ~b[1]) wire('y#1', ~b[1]) output('y', wire('default', ~b[2]))";
    const char *const AMBIGUOUS[] = {"gate", "all", "default@2", "\\all#2 protect=tmr"};
    for (size_t i = 0; i < COUNT_OF(AMBIGUOUS); i++)
        cr_expect(strstr(selected(circuit, text("fault-sites=%s", AMBIGUOUS[i])), "is both"), "%s",
                  AMBIGUOUS[i]);
    cr_expect_str_eq(selected(circuit, "fault-sites=\\gate"), "gate_0 gate_1 ");
    cr_expect_str_eq(selected(circuit, "fault-sites=\\all#02 protect=tmr"), "all#2 ");
    cr_expect_str_eq(selected(circuit, "fault-sites=all\\#2 protect=tmr"),
                     "all#2#1 all#2#2 all#2#3 ");
    cr_expect_str_eq(selected(circuit, ""), "gate_0 gate_1 all all#2 y#1 default ");
}

Test(classes, the_narrowest_term_gives_the_rate_in_any_order) {
    const char *circuit = "output('a', constant(0)) output('b', constant(0))";
    const char *terms[] = {"default@0.5+b@2", "b@2+default@0.5", "*@0.5+b@2+all@0"};
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        const uint64_t *counts =
            run_lanes(circuit, text("length=100 fault-rate=0.1 fault-sites=%s", terms[i]), N_LANES,
                      NULL)
                .counts;
        cr_expect_float_eq(mean_of(counts, N_LANES), 5, SIGMAS * sqrt(4.75 / N_LANES));
        cr_expect_float_eq(mean_of(counts + N_LANES, N_LANES), 20, SIGMAS * sqrt(16.0 / N_LANES));
    }
    expect_equal_counts(run_lanes(circuit, "fault-rate=0.5 fault-sites=a@0.25", 99, NULL),
                        run_lanes(circuit, "fault-rate=0.125 fault-sites=a", 99, NULL),
                        "a product");
    cr_expect(strstr(selected(circuit, "fault-sites=a*@2+?"), "two different rates"));
    stochsim_error error;
    cr_expect_eq(
        stochsim_check(build(circuit, ""), options_of("fault-rate=0.6 fault-sites=a@2"), &error),
        STOCHSIM_INVALID);
    cr_expect(strstr(error.message, "times the multiple 2"));
}

/* A stored bit has had t + 1 chances to flip by cycle t, so it is wrong with (1 - (1 - 2p)^(t+1))
 * / 2. */
Test(classes, a_flip_in_a_stored_value_stays) {
    const double p = 0.02;
    double wanted = 0;
    for (int t = 0; t < 50; t++)
        wanted += (1 - pow(1 - 2 * p, t + 1)) / 2;
    const char *circuit = "output('y', bits(input('current'))[3])";
    counted found =
        run_lanes(circuit, "length=50 fault-rate=0.02 fault-sites=value", N_LANES, (double[]){0});
    cr_expect_float_eq(mean_of(found.counts, N_LANES), wanted, SIGMAS * 25 / sqrt(N_LANES));
}

Test(classes, a_new_value_replaces_a_spoilt_one) {
    for (int is_signal = 0; is_signal < 2; is_signal++) {
        stochsim_simulation *s = NULL;
        uint64_t count = 0;
        cr_assert_eq(stochsim_simulation_new(
                         engine_of(""), build("output('y', bits(input('current'))[1])", ""),
                         options_of("fault-rate=1 fault-sites=current.value0"), 1, &s, NULL),
                     STOCHSIM_OK);
        if (is_signal)
            stochsim_set_sample_length(s, 3, NULL);
        /* The bit toggles in each cycle: 1 0 1 after a load, and 0 1 0 if it runs on. */
        const uint32_t codes[] = {0, 2, 2}, wanted[] = {2, 2, is_signal ? 2 : 1};
        for (size_t i = 0; i < COUNT_OF(codes); i++) {
            stochsim_set_codes(s, 0, &codes[i], NULL);
            cr_assert_eq(stochsim_advance(s, 3, NULL), STOCHSIM_OK);
            stochsim_read_counts(s, 0, &count, NULL);
            cr_expect_eq(count, wanted[i], "advance %zu", i);
        }
        stochsim_simulation_free(s);
    }
}

static uint64_t count_of(const char *circuit, const char *settings, double value) {
    return run_lanes(circuit, settings, 1, &value).counts[0];
}

Test(classes, source_faults_can_be_followed_on_paper) {
    /* The register is cleared after its first number, 5 / 8, and is then locked at 0. */
    cr_expect_eq(count_of("sng",
                          "source=lfsr:width=3:seed=5 length=20 fault-model=clear fault-rate=1 "
                          "fault-sites=source",
                          0.5),
                 19);
    /* The index goes 0, 1 flipped to 3, 0 flipped to 2, 3 flipped to 1: numbers 0, 3/4, 1/2, 1/4.
     */
    const char *ramp = "source=ramp:period=4 fault-rate=1 fault-sites=ramp1.index1";
    cr_expect_eq(count_of("sng", text("%s length=3", ramp), 0.5), 1);
    cr_expect_eq(count_of("sng", text("%s length=3", ramp), 0.75), 2);
    /* With its lowest bit stuck at 1 the index is 0, 1, 3, 5, 7, 1, ...: all but the first are odd.
     */
    cr_expect_eq(
        count_of("sng",
                 "source=vdc length=8 fault-model=stuck1 fault-rate=1 fault-sites=vdc1.index0",
                 0.5),
        1);
}

Test(classes, sources_with_no_hit_give_their_own_numbers) {
    const char *kinds[] = {"lfsr", "sobol:start=5", "sobol:scramble",    "halton",           "vdc",
                           "ramp", "ramp:period=7", "clockdiv:period=5", "rotation:period=6"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        expect_equal_counts(
            run_lanes("add",
                      text("source=%s length=300 fault-rate=1e-15 fault-sites=source", kinds[i]),
                      70, NULL),
            run_lanes("add", text("source=%s length=300", kinds[i]), 70, NULL), kinds[i]);
}

static const uint64_t *counts_by_trial(const char *circuit, const char *settings, uint32_t frame) {
    stochsim_block *blocks = test_alloc(N_TRIALS, sizeof *blocks);
    for (uint32_t trial = 0; trial < N_TRIALS; trial++)
        blocks[trial] = (stochsim_block){trial, frame, 64 * (uint64_t)frame, 40};
    const uint64_t *counts = run_on(engine_of(""), build(circuit, settings), settings,
                                    (layout){blocks, N_TRIALS, .values = (double[]){0.5}})
                                 .counts;
    uint64_t *by_trial = test_alloc(N_TRIALS, sizeof *by_trial);
    for (size_t i = 0; i < 40 * (size_t)N_TRIALS; i++)
        if ((by_trial[i / 40] = counts[i]) != counts[i / 40 * 40])
            cr_assert_fail("%s: the lanes of trial %zu differ", settings, i / 40);
    return by_trial;
}

Test(classes, all_lanes_of_a_trial_share_a_chip_and_a_source) {
    const char *chip = "length=1 fault-model=stuck1 fault-rate=0.3 fault-scope=chip";
    const uint64_t *counts = counts_by_trial("output('y', constant(0))", chip, 0);
    cr_expect_float_eq(mean_of(counts, N_TRIALS), 0.3, SIGMAS * sqrt(0.21 / N_TRIALS));
    cr_expect_arr_eq(counts, counts_by_trial("output('y', constant(0))", chip, 9),
                     N_TRIALS * sizeof *counts);
    /* The second number is 1/2, unless its index bit is cleared. */
    const char *models[] = {"stuck0", "clear", "flip", "burst"};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        const char *source =
            text("source=vdc length=2 fault-rate=0.3 fault-sites=source fault-model=%s", models[i]);
        counts = counts_by_trial("sng", source, 0);
        cr_expect_float_eq(mean_of(counts, N_TRIALS), 1.3, SIGMAS * sqrt(0.21 / N_TRIALS), "%s",
                           source);
        cr_expect_float_eq(correlation_of(counts, counts_by_trial("sng", source, 9), N_TRIALS),
                           i == 0, SIGMAS / sqrt(N_TRIALS), "%s", source);
    }
    cr_expect_eq(stochsim_check(build("sng", ""), options_of("fault-scope=chip"), NULL),
                 STOCHSIM_INVALID);
}

Test(classes, every_gate_of_three_inputs_lowers_to_its_own_table) {
    for (int table = 0; table <= TABLE_MASK; table++) {
        arena memory = {0};
        netlist net;
        gate_netlist lowered;
        netlist_start(&net, &memory, 100);
        for (uint32_t i = 0; i < 3; i++)
            netlist_add(&net, NODE_STREAM, i, 0, NULL, 0);
        APPEND(&memory, net.outputs, (bus){1, {netlist_gate(&net, table, 2, 3, 4)}});
        cr_assert_eq(netlist_lower(&net, &memory, &lowered, NULL), STOCHSIM_OK);
        int values[16] = {0, TABLE_MASK, IN_A, IN_B, IN_C};
        EACH (gate, lowered.gates) {
            const wire *in = netlist_operands(&lowered.net, *gate);
            uint32_t own = lowered.net.nodes.items[*gate].index;
            cr_expect(in[2] == WIRE_0 || is_multiplexer(own));
            for (int row = 0; row < 8; row++)
                values[*gate] |=
                    (int)(own >> ((values[in[0]] >> row & 1) + 2 * (values[in[1]] >> row & 1) +
                                  4 * (values[in[2]] >> row & 1)) &
                          1)
                    << row;
        }
        cr_expect_eq(values[lowered.net.outputs.items[0].bits[0]], table);
        cr_expect_leq(lowered.gates.count, table == 0xe8 || table == 0x96 ? 2 : 3);
        arena_free(&memory);
    }
}

Test(classes, gates_with_no_hit_give_the_circuits_own_bits) {
    for (int i = 0; i < 20; i++) {
        const char *settings = text("case=%d length=150", i);
        expect_equal_counts(run_lanes("tests/circuits/random.lua",
                                      text("%s fault-rate=1e-15 fault-sites=gate+value", settings),
                                      70, NULL),
                            run_lanes("tests/circuits/random.lua", settings, 70, NULL), settings);
    }
}

/* Three inverters and the result's flip-flop each flip it, so it is wrong with (1 - (1 - 2p)^4)
 * / 2. */
Test(classes, each_gate_takes_the_rate_though_the_scheduler_would_fold_it) {
    const char *circuit = "output('y', ~wire('b', ~wire('a', ~constant(1)))) cycles(1)";
    cr_expect_str_eq(selected(circuit, "fault-sites=gate"),
                     "a.gate0 b.gate0 y.gate0 y.count.gate0 ");
    double wanted = (1 - pow(0.8, 4)) / 2;
    cr_expect_float_eq(
        mean_of(
            run_lanes(circuit, "length=1 fault-rate=0.1 fault-sites=gate", N_LANES, NULL).counts,
            N_LANES),
        wanted, SIGMAS * 0.5 / sqrt(N_LANES));
}

Test(classes, engines_agree) {
    const char *cases[] = {"source=lfsr fault-sites=default+source@0.1+value@0.01+state@2",
                           "source=sobol fault-sites=gate+source fault-model=burst",
                           "fault-sites=all+gate@0.2 fault-model=stuck1 fault-scope=chip",
                           "fault-sites=gate+default protect=tmr",
                           "source=halton fault-sites=all+source+value protect=repeat:3",
                           "fault-sites=gate+value+default protect=repeat:5 length=1"};
    const stochsim_block blocks[] = {{0, 0, 0, 70}, {3, 1, 64, 33}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *settings = text("states=4 length=40 fault-rate=0.02 %s", cases[i]);
        const stochsim_circuit *circuit = build("abs", settings);
        layout shape = {blocks, .n_blocks = COUNT_OF(blocks)};
        counted wanted = run_on(engine_of("engine=reference"), circuit, settings, shape);
        for (const char *const *engine = cpu_engines(); *engine; engine++)
            expect_equal_counts(run_on(engine_of(*engine), circuit, settings, shape), wanted,
                                settings);
        if (i == 0 || i == 2 || i == 5)
            expect_equal_counts(run_on(opencl_or_skip(), circuit, settings, shape), wanted,
                                settings);
    }
}
