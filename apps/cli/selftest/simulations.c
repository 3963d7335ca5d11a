/* Simulations of one circuit, which take new values and bits before each of several advances. */
#include "apps/cli/made_up.h"
#include "apps/cli/selftest/pins.h"

#include <stdlib.h>

/* The lanes start and end inside a unit. */
enum { N_LANES = 150, FIRST_LANE = 45, ROW_WORDS = N_LANES / STOCHSIM_UNIT_LANES + 1 };
enum { N_ADVANCES = 4, VALUE_INPUT = 0, FED_INPUT = 1 };

/* Its counter, delay and loop all carry state from one advance to the next. */
static const char CIRCUIT[] = "local B = {coding = 'bipolar'}\n"
                              "local a, x = sng(input('a', B)), stream('x', B)\n"
                              "local product = wire('product', mul(a, delay(x, 3), B))\n"
                              "local held = register(0)\n"
                              "held:set(mux(product, held, sng(0.75)))\n"
                              "local y = wire('squashed', stanh(held, {states = 6}))\n"
                              "output('y', y, B)\n"
                              "output('sum', parallel_counter({a, x, y}), B)\n";
static const char *const WATCHED[] = {"product", "squashed"};

typedef struct {
    const char *name;
    uint32_t advances[N_ADVANCES];
    bool
        has_total_length; /* Then its counters may have faults, so they are read only at the end. */
    bool is_signal;
} timetable;

static const timetable TIMETABLES[] = {{"open", .advances = {1, 70, 32, 197}},
                                       {"bounded", {33, 1, 64, 102}, .has_total_length = true},
                                       {"signal", {50, 50, 50, 50}, .is_signal = true}};

static const timetable *timetable_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(TIMETABLES); i++)
        if (same(name, TIMETABLES[i].name))
            return &TIMETABLES[i];
    die("the self-test has no simulation '%s'", name);
}

static void set_up(stochsim_simulation *s, const stochsim_circuit *circuit, const timetable *t,
                   uint32_t trial) {
    stochsim_error error;
    uint32_t total_length = 0;
    for (size_t i = 0; i < N_ADVANCES; i++)
        total_length += t->advances[i];
    if (t->has_total_length)
        must(stochsim_set_total_length(s, total_length, &error), &error);
    if (t->is_signal)
        must(stochsim_set_sample_length(s, t->advances[0], &error), &error);
    must(stochsim_place_lanes(s, trial, 1, FIRST_LANE, &error), &error);
    for (size_t i = 0; i < COUNT_OF(WATCHED); i++)
        must(stochsim_watch(s, stochsim_find_wire(circuit, WATCHED[i]), &error), &error);
}

static void advance_on_new_inputs(stochsim_simulation *s, uint32_t n_cycles) {
    stochsim_error error;
    uint32_t salt = stochsim_cycles_done(s);
    size_t n_words = (size_t)n_cycles * ROW_WORDS;
    double *values = made_up_values(N_LANES, salt);
    uint32_t *words = NEW(uint32_t, n_words);
    for (size_t i = 0; i < n_words; i++)
        words[i] = scatter(i, salt + 1000);
    must(stochsim_set_values(s, VALUE_INPUT, values, &error), &error);
    must(stochsim_feed(s, FED_INPUT, &(stochsim_streams){words, N_LANES, n_cycles, ROW_WORDS},
                       &error),
         &error);
    must(stochsim_advance(s, n_cycles, &error), &error);
    free(words);
    free(values);
}

static uint64_t digest_watched(uint64_t digest, const stochsim_simulation *s, size_t wire) {
    stochsim_error error;
    stochsim_streams bits;
    must(stochsim_read_streams(s, wire, &bits, &error), &error);
    for (size_t cycle = 0; cycle < bits.n_cycles; cycle++)
        for (size_t unit = 0; unit < ROW_WORDS; unit++)
            digest = digest_whole(digest, bits.words[cycle * bits.row_words + unit]);
    return digest;
}

static uint64_t digest_counts(uint64_t digest, const stochsim_simulation *s, size_t output) {
    stochsim_error error;
    uint64_t counts[N_LANES];
    must(stochsim_read_counts(s, output, counts, &error), &error);
    for (size_t lane = 0; lane < N_LANES; lane++)
        digest = digest_whole(digest, counts[lane]);
    return digest;
}

static uint64_t digest_advances(stochsim_simulation *s, const stochsim_circuit *circuit,
                                const timetable *t) {
    uint64_t digest = 0;
    for (size_t i = 0; i < N_ADVANCES; i++) {
        advance_on_new_inputs(s, t->advances[i]);
        for (size_t k = 0; k < COUNT_OF(WATCHED); k++)
            digest = digest_watched(digest, s, stochsim_find_wire(circuit, WATCHED[k]));
        bool has_counts = !t->has_total_length || i == N_ADVANCES - 1;
        for (size_t output = 0; has_counts && stochsim_output_at(circuit, output); output++)
            digest = digest_counts(digest, s, output);
    }
    return digest;
}

uint64_t digest_simulation(stochsim_engine *engine, const char *subject, named_list settings) {
    const timetable *t = timetable_named(subject);
    stochsim_error error;
    stochsim_options *options = options_of_line(settings);
    stochsim_circuit *circuit = NULL;
    stochsim_simulation *s = NULL;
    must(stochsim_circuit_from_lua("selftest", CIRCUIT, sizeof CIRCUIT - 1, options, &circuit,
                                   &error),
         &error);
    must(stochsim_simulation_new(engine, circuit, options, N_LANES, &s, &error), &error);
    set_up(s, circuit, t, (uint32_t)stochsim_options_whole(options, "trial"));
    uint64_t digest = digest_advances(s, circuit, t);
    stochsim_simulation_free(s);
    stochsim_circuit_free(circuit);
    stochsim_options_free(options);
    return digest;
}
