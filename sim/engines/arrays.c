/* stochsim_run: the simple way in, for lanes that are all in memory. */
#include "sim/circuit.h"

typedef struct {
    const stochsim_circuit *circuit;
    const double *const *values;
    uint64_t *const *counts;
    uint64_t n_early; /* Lanes of the trial before, in the first unit. */
} arrays;

static void read_values(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const arrays *a = context;
    for (size_t i = 0; i < span.n_lanes; i++)
        stochsim_encode(&a->circuit->inputs.items[input],
                        a->values[input][MAX(span.lane + i, a->n_early) - a->n_early], &codes[i],
                        NULL);
}

static void write_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                         const uint64_t *counts) {
    (void)length_index;
    const arrays *a = context;
    for (size_t i = 0; i < span.n_lanes; i++)
        if (span.lane + i >= a->n_early)
            a->counts[output][span.lane + i - a->n_early] = counts[i];
}

stochsim_status stochsim_run(stochsim_engine *engine, const stochsim_circuit *circuit,
                             const stochsim_options *options, size_t n_lanes,
                             const double *const *values, uint64_t *const *counts,
                             stochsim_error *error) {
    uint32_t code = 0, length = circuit_length(circuit, options);
    for (size_t i = 0; i < circuit->inputs.count; i++)
        for (size_t lane = 0; lane < n_lanes; lane++)
            TRY(stochsim_encode(&circuit->inputs.items[i], values[i][lane], &code, error));
    stochsim_block block = circuit_trial_block(circuit, options, n_lanes);
    arrays a = {circuit, values, counts, block.n_lanes - n_lanes};
    stochsim_work work = {&block, 1, &length, 1, read_values, write_counts, NULL, &a};
    return stochsim_run_trials(engine, circuit, options, &work, error);
}
