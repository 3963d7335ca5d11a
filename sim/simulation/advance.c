/* An advance is one pass of the engine, from the state that the last one left. */
#include "sim/simulation/simulation.h"

#include <string.h>

static stochsim_status check_plan(const stochsim_simulation *s, stochsim_error *error) {
    const faulted_circuit *faulted = &s->plan->faulted;
    if (s->circuit->summary.n_kept && (s->sample_length || !s->total_length))
        return INVALID(error,
                       "%s keeps values from frame to frame, which are read in a run's last "
                       "cycle, so it %s",
                       s->circuit->name,
                       s->sample_length
                           ? "cannot run on a signal; use registers there"
                           : "needs the total length, which this simulation was not given");
    if (faulted->has_faulty_counter && s->sample_length)
        return INVALID(
            error, "a signal cannot have counter faults, as its counters restart with each sample; "
                   "choose other fault-sites, such as default+state or gate+*.count.gate*@0");
    bool has_faulty_index = false;
    EACH (source, faulted->net.sources)
        has_faulty_index |= source->faults && source->faults->index.n_bits;
    if (has_faulty_index && (s->sample_length || !s->total_length))
        return INVALID(
            error, "a source's index counter is as wide as the total length needs, so its faults "
                   "need that length, which a signal lacks; source+*.index*@0 leaves them out");
    if (faulted->depends_on_length && !s->sample_length && !s->total_length)
        return INVALID(error, "%s the total length, which this simulation was not given",
                       faulted->has_faulty_counter ? "counter faults need"
                                                   : "a ramp with no period needs");
    return STOCHSIM_OK;
}

static void forget_plan(stochsim_simulation *s) {
    plan_release(s->plan);
    arena_release(&s->memory, s->sequences);
    s->plan = NULL;
    s->sequences = NULL;
    for (size_t i = 0; i < 2; i++) {
        arena_release(&s->memory, s->states[i]);
        arena_release(&s->memory, s->counts[i]);
        s->states[i] = NULL;
        s->counts[i] = NULL;
    }
}

static stochsim_status prepare(stochsim_simulation *s, stochsim_error *error) {
    const settings *values = &s->options->values;
    uint32_t length = s->sample_length ? s->sample_length : MAX(s->total_length, 1);
    forget_plan(s);
    fault_request request = {values, length, s->sample_length ? FOR_SIGNAL : FOR_SIMULATION,
                             &s->taps};
    TRY(engine_plan(s->engine, s->circuit, request, &s->plan, &s->numbers, error));
    s->numbers.trials_are_lanes = s->trials_are_lanes;
    TRY(check_plan(s, error));
    const netlist *net = &s->plan->faulted.net;
    s->sequences = ARENA_ARRAY(&s->memory, sequence, net->sources.count);
    for (size_t i = 0; i < 2; i++) {
        s->states[i] = arena_alloc(&s->memory, engine_carried_words(s->engine, s->plan),
                                   simulation_units(s) * sizeof(uint32_t));
        s->counts[i] = ARENA_ARRAY(&s->memory, uint64_t, net->outputs.count * s->n_lanes);
    }
    TRY(take_arena_status(&s->memory, error));
    sequences_start(s->sequences, net->sources.items, net->sources.count,
                    origin_of_block(&s->numbers, &s->block, 0));
    if (s->given_starts)
        memcpy(s->sequences, s->given_starts, s->circuit->net.sources.count * sizeof *s->sequences);
    return STOCHSIM_OK;
}

static void read_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const stochsim_simulation *s = context;
    size_t n_early = (size_t)MIN(s->n_early - MIN(s->n_early, span.lane), span.n_lanes);
    memset(codes, 0, n_early * sizeof *codes);
    if (n_early < span.n_lanes)
        memcpy(codes + n_early, s->codes + input * s->n_lanes + (span.lane + n_early - s->n_early),
               (span.n_lanes - n_early) * sizeof *codes);
}

static void write_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                         const uint64_t *counts) {
    (void)length_index;
    const stochsim_simulation *s = context;
    for (size_t i = 0; i < span.n_lanes; i++)
        if (span.lane + i >= s->n_early)
            s->counts[1][output * s->n_lanes + span.lane + i - s->n_early] = counts[i];
}

static bool report(void *context, double share) {
    const stochsim_simulation *s = context;
    return !s->progress || s->progress(s->context, share);
}

static stochsim_status check_advance(const stochsim_simulation *s, uint32_t n_cycles,
                                     stochsim_error *error) {
    uint32_t limit = s->total_length ? s->total_length : STOCHSIM_MAX_LENGTH;
    if (!n_cycles || n_cycles > limit - s->n_cycles_done)
        return INVALID(error,
                       "cannot advance by %u cycles: the least is 1, and %u of at most %u are done",
                       n_cycles, s->n_cycles_done, limit);
    for (size_t i = 0; i < s->fed.count; i++) {
        uint32_t n_left = s->fed.items[i].n_cycles - s->fed.items[i].n_used;
        if (n_left < n_cycles)
            return INVALID(error, "cannot advance by %u cycles, as %s has been fed only %u more",
                           n_cycles, s->circuit->sites.items[s->taps.fed.items[i]].name, n_left);
    }
    return STOCHSIM_OK;
}

static void accept_pass(stochsim_simulation *s, uint32_t n_cycles, uint32_t *const *watched) {
    uint32_t *states = s->states[0];
    uint64_t *counts = s->counts[0];
    s->states[0] = s->states[1];
    s->states[1] = states;
    s->counts[0] = s->counts[1];
    s->counts[1] = counts;
    s->n_cycles_done += n_cycles;
    for (size_t i = 0; i < s->plan->faulted.net.sources.count; i++)
        sequence_seek(&s->sequences[i], s->n_cycles_done);
    EACH (rows, s->fed)
        rows->n_used += n_cycles;
    for (size_t i = 0; i < s->watched.count; i++) {
        arena_release(&s->memory, s->watched.items[i].words);
        s->watched.items[i] = (stream_rows){watched[i], n_cycles, 0};
        align_watched(s, &s->watched.items[i]);
    }
}

static stochsim_status run_pass(stochsim_simulation *s, uint32_t n_cycles, const uint32_t **fed,
                                uint32_t **watched, stochsim_error *error) {
    size_t n_units = simulation_units(s);
    for (size_t i = 0; i < s->fed.count; i++)
        fed[i] = s->fed.items[i].words + s->fed.items[i].n_used * n_units;
    for (size_t i = 0; i < s->watched.count; i++)
        watched[i] = arena_alloc(&s->memory, n_cycles, n_units * sizeof(uint32_t));
    carried_state carried = {
        n_units, s->n_cycles_done ? s->states[0] : NULL, s->states[1], s->sequences, fed, watched};
    stochsim_work work = {&s->block, 1, &n_cycles, 1, read_codes, write_counts, report, s};
    stochsim_status status = take_arena_status(&s->memory, error);
    if (status == STOCHSIM_OK)
        status = engine_run(s->engine, s->plan, &s->numbers, &work, &carried, NULL, error);
    if (status == STOCHSIM_OK)
        accept_pass(s, n_cycles, watched);
    for (size_t i = 0; status != STOCHSIM_OK && i < s->watched.count; i++)
        arena_release(&s->memory, watched[i]);
    return status;
}

stochsim_status stochsim_advance(stochsim_simulation *s, uint32_t n_cycles, stochsim_error *error) {
    TRY(check_advance(s, n_cycles, error));
    if (!s->n_cycles_done)
        TRY(prepare(s, error));
    arena scratch = {0};
    const uint32_t **fed = ARENA_ARRAY(&scratch, const uint32_t *, s->fed.count);
    uint32_t **watched = ARENA_ARRAY(&scratch, uint32_t *, s->watched.count);
    stochsim_status status =
        fed && watched ? run_pass(s, n_cycles, fed, watched, error) : NO_MEMORY(error);
    arena_free(&scratch);
    return status;
}
