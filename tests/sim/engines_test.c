#include "tests/support.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static const char FSM[] = "apps/lib/circuits/fsm.lua", RANDOM[] = "tests/circuits/random.lua";
static const char *const FAULTS[] = {"",
                                     "fault-rate=0.02",
                                     "fault-rate=0.3 fault-model=set",
                                     "fault-rate=0.1 fault-model=stuck0 fault-sites=all",
                                     "fault-rate=0.001 fault-sites=all",
                                     "fault-rate=0.05 fault-model=burst",
                                     "fault-rate=0.99 fault-model=clear fault-sites=inputs"};

/* With NULL for `only`, checks every CPU engine. */
static void expect_agreement(stochsim_engine *only, const char *circuit, const char *settings,
                             layout shape) {
    const stochsim_circuit *built = build(circuit, settings);
    counted wanted = run_on(engine_of("engine=reference"), built, settings, shape);
    if (only)
        expect_equal_counts(run_on(only, built, settings, shape), wanted, settings);
    for (const char *const *engine = cpu_engines(); !only && *engine; engine++)
        expect_equal_counts(run_on(engine_of(*engine), built, settings, shape), wanted,
                            text("%s, %s", *engine, settings));
}

/* Around a unit, the three tiles' sizes, a block of cycles and a kernel's tally. */
static void check_boundaries(stochsim_engine *only) {
    const stochsim_block blocks[] = {{0, 0, 0, 1},         {0, 1, 0, 31}, {1, 1, 0, 33},
                                     {2, 5, 64, 385},      {0, 2, 0, 0},  {0, 3, 0, 769},
                                     {3, 0, 1 << 30, 2049}};
    const uint32_t lengths[] = {1, 2, 3, 4, 5, 15, 16, 17, 31, 32, 33, 251, 252, 253, 520};
    const char *const cases[] = {"",
                                 "source=shared",
                                 "source=sobol states=12",
                                 "fault-rate=0.01",
                                 "fault-rate=0.0625",
                                 "fault-rate=7e-6",
                                 "fault-rate=0.4"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_agreement(only, FSM, cases[i],
                         (layout){blocks, COUNT_OF(blocks), lengths, COUNT_OF(lengths), NULL});
}

Test(engines, cpu_matches_reference_at_boundaries) {
    check_boundaries(NULL);
}

Test(engines, opencl_matches_reference_at_boundaries) {
    check_boundaries(opencl_or_skip());
}

static void check_random_netlists(stochsim_engine *only, size_t n_cases) {
    const stochsim_block blocks[] = {{0, 0, 0, 70}, {1, 2, 32, 40}};
    const uint32_t lengths[] = {7, 61};
    for (size_t i = 0; i < n_cases; i++)
        expect_agreement(
            only, RANDOM,
            text("case=%zu seed=%zu size=%zu %s", i, i, 5 + i % 40, FAULTS[i % COUNT_OF(FAULTS)]),
            (layout){blocks, 2, lengths, 2, NULL});
}

Test(engines, cpu_matches_reference_on_random_netlists) {
    check_random_netlists(NULL, 300);
}

/* These have many values alive at once, so their gates are chained like their loops. */
Test(engines, cpu_matches_reference_on_large_random_netlists) {
    const uint32_t lengths[] = {1, 4, 23};
    for (size_t i = 0; i < 40; i++)
        expect_agreement(
            NULL, RANDOM,
            text("case=%zu size=%zu registers=%zu %s", i, 100 + 5 * i, 2 * i,
                 i % 4 ? "" : FAULTS[i % COUNT_OF(FAULTS)]),
            (layout){&(stochsim_block){.n_lanes = 70}, 1, lengths, COUNT_OF(lengths), NULL});
}

Test(engines, opencl_matches_reference_on_random_netlists) {
    check_random_netlists(opencl_or_skip(), COUNT_OF(FAULTS));
}

/* A ramp takes each number once in its period, so a generator's count is its value. */
Test(engines, ladders_compare_every_number_with_every_value) {
    for (unsigned n_bits = 4; n_bits <= 9; n_bits++) {
        size_t n_codes = 1U << n_bits;
        double *x = test_alloc(n_codes, sizeof *x);
        for (size_t code = 0; code < n_codes; code++)
            x[code] = (double)code / (double)n_codes;
        const char *circuit = text("output('y', sng(input('x', {bits = %u})))", n_bits);
        const char *settings = text("source=ramp length=%zu", n_codes);
        uint64_t *counts = test_alloc(n_codes, sizeof *counts);
        for (const char *const *engine = cpu_engines(); *engine; engine++) {
            cr_assert_eq(stochsim_run(engine_of(*engine), build(circuit, settings),
                                      options_of(settings), n_codes, (const double *[]){x}, &counts,
                                      NULL),
                         STOCHSIM_OK);
            for (size_t code = 0; code < n_codes; code++)
                cr_assert_eq(counts[code], code, "%u bits, %s", n_bits, *engine);
        }
    }
}

/* These do not fit a work item's registers. The second has its set-up cut too. */
Test(engines, opencl_matches_reference_on_circuits_in_parts) {
    const char *deep = "local w = bits(input('a', {bits = 16})) "
                       "for i = 1, 4100 do w[i % 16 + 1] = w[i % 16 + 1] ~ "
                       "(w[(i + 3) % 16 + 1] & ~w[(i * 7 + 5) % 16 + 1]) end "
                       "output('y', mux(w[1], w[2], sng(0.3)))";
    const uint32_t lengths[] = {31, 32, 33, 100};
    const layout shape = {&(stochsim_block){1, 2, 32, 70}, 1, lengths, COUNT_OF(lengths), NULL};
    expect_agreement(opencl_or_skip(), "apps/lib/circuits/kde.lua", "history=8 source=sobol",
                     shape);
    expect_agreement(opencl_or_skip(), deep, "", shape);
}

Test(engines, switching_an_optimisation_off_changes_nothing) {
    const char *const names[] = {"merging",    "hoisting", "carry-save",
                                 "wide-loads", "batching", "ladders"};
    const stochsim_block blocks[] = {{0, 0, 0, 100}, {0, 1, 0, 3000}};
    opencl_or_skip();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_agreement(engine_of(text("engine=opencl without=%s", names[i])), FSM,
                         "source=shared length=30", (layout){blocks, .n_blocks = 2});
}

/* This table has 80 bytes a cycle without ladders, so the CPU takes it in chunks and groups its
 * tiles. The last lanes are compared, as a block of their own, to keep the reference quick. */
Test(engines, long_runs_carry_their_state) {
    enum { N_LANES = 9000, LAST = N_LANES / 32 * 32 };
    const uint32_t lengths[] = {52416, 60000, 110001};
    const stochsim_circuit *circuit = build(FSM, "source=shared");
    counted wanted =
        run_on(engine_of("engine=reference"), circuit, "fault-rate=1e-3",
               (layout){&(stochsim_block){1, 1, LAST, N_LANES - LAST}, 1, lengths, 3, NULL});
    const stochsim_block blocks[] = {{0, 0, 0, 5}, {1, 1, 0, N_LANES}};
    for (size_t e = 0; e < 2; e++) {
        counted found = run_on(e ? opencl_or_skip() : engine_of("engine=single without=ladders"),
                               circuit, "fault-rate=1e-3", (layout){blocks, 2, lengths, 3, NULL});
        for (size_t l = 0; l < 3; l++)
            cr_expect_arr_eq(found.counts + l * found.n_lanes + 5 + LAST,
                             wanted.counts + l * wanted.n_lanes, wanted.n_lanes * sizeof(uint64_t));
    }
}

Test(engines, scalar_tiles_share_the_chunks_of_a_table) {
    const stochsim_circuit *circuit = build(FSM, "source=lfsr");
    const stochsim_block blocks[] = {{0, 0, 0, 50}, {1, 0, 0, 20}, {2, 0, 0, 64}};
    const layout shape = {blocks, .n_blocks = COUNT_OF(blocks)};
    expect_equal_counts(run_on(engine_of("threads=2"), circuit, "length=300000", shape),
                        run_on(engine_of("vector=baseline"), circuit, "length=300000", shape),
                        "scalar");
}

Test(engines, opencl_takes_large_work_in_batches) {
    const stochsim_block blocks[] = {{0, 0, 0, 1500001}, {1, 0, 0, 17}, {2, 0, 0, 1000000}};
    const stochsim_circuit *circuit = build(FSM, "source=shared");
    layout shape = {blocks, .n_blocks = 3};
    expect_equal_counts(run_on(opencl_or_skip(), circuit, "length=40", shape),
                        run_on(engine_of(""), circuit, "length=40", shape), "batches");
}

Test(engines, counts_pass_32_bits) {
    const char *circuit = "output('y', bits(4294967295, {width = 32}))";
    cr_expect_eq(run_lanes(circuit, "length=1000", 3, NULL).counts[2], 4294967295000);
    expect_agreement(opencl_or_skip(), circuit, "length=1000",
                     (layout){&(stochsim_block){.n_lanes = 3}, .n_blocks = 1});
}

Test(engines, several_lengths_equal_separate_runs) {
    const char *const cases[] = {"source=lfsr:steps=16", "source=ramp",
                                 "fault-rate=0.01 fault-sites=counter"};
    const uint32_t lengths[] = {10, 100};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        counted both = run_on(engine_of(""), build("sng", cases[i]), cases[i],
                              (layout){&(stochsim_block){.n_lanes = 64}, 1, lengths, 2, NULL});
        for (size_t l = 0; l < 2; l++)
            cr_expect_arr_eq(
                both.counts + 64 * l,
                run_lanes("sng", text("%s length=%u", cases[i], lengths[l]), 64, NULL).counts,
                64 * sizeof(uint64_t));
    }
}

typedef struct {
    const stochsim_circuit *circuit;
    const stochsim_options *options;
    uint64_t counts[5000];
    stochsim_status status;
} own_run;

static void *run_alone(void *context) {
    own_run *r = context;
    stochsim_engine *engine = NULL;
    r->status = stochsim_engine_new(r->options, &engine, NULL);
    if (r->status == STOCHSIM_OK)
        r->status = stochsim_run(engine, r->circuit, r->options, COUNT_OF(r->counts), NULL,
                                 (uint64_t *[]){r->counts}, NULL);
    stochsim_engine_free(engine);
    return NULL;
}

Test(engines, threads_and_forked_children_may_run_their_own) {
    own_run *runs = test_alloc(4, sizeof *runs);
    const stochsim_circuit *circuit = build("output('y', stanh(sng(0.55)))", "");
    pthread_t threads[3];
    for (size_t i = 0; i < 4; i++)
        runs[i] = (own_run){circuit, .options = options_of("threads=2 length=500")};
    run_alone(&runs[3]);
    for (size_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, run_alone, &runs[i]);
    for (size_t i = 0; i < 3; i++) {
        pthread_join(threads[i], NULL);
        cr_expect(runs[i].status == STOCHSIM_OK && runs[i].counts[0] > 0);
        cr_expect_arr_eq(runs[i].counts, runs[3].counts, sizeof runs->counts);
    }
    int status = -1;
    if (fork() == 0) {
        alarm(20);
        runs[0].counts[4999] = 0;
        run_alone(&runs[0]);
        _exit(runs[0].counts[4999] != runs[3].counts[4999]);
    }
    wait(&status);
    cr_expect_eq(status, 0);
}

static bool stop(void *context, double share) {
    (void)context, (void)share;
    return false;
}

Test(engines, progress_can_cancel_and_bad_work_is_refused) {
    const stochsim_circuit *circuit = build("output('y', sng(0.3))", "");
    const char *const engines[] = {"engine=reference", "engine=single", "threads=2"};
    uint32_t lengths[] = {STOCHSIM_MAX_LENGTH, 5};
    stochsim_work work = {&(stochsim_block){.n_lanes = 10000}, 1, lengths, 1, .progress = stop};
    for (size_t i = 0; i < COUNT_OF(engines); i++)
        cr_expect_eq(stochsim_run_work(engine_of(engines[i]), circuit, options_of(""), &work, NULL),
                     STOCHSIM_CANCELLED);
    work.n_lengths = 2;
    cr_expect_eq(stochsim_run_work(engine_of(""), circuit, options_of(""), &work, NULL),
                 STOCHSIM_INVALID);
    work = (stochsim_work){&(stochsim_block){.first_lane = 5, .n_lanes = 1}, 1, lengths,
                           .n_lengths = 1};
    cr_expect_eq(stochsim_run_work(engine_of(""), circuit, options_of(""), &work, NULL),
                 STOCHSIM_INVALID);
}

Test(engines, the_trials_of_a_simple_run_follow_each_other_as_lanes) {
    enum { N_LANES = 45, N_TRIALS = 4 };
    const stochsim_circuit *circuit = build("output('y', sng(input('x')))", "");
    double x[N_LANES * N_TRIALS];
    uint64_t together[N_LANES * N_TRIALS], alone[N_LANES];
    for (size_t lane = 0; lane < COUNT_OF(x); lane++)
        x[lane] = (double)(lane % N_LANES) / N_LANES;
    cr_assert_eq(stochsim_run(engine_of(""), circuit, options_of(""), COUNT_OF(x),
                              (const double *[]){x}, (uint64_t *[]){together}, NULL),
                 STOCHSIM_OK);
    for (size_t trial = 0; trial < N_TRIALS; trial++) {
        cr_assert_eq(stochsim_run(engine_of(""), circuit, options_of(text("trial=%zu", trial)),
                                  N_LANES, (const double *[]){x}, (uint64_t *[]){alone}, NULL),
                     STOCHSIM_OK);
        cr_expect_arr_eq(alone, together + trial * N_LANES, sizeof alone, "trial %zu", trial);
    }
}
