/* Runs that simulate alike lanes once are held against stochsim_run_work, which simulates every
 * lane, and which engines_test.c holds against the reference. */
#include "sim/support/support.h"
#include "tests/support.h"

#include <stdatomic.h>

enum { WIDTH = 173, HEIGHT = 101, N_PIXELS = WIDTH * HEIGHT, N_FRAMES = 4, N_AGES = 2 };
static const char FSM[] = "apps/lib/circuits/fsm.lua", EDGES[] = "apps/lib/circuits/edges-fsm.lua";

typedef struct {
    const stochsim_circuit *circuit;
    stochsim_work work;
    const stochsim_known_picture *pictures; /* It is NULL if the codes are made up. */
    uint32_t n_codes;                       /* Each input has so many, from 0 up. */
    uint64_t bad_lane;
    double last_share, cancelling_share;
    atomic_uint_fast64_t digest, n_read, n_written;
} recorder;

static uint32_t code_of(const recorder *r, size_t block, uint64_t lane, size_t input) {
    const stochsim_input *declared = stochsim_input_at(r->circuit, input);
    if (!r->pictures)
        return lane + 1 == r->bad_lane ? UINT32_MAX : scatter(lane, block * 9 + input) % r->n_codes;
    const uint8_t *pixels = r->pictures[block * N_AGES + declared->age].picture->pixels;
    return pixels[step_within(lane / WIDTH, declared->dy, HEIGHT) * WIDTH +
                  step_within(lane % WIDTH, declared->dx, WIDTH)];
}

static void read_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    recorder *r = context;
    for (size_t i = 0; i < span.n_lanes; i++)
        codes[i] = code_of(r, span.block, span.lane + i, input);
    r->n_read += span.n_lanes;
}

static void record_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                          const uint64_t *counts) {
    recorder *r = context;
    uint64_t sum = 0, series = (span.block * 16 + length_index) * 16 + output;
    for (size_t i = 0; i < span.n_lanes; i++)
        sum += (counts[i] + 1) * scatter(span.lane + i, series);
    r->digest += sum;
    r->n_written += span.n_lanes;
}

static bool watch_progress(void *context, double share) {
    recorder *r = context;
    cr_expect(share >= r->last_share - 1e-9 && share <= 1 + 1e-9);
    r->last_share = share;
    return share < r->cancelling_share;
}

static recorder *recorder_of(const stochsim_circuit *circuit, layout shape, uint32_t n_codes) {
    recorder *r = test_alloc(1, sizeof *r);
    *r = (recorder){circuit,
                    {shape.blocks, shape.n_blocks, shape.lengths, shape.n_lengths, read_codes,
                     record_counts, watch_progress, r},
                    .n_codes = n_codes,
                    .cancelling_share = 2};
    return r;
}

static stochsim_status run_recorded(stochsim_engine *engine, recorder *r, const char *settings) {
    r->digest = r->n_read = r->n_written = 0;
    r->last_share = 0;
    if (r->pictures)
        return stochsim_run_pictures(engine, r->circuit, options_of(settings), &r->work,
                                     r->pictures, N_AGES, NULL);
    return stochsim_run_trials(engine, r->circuit, options_of(settings), &r->work, NULL);
}

/* Returns the share of the lanes that the engine simulated. */
static double expect_every_lanes_counts(stochsim_engine *engine, recorder *r,
                                        const char *settings) {
    const stochsim_engine_report *report = stochsim_engine_describe(engine);
    double before = report->lane_cycles;
    cr_assert_eq(run_recorded(engine, r, settings), STOCHSIM_OK, "%s", settings);
    uint64_t digest = r->digest, n_read = r->n_read, n_written = r->n_written;
    double simulated = report->lane_cycles - before;
    r->digest = r->n_read = r->n_written = 0;
    r->last_share = 0;
    stochsim_engine *plain = engine_of("engine=single");
    before = stochsim_engine_describe(plain)->lane_cycles;
    cr_assert_eq(stochsim_run_work(plain, r->circuit, options_of(settings), &r->work, NULL),
                 STOCHSIM_OK);
    cr_expect(digest == r->digest && n_written == r->n_written, "%s", settings);
    cr_expect(r->pictures || n_read == r->n_read, "%s", settings);
    return simulated / (stochsim_engine_describe(plain)->lane_cycles - before);
}

/* Some frames of `n_levels` grey levels, each in two trials. */
static recorder *recorder_of_frames(const stochsim_circuit *circuit, uint32_t n_levels) {
    enum { N_BLOCKS = 2 * N_FRAMES };
    static const uint32_t LENGTHS[] = {100, 2048};
    stochsim_picture *frames = test_alloc(N_FRAMES + 1, sizeof *frames);
    for (size_t f = 0; f <= N_FRAMES; f++) {
        frames[f] = (stochsim_picture){
            .width = WIDTH, .height = HEIGHT, .pixels = test_alloc(N_PIXELS, sizeof(uint8_t))};
        for (size_t i = 0; i < N_PIXELS; i++)
            frames[f].pixels[i] = (uint8_t)(255 - scatter(i, f) % n_levels * (256 / n_levels));
    }
    stochsim_block *blocks = test_alloc(N_BLOCKS, sizeof *blocks);
    stochsim_known_picture *pictures = test_alloc(N_BLOCKS, N_AGES * sizeof *pictures);
    for (uint32_t b = 0; b < N_BLOCKS; b++) {
        blocks[b] = (stochsim_block){.trial = b % 2, .frame = b / 2, .n_lanes = N_PIXELS};
        for (size_t age = 0, f = b / 2 + 1; age < N_AGES; age++, f--)
            pictures[(size_t)b * N_AGES + age] =
                (stochsim_known_picture){&frames[f], (size_t)1000 * n_levels + f};
    }
    recorder *r = recorder_of(circuit, (layout){blocks, N_BLOCKS, LENGTHS, 2, NULL}, 0);
    r->pictures = pictures;
    return r;
}

/* Frames of 16 levels have 256 pairs, and there are two trials of four frames. */
Test(alike, a_pair_is_simulated_once_for_each_set_of_shared_numbers) {
    const struct {
        const char *settings;
        unsigned n_sets; /* It is 0 if every lane must be simulated. */
    } cases[] = {{"source=sobol", 1},
                 {"source=sobol protect=tmr", 1},
                 {"source=lfsr:steps=16", 2},
                 {"source=shared", 8},
                 {"source=sobol:scramble", 8},
                 {"source=sobol fault-rate=0.2 fault-model=stuck1 fault-scope=chip", 2},
                 {"source=lfsr fault-rate=0.05 fault-model=stuck1 fault-sites=source", 2},
                 {"source=sobol fault-rate=0.001 fault-sites=source", 8},
                 {"source=sobol fault-rate=0.2 fault-model=stuck1", 0},
                 {"source=sobol fault-rate=0.001", 0},
                 {"source=random", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        recorder *r = recorder_of_frames(build(FSM, cases[i].settings), 16);
        double share = expect_every_lanes_counts(engine_of("threads=3"), r, cases[i].settings);
        double wanted = cases[i].n_sets ? cases[i].n_sets * 256.0 / (2 * N_FRAMES * N_PIXELS) : 1;
        cr_expect_float_eq(share, wanted, 1e-9, "%s: %g", cases[i].settings, share);
    }
}

Test(alike, counts_last_between_runs_only_while_the_numbers_do) {
    stochsim_engine *engine = engine_of("engine=single");
    const char *faults = "fault-model=stuck0 fault-scope=chip";
    recorder *r = recorder_of_frames(build(FSM, "source=lfsr"), 16);
    cr_expect_gt(expect_every_lanes_counts(engine, r, ""), 0);
    cr_expect_eq(expect_every_lanes_counts(engine, r, ""), 0);
    expect_every_lanes_counts(engine, r, "seed=2");
    expect_every_lanes_counts(engine, r, text("%s fault-rate=0.1", faults));
    expect_every_lanes_counts(engine, r, text("%s fault-rate=0.4", faults));
    r->work.lengths = (const uint32_t[]){101, 2048};
    expect_every_lanes_counts(engine, r, "");
    expect_every_lanes_counts(engine, recorder_of_frames(r->circuit, 64), "");
}

Test(alike, opencl_simulates_the_new_inputs) {
    recorder *r = recorder_of_frames(build(FSM, "source=shared"), 16);
    expect_every_lanes_counts(opencl_or_skip(), r, "");
}

/* Four pixels have too many keys for a slot each. */
Test(alike, wide_inputs_are_hashed_unless_they_are_mostly_distinct) {
    const stochsim_circuit *circuit = build(EDGES, "source=lfsr");
    stochsim_engine *engine = engine_of("threads=2");
    cr_expect_lt(expect_every_lanes_counts(engine, recorder_of_frames(circuit, 4), ""), 0.01);
    circuit = build(EDGES, "source=shared");
    cr_expect_lt(expect_every_lanes_counts(engine, recorder_of_frames(circuit, 8), ""), 0.25);
    cr_expect_gt(expect_every_lanes_counts(engine, recorder_of_frames(circuit, 256), ""), 0.99);
}

static const char TWO_OUTPUTS[] = "local a = sng(input('a', {bits = %u})) "
                                  "local b = sng(input('b', {bits = %u})) "
                                  "output('y', stanh(a & b, {states = 8})) output('z', a ~ b)";

/* A round has 2^21 lanes, and a hashed one fewer. Codes go up to the one that stands for 1. */
Test(alike, work_goes_on_from_round_to_round) {
    const struct {
        unsigned n_bits, n_codes, n_lanes, length;
        double most_share;
    } cases[] = {{3, 9, 2200001, 256, 0.001},
                 {8, 257, 2200001, 256, 0.2},
                 {12, 100, 600001, 4096, 0.02},
                 {12, 4097, 600001, 4096, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const stochsim_block blocks[] = {{0, 0, 0, 0}, {0, 0, 64, cases[i].n_lanes}, {0, 1, 0, 33}};
        const char *circuit = text(TWO_OUTPUTS, cases[i].n_bits, cases[i].n_bits);
        recorder *r = recorder_of(build(circuit, "source=sobol"),
                                  (layout){blocks, 3, &cases[i].length, 1, NULL}, cases[i].n_codes);
        cr_expect_leq(expect_every_lanes_counts(engine_of("threads=2"), r, ""), cases[i].most_share,
                      "case %zu", i);
    }
}

Test(alike, more_trials_than_an_engine_keeps_tables_for) {
    enum { N_TRIALS = 300 };
    stochsim_block blocks[N_TRIALS];
    for (uint32_t trial = 0; trial < N_TRIALS; trial++)
        blocks[trial] = (stochsim_block){.trial = trial, .n_lanes = 4100};
    recorder *r = recorder_of(build(text(TWO_OUTPUTS, 3, 3), "source=shared"),
                              (layout){blocks, N_TRIALS, &(uint32_t){256}, 1, NULL}, 9);
    cr_expect_lt(expect_every_lanes_counts(engine_of("threads=2"), r, ""), 0.1);
}

Test(alike, a_run_that_fails_leaves_no_wrong_counts_behind) {
    stochsim_engine *engine = engine_of("engine=single");
    const stochsim_block block = {.n_lanes = 140000};
    recorder *r = recorder_of(build(text(TWO_OUTPUTS, 7, 7), "source=sobol"),
                              (layout){&block, 1, &(uint32_t){2048}, 1, NULL}, 129);
    r->cancelling_share = 0.1;
    cr_expect_eq(run_recorded(engine, r, ""), STOCHSIM_CANCELLED);
    r->cancelling_share = 2;
    r->bad_lane = 100000;
    cr_expect_eq(run_recorded(engine, r, ""), STOCHSIM_INVALID);
    cr_expect_eq(r->n_written, 0);
    r->bad_lane = 0;
    cr_expect_lt(expect_every_lanes_counts(engine, r, ""), 0.5);
}
