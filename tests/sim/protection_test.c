#include "tests/support.h"

enum { N_LANES = 1 << 15 };

Test(protection, without_faults_the_results_are_the_plain_circuits) {
    const char *circuits[] = {"apps/lib/circuits/fsm.lua", "apps/lib/circuits/edges-binary.lua",
                              "tests/circuits/random.lua",
                              "output('y', stream('s') & sng(input('x')))"};
    const char *forms[] = {"tmr", "repeat:1", "repeat:3", "repeat:7"};
    const char *runs[] = {"length=90", "length=1", "length=1 source=lfsr",
                          "length=90 source=lfsr fault-rate=1e-15 fault-sites=all+gate+value"};
    for (size_t c = 0; c < COUNT_OF(circuits); c++) {
        for (size_t r = 0; r < COUNT_OF(runs); r++) {
            counted plain = run_lanes(circuits[c], runs[r], 70, NULL);
            for (size_t f = 0; f < COUNT_OF(forms); f++)
                expect_equal_counts(
                    run_lanes(circuits[c], text("%s protect=%s", runs[r], forms[f]), 70, NULL),
                    plain, text("%s %s %s", circuits[c], runs[r], forms[f]));
        }
    }
    const char *derailed = "source=lfsr length=90 fault-rate=1e-15 fault-sites=source";
    expect_equal_counts(run_lanes("add", text("%s protect=repeat:5", derailed), 70, NULL),
                        run_lanes("add", derailed, 70, NULL), "sources of their own");
}

/* That more than half of n events of chance p happen. */
static double chance_of_majority(int n, double p) {
    double sum = 0, ways = 1;
    for (int k = 0; k <= n; ways = ways * (n - k) / (k + 1), k++)
        sum += 2 * k > n ? ways * pow(p, k) * pow(1 - p, n - k) : 0;
    return sum;
}

static void expect_share(const char *settings, uint64_t least, double wanted) {
    const uint64_t *counts = run_lanes("output('y', constant(0))", settings, N_LANES, NULL).counts;
    double n_lanes = 0;
    for (size_t i = 0; i < N_LANES; i++)
        n_lanes += counts[i] >= least;
    cr_expect_float_eq(n_lanes / N_LANES, wanted, SIGMAS * sqrt(wanted * (1 - wanted) / N_LANES),
                       "%s", settings);
}

Test(protection, votes_follow_the_binomial_law) {
    double outvoted = chance_of_majority(3, 0.2);
    expect_share("length=1 fault-rate=0.2 fault-sites=y protect=tmr", 1, outvoted);
    expect_share("length=1 fault-rate=0.2 protect=tmr", 1, outvoted * 0.8 + (1 - outvoted) * 0.2);
    expect_share("length=1 fault-rate=0.2 fault-model=stuck1 fault-sites=y protect=tmr", 1,
                 outvoted);
    expect_share("length=9 fault-rate=0.9 fault-sites=y#2 protect=tmr", 1, 1e-12);
    for (int n = 1; n <= 15; n += 2)
        expect_share(text("length=1 fault-rate=0.3 fault-sites=y protect=repeat:%d", n), 1,
                     chance_of_majority(n, 0.3));
    /* The median reaches 4 of 7 where most of the runs do. */
    for (int n = 3; n <= 9; n += 2)
        expect_share(text("length=7 fault-rate=0.4 fault-sites=y protect=repeat:%d", n), 4,
                     chance_of_majority(n, chance_of_majority(7, 0.4)));
}

Test(protection, repeating_does_not_help_against_stuck_faults) {
    for (int length = 1; length <= 5; length += 4) {
        const char *stuck =
            text("length=%d fault-rate=0.3 fault-model=stuck1 fault-sites=a+b", length);
        expect_equal_counts(run_lanes("mul", text("%s protect=repeat:5", stuck), 200, NULL),
                            run_lanes("mul", stuck, 200, NULL), stuck);
    }
}

Test(protection, copies_and_voters_are_sites) {
    const stochsim_circuit *circuit = build("output('y', ~stream('s'))", "");
    cr_expect_str_eq(sites_of_run(circuit, "protect=tmr"), "s y#1 y#2 y#3 y.vote0 ");
    cr_expect_str_eq(sites_of_run(circuit, "protect=tmr fault-sites=y.gate*#3+y.vote.*"),
                     "y.gate0#3 y.vote.gate0 y.vote.gate1 ");
    cr_expect_str_eq(sites_of_run(circuit, "protect=repeat:3 length=3"), "s y y.vote0 y.vote1 ");
    cr_expect_str_eq(sites_of_run(circuit, "protect=repeat:1"), "s y ");
    const char *refused[] = {"repeat",   "repeat:03",    "repeat:2",
                             "repeat:0", "repeat:65537", "tmr:3"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        cr_expect_eq(stochsim_options_set(options_of(""), "protect", refused[i], NULL),
                     STOCHSIM_INVALID);
}
