#include "sim/engines/layers/circuit_stage.h"

#include "sim/engines/transpose.h"
#include "sim/simulation/simulation.h"

enum { LANES = STOCHSIM_UNIT_LANES };

static stochsim_status choose_faults(stochsim_options *options, unsigned classes,
                                     stochsim_error *error) {
    bool has_wires = classes >> CLASS_CIRCUIT & 1U, has_state = classes >> DRAW_STATE_FAULTS & 1U;
    if (!classes)
        TRY(stochsim_options_set(options, "fault-rate", "0", error));
    TRY(stochsim_options_set(options, "empty-classes", "allow", error));
    return stochsim_options_set(options, "fault-sites",
                                !has_state  ? "default"
                                : has_wires ? "default+state"
                                            : "state",
                                error);
}

stochsim_status start_circuit_stage(const layer_batch *b, size_t index, bool gives_stream,
                                    stochsim_simulation **simulation, stochsim_error *error) {
    const planned_stage *planned = &b->plan.stages[index];
    const stochsim_circuit *circuit = planned->hardware->circuit;
    size_t n_values = count_values(planned->hardware->shape.out);
    TRY(stochsim_simulation_new(b->engine, circuit, b->plan.conditions->options,
                                b->n_samples * n_values, simulation, error));
    stochsim_simulation *s = *simulation;
    TRY(choose_faults(s->options, planned->faulty, error));
    s->given_starts = b->starts + planned->sources->first_own;
    TRY(stochsim_set_total_length(s, count_steps(b) * STEP_CYCLES, error));
    TRY(stochsim_place_lanes(s, settings_of(b)->trial, (uint32_t)planned->number,
                             b->samples[0] * n_values, error));
    return gives_stream ? stochsim_watch(s, stochsim_output_wire(circuit, 0, 0), error)
                        : STOCHSIM_OK;
}

static stochsim_status feed(stochsim_simulation *s, const uint32_t *streams,
                            stochsim_error *error) {
    size_t n_units = divide_up(s->n_lanes, LANES);
    arena memory = {0};
    uint32_t *rows = ARENA_ARRAY(&memory, uint32_t, n_units * STEP_CYCLES);
    for (size_t unit = 0; rows && unit < n_units; unit++) {
        uint32_t words[LANES];
        for (size_t i = 0; i < LANES; i++)
            words[i] = unit * LANES + i < s->n_lanes ? streams[unit * LANES + i] : 0;
        TRANSPOSE_BITS(words, 32);
        for (size_t cycle = 0; cycle < STEP_CYCLES; cycle++)
            rows[cycle * n_units + unit] = words[cycle];
    }
    stochsim_status status =
        rows ? stochsim_feed(s, 0, &(stochsim_streams){rows, s->n_lanes, STEP_CYCLES, n_units},
                             error)
             : NO_MEMORY(error);
    arena_free(&memory);
    return status;
}

stochsim_status step_circuit_stage(stochsim_simulation *s, uint32_t *streams,
                                   stochsim_error *error) {
    stochsim_streams found;
    TRY(feed(s, streams, error));
    TRY(stochsim_advance(s, STEP_CYCLES, error));
    TRY(stochsim_read_streams(s, stochsim_output_wire(s->circuit, 0, 0), &found, error));
    for (size_t first = 0; first < s->n_lanes; first += LANES) {
        uint32_t words[LANES];
        for (size_t cycle = 0; cycle < STEP_CYCLES; cycle++)
            words[cycle] = found.words[cycle * found.row_words + first / LANES];
        TRANSPOSE_BITS(words, 32);
        for (size_t i = 0; i < LANES && first + i < s->n_lanes; i++)
            streams[first + i] = words[i];
    }
    return STOCHSIM_OK;
}

static bool go_on(void *context, double share) {
    (void)share;
    const layer_batch *b = context;
    return b->goes_on(b->context, 0);
}

static stochsim_status count_lanes(const layer_batch *b, stochsim_simulation *s, uint64_t *counts,
                                   double *values, stochsim_error *error) {
    layer_batch told = *b;
    TRY(stochsim_set_values(s, 0, values, error));
    stochsim_simulation_on_progress(s, go_on, &told);
    TRY(stochsim_advance(s, longest_length(b), error));
    TRY(stochsim_read_counts(s, 0, counts, error));
    stochsim_output_values(stochsim_output_at(s->circuit, 0), counts, s->n_lanes, longest_length(b),
                           values);
    return report_cycles(b, stage_at(b, 0), count_steps(b) * STEP_CYCLES, error);
}

stochsim_status run_circuit_on_values(const layer_batch *b, double *values, stochsim_error *error) {
    size_t n_lanes = b->n_samples * count_values(stage_at(b, 0)->shape.out);
    stochsim_simulation *s = NULL;
    arena memory = {0};
    uint64_t *counts = ARENA_ARRAY(&memory, uint64_t, n_lanes);
    stochsim_status status =
        counts ? start_circuit_stage(b, 0, false, &s, error) : NO_MEMORY(error);
    if (status == STOCHSIM_OK)
        status = count_lanes(b, s, counts, values, error);
    stochsim_simulation_free(s);
    arena_free(&memory);
    return status;
}
