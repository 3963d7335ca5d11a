#include "tests/support.h"

#include <stdlib.h>
#include <string.h>

static stochsim_error error;
#define OK(call) cr_assert_eq(call, STOCHSIM_OK, "%s", error.message)
#define REFUSED(call, phrase) \
    cr_expect((call) == STOCHSIM_INVALID && strstr(error.message, phrase), "%s", error.message)

static stochsim_simulation *simulate(stochsim_engine *engine, const stochsim_circuit *circuit,
                                     const char *settings, size_t n_lanes) {
    stochsim_simulation *s = NULL;
    OK(stochsim_simulation_new(engine, circuit, options_of(settings), n_lanes, &s, &error));
    return s;
}

static bool bit_of(const stochsim_streams *streams, size_t cycle, size_t lane) {
    return streams->words[cycle * streams->row_words + lane / 32] >> lane % 32 & 1U;
}

enum { LENGTH = 150 };

/* Advances in random steps, and expects the counts of one run. A wire's ones must be its count. */
static void expect_cuts_change_nothing(stochsim_engine *engine, const stochsim_circuit *circuit,
                                       const char *settings, size_t n_lanes, uint32_t salt) {
    const stochsim_summary *summary = stochsim_circuit_summary(circuit);
    const double **values = test_alloc(summary->n_inputs, sizeof *values);
    uint64_t **wanted = test_alloc(summary->n_outputs, sizeof *wanted),
             *counts = test_alloc(n_lanes, sizeof *counts);
    stochsim_simulation *s = simulate(engine, circuit, settings, n_lanes);
    OK(stochsim_set_total_length(s, LENGTH, &error));
    for (size_t i = 0; i < summary->n_inputs; i++) {
        double *row = test_alloc(n_lanes, sizeof *row);
        for (size_t lane = 0; lane < n_lanes; lane++)
            row[lane] = scatter(lane, i) % 256 / 256.0;
        OK(stochsim_set_values(s, i, values[i] = row, &error));
    }
    for (size_t o = 0; o < summary->n_outputs; o++)
        wanted[o] = test_alloc(n_lanes, sizeof **wanted);
    OK(stochsim_run(engine_of("engine=reference"), circuit,
                    options_of(text("%s length=%d", settings, LENGTH)), n_lanes, values, wanted,
                    &error));
    size_t watched = stochsim_find_wire(circuit, stochsim_output_at(circuit, 0)->name);
    if (watched != SIZE_MAX)
        OK(stochsim_watch(s, watched, &error));
    for (uint32_t done = 0, step = 0; done < LENGTH; done += step) {
        step = MIN(1 + scatter(done, salt) % 70, LENGTH - done);
        OK(stochsim_advance(s, step, &error));
        for (size_t o = 0; o < summary->n_outputs; o++) {
            bool is_faulty = strstr(settings, "sites=all");
            if (is_faulty && done + step < LENGTH) {
                REFUSED(stochsim_read_counts(s, o, counts, &error), "only at the total length");
                continue;
            }
            OK(stochsim_read_counts(s, o, counts, &error));
            stochsim_streams streams = {0};
            if (!o && !is_faulty && watched != SIZE_MAX)
                OK(stochsim_read_streams(s, watched, &streams, &error));
            for (size_t lane = 0; lane < n_lanes; lane++) {
                wanted[o][lane] -= counts[lane];
                for (size_t cycle = 0; cycle < streams.n_cycles; cycle++)
                    counts[lane] -= bit_of(&streams, cycle, lane);
                cr_assert(!streams.words || !counts[lane], "%s: the stream of lane %zu", settings,
                          lane);
            }
        }
    }
    for (size_t i = 0; i < summary->n_outputs * n_lanes; i++)
        cr_assert_eq(wanted[i / n_lanes][i % n_lanes], 0, "%s, %s, %zu lanes: count %zu",
                     stochsim_engine_describe(engine)->name, settings, n_lanes, i);
    stochsim_simulation_free(s);
}

static const char *const SOURCES[] = {"random", "shared", "lfsr", "sobol:scramble",
                                      "halton", "vdc",    "ramp", "sobol:start=3"};
static const char *const FAULTS[] = {
    "", "fault-rate=0.05 fault-sites=default+state", "fault-rate=0.1 fault-model=burst",
    "fault-rate=0.1 fault-model=stuck1", "fault-rate=0.01 fault-sites=all"};

Test(simulation, cutting_a_run_changes_no_bit) {
    static const size_t LANE_COUNTS[] = {1, 31, 33, 64, 700};
    for (uint32_t k = 0; k < 40; k++) {
        const char *settings = text("source=%s %s trial=%u seed=%u case=%u", SOURCES[k % 8],
                                    FAULTS[k % 5], k % 3, k, k);
        const stochsim_circuit *circuit =
            build(k % 3 ? "tests/circuits/random.lua" : "apps/lib/circuits/fsm.lua", settings);
        size_t n_lanes = LANE_COUNTS[k / 2 % COUNT_OF(LANE_COUNTS)];
        expect_cuts_change_nothing(engine_of("engine=reference"), circuit, settings,
                                   MIN(n_lanes, 70), k);
        for (const char *const *engine = cpu_engines(); *engine; engine++)
            expect_cuts_change_nothing(engine_of(*engine), circuit, settings, n_lanes, k);
    }
}

Test(simulation, cutting_a_run_changes_no_bit_on_opencl) {
    stochsim_engine *opencl = opencl_or_skip();
    for (uint32_t k = 0; k < COUNT_OF(FAULTS); k++) {
        const char *settings = text("source=%s %s trial=%u", SOURCES[k % 3], FAULTS[k], k);
        expect_cuts_change_nothing(opencl, build("apps/lib/circuits/fsm.lua", settings), settings,
                                   70 + 301 * k, k);
    }
}

/* The output is the running parity of one stream, or of none where a value says so. */
static void expect_parity(stochsim_engine *engine) {
    enum { N_LANES = 45, N_CYCLES = 90, ROW = 3 };
    const stochsim_circuit *circuit = build("local q = register() local y = q ~ (stream('x') & "
                                            "sng(input('on'))) q:set(y) output('y', y)",
                                            "");
    uint32_t words[N_CYCLES * ROW];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = scatter(i, 5);
    stochsim_streams given = {words, N_LANES, N_CYCLES, ROW}, found;
    stochsim_simulation *s = simulate(engine, circuit, "trial=1", N_LANES);
    OK(stochsim_feed(s, 0, &given, &error));
    OK(stochsim_watch(s, stochsim_find_wire(circuit, "y"), &error));
    bool parities[N_LANES] = {false};
    for (size_t first = 0; first < N_CYCLES; first += 30) {
        double is_on[N_LANES];
        for (size_t lane = 0; lane < N_LANES; lane++)
            is_on[lane] = (lane + first / 30) % 3 != 0;
        OK(stochsim_set_values(s, 1, is_on, &error));
        OK(stochsim_advance(s, 30, &error));
        OK(stochsim_read_streams(s, stochsim_find_wire(circuit, "y"), &found, &error));
        for (size_t i = 0; i < (size_t)30 * N_LANES; i++) {
            size_t cycle = i / N_LANES, lane = i % N_LANES;
            parities[lane] ^= is_on[lane] == 1 && bit_of(&given, first + cycle, lane);
            cr_assert_eq(bit_of(&found, cycle, lane), parities[lane], "cycle %zu, lane %zu",
                         first + cycle, lane);
        }
    }
    REFUSED(stochsim_advance(s, 1, &error), "x has been fed only 0 more");
    stochsim_simulation_free(s);
}

Test(simulation, takes_streams_and_new_values) {
    expect_parity(engine_of("engine=reference"));
    for (const char *const *engine = cpu_engines(); *engine; engine++)
        expect_parity(engine_of(*engine));
    expect_parity(opencl_or_skip());
}

static bool cancel(void *context, double share) {
    (void)context, (void)share;
    return false;
}

Test(simulation, a_cancelled_advance_leaves_the_state) {
    const stochsim_circuit *circuit = build("local q = register() q:set(~q) output('y', q)", "");
    stochsim_simulation *s = simulate(engine_of(""), circuit, "", 1);
    uint64_t count = 0;
    OK(stochsim_advance(s, 1, &error));
    stochsim_simulation_on_progress(s, cancel, NULL);
    cr_expect_eq(stochsim_advance(s, 100001, &error), STOCHSIM_CANCELLED);
    stochsim_simulation_on_progress(s, NULL, NULL);
    OK(stochsim_advance(s, 1, &error));
    OK(stochsim_read_counts(s, 0, &count, &error));
    cr_expect(count == 1 && stochsim_cycles_done(s) == 2);
    REFUSED(stochsim_advance(s, STOCHSIM_MAX_LENGTH - 1, &error), "1073741824");
    REFUSED(stochsim_watch(s, 0, &error), "before the first advance");
    stochsim_simulation_free(s);
}

Test(simulation, says_what_needs_the_total_length) {
    stochsim_simulation *s = simulate(engine_of(""), build("sng", "source=ramp"), "", 1);
    uint64_t count = 0;
    REFUSED(stochsim_advance(s, 8, &error), "a ramp with no period needs the total length");
    OK(stochsim_set_sample_length(s, 8, &error));
    for (uint64_t level = 0; level <= 8; level++) {
        OK(stochsim_set_values(s, 0, &(double){(double)level / 8}, &error));
        OK(stochsim_advance(s, 8, &error));
        OK(stochsim_read_counts(s, 0, &count, &error));
        cr_expect_eq(count, level);
    }
    stochsim_simulation_free(s);
    s = simulate(engine_of(""), build("sng", ""), "fault-rate=0.1 fault-sites=counter", 1);
    REFUSED(stochsim_advance(s, 8, &error), "counter faults need the total length");
    OK(stochsim_set_sample_length(s, 8, &error));
    REFUSED(stochsim_advance(s, 8, &error), "a signal cannot have counter faults");
    stochsim_simulation_free(s);
}

Test(simulation, a_second_run_makes_no_plan) {
    stochsim_engine *engine = engine_of("engine=single");
    const stochsim_circuit *circuit = build("stanh", "");
    layout shape = {&(stochsim_block){.n_lanes = 1}, .n_blocks = 1};
    run_on(engine, circuit, "length=8 fault-rate=0.1", shape);
    double planning = stochsim_engine_describe(engine)->compile_seconds;
    run_on(engine, circuit, "length=9 fault-rate=0.2 seed=2", shape);
    cr_expect(planning > 0 && stochsim_engine_describe(engine)->compile_seconds == planning);
}
