/* For the targets that run a circuit. */
#ifndef TESTS_FUZZ_RUNNING_H
#define TESTS_FUZZ_RUNNING_H

#include "tests/fuzz/fuzz.h"

enum { MOST_PORTS = 64, MOST_WIRES = 500 };

static inline bool is_small(const stochsim_circuit *circuit) {
    const stochsim_summary *s = stochsim_circuit_summary(circuit);
    return MAX(s->n_inputs, s->n_outputs) <= MOST_PORTS && s->n_wires <= MOST_WIRES &&
           s->fixed_length <= 100;
}

/* Free it with stochsim_engine_free. */
static inline stochsim_engine *engine_named(const char *name) {
    stochsim_options *options = present(stochsim_options_new());
    stochsim_engine *engine = NULL;
    stochsim_options_set(options, "engine", name, NULL);
    EXPECT(stochsim_engine_new(options, &engine, NULL) == STOCHSIM_OK);
    stochsim_options_free(options);
    return engine;
}

static inline uint64_t sum_of_counts(const stochsim_circuit *circuit,
                                     const stochsim_options *options, const char *engine_name) {
    static const double ZERO = 0, HALF = 0.5;
    const double *values[MOST_PORTS];
    uint64_t counts[MOST_PORTS] = {0}, *places[MOST_PORTS], sum = 0;
    for (size_t i = 0; i < MOST_PORTS; i++) {
        values[i] = i % 3 == 2 ? &ZERO : &HALF;
        places[i] = &counts[i];
    }
    stochsim_engine *engine = engine_named(engine_name);
    stochsim_run(engine, circuit, options, 1, values, places, NULL);
    stochsim_engine_free(engine);
    for (size_t i = 0; i < MOST_PORTS; i++)
        sum = sum * 1000003 + counts[i];
    return sum;
}

static inline void expect_engines_to_agree(const stochsim_circuit *circuit,
                                           const stochsim_options *options) {
    EXPECT(sum_of_counts(circuit, options, "reference") ==
           sum_of_counts(circuit, options, "single"));
}

/* Keeps a run short, whatever the input has asked for. */
static inline void cap_option(stochsim_options *options, const char *name, uint64_t most) {
    uint64_t given = stochsim_options_whole(options, name);
    if (!given || given > most)
        stochsim_options_set_whole(options, name, most, NULL);
}

#endif
