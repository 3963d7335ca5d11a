/* What a caller gives a simulation between advances, and takes from it. */
#include "sim/simulation/simulation.h"

#include <stdlib.h>
#include <string.h>

enum { LANES = STOCHSIM_UNIT_LANES };

static stochsim_status check_is_at_reset(const stochsim_simulation *s, const char *what,
                                         stochsim_error *error) {
    return s->n_cycles_done ? INVALID(error, "%s before the first advance", what) : STOCHSIM_OK;
}

stochsim_status stochsim_place_lanes(stochsim_simulation *s, uint32_t trial, uint32_t frame,
                                     uint64_t first_lane, stochsim_error *error) {
    TRY(check_is_at_reset(s, "place the lanes", error));
    if (s->fed.count)
        return INVALID(error, "place the lanes before feeding them");
    if (first_lane > STOCHSIM_MAX_LANES - s->n_lanes)
        return INVALID(error, "a simulation's lanes must end by lane 2^37");
    s->trials_are_lanes = false;
    s->n_early = first_lane % LANES;
    s->block = (stochsim_block){trial, frame, first_lane - s->n_early, s->n_early + s->n_lanes};
    return STOCHSIM_OK;
}

stochsim_status stochsim_place_points(stochsim_simulation *s, uint32_t trial, uint64_t first_point,
                                      uint64_t total_points, stochsim_error *error) {
    if (s->n_lanes > total_points || first_point > total_points - s->n_lanes)
        return INVALID(error, "these points reach past the job's last");
    if (s->circuit->summary.numbers_per_trial)
        return stochsim_place_lanes(s, trial, 0, first_point, error);
    bool is_too_far = trial > STOCHSIM_MAX_LANES / total_points;
    TRY(stochsim_place_lanes(s, trial, 0,
                             is_too_far ? UINT64_MAX : trial * total_points + first_point, error));
    s->trials_are_lanes = true;
    return STOCHSIM_OK;
}

static stochsim_status start(stochsim_simulation *s, stochsim_error *error) {
    if (!s->n_lanes || s->n_lanes > STOCHSIM_MAX_LANES)
        return INVALID(error, "a simulation has 1 to 2^37 lanes, not %zu", s->n_lanes);
    s->codes = ARENA_ARRAY(&s->memory, uint32_t, s->circuit->inputs.count * s->n_lanes);
    if (!s->options || !s->codes)
        return NO_MEMORY(error);
    return stochsim_place_points(s, s->options->values.trial, 0, s->n_lanes, error);
}

stochsim_status stochsim_simulation_new(stochsim_engine *engine, const stochsim_circuit *circuit,
                                        const stochsim_options *options, size_t n_lanes,
                                        stochsim_simulation **simulation, stochsim_error *error) {
    stochsim_simulation *s = *simulation = malloc(sizeof *s);
    if (!s)
        return NO_MEMORY(error);
    *s = (stochsim_simulation){engine, circuit, stochsim_options_copy(options), .n_lanes = n_lanes};
    stochsim_status status = start(s, error);
    if (status != STOCHSIM_OK) {
        stochsim_simulation_free(s);
        *simulation = NULL;
    }
    return status;
}

void stochsim_simulation_free(stochsim_simulation *s) {
    if (!s)
        return;
    plan_release(s->plan);
    stochsim_options_free(s->options);
    arena_free(&s->memory);
    free(s);
}

static stochsim_status set_length(const stochsim_simulation *s, uint32_t n_cycles, uint32_t *length,
                                  stochsim_error *error) {
    TRY(check_is_at_reset(s, "set a length", error));
    if (n_cycles < 1 || n_cycles > STOCHSIM_MAX_LENGTH)
        return INVALID(error, "a length must be from 1 to %u, not %u", STOCHSIM_MAX_LENGTH,
                       n_cycles);
    *length = n_cycles;
    return STOCHSIM_OK;
}

stochsim_status stochsim_set_total_length(stochsim_simulation *s, uint32_t n_cycles,
                                          stochsim_error *error) {
    return set_length(s, n_cycles, &s->total_length, error);
}

stochsim_status stochsim_set_sample_length(stochsim_simulation *s, uint32_t n_cycles,
                                           stochsim_error *error) {
    return set_length(s, n_cycles, &s->sample_length, error);
}

void stochsim_simulation_on_progress(stochsim_simulation *s, stochsim_progress_visitor *visit,
                                     void *context) {
    s->progress = visit;
    s->context = context;
}

uint32_t stochsim_cycles_done(const stochsim_simulation *s) {
    return s->n_cycles_done;
}

static stochsim_status check_index(size_t index, size_t count, const char *what,
                                   stochsim_error *error) {
    return index < count ? STOCHSIM_OK : INVALID(error, "the circuit has no such %s", what);
}

/* `n_taps` if it is not there. */
static size_t find_tap(const uint32_t *taps, size_t n_taps, size_t wire_index) {
    size_t place = 0;
    while (place < n_taps && taps[place] != wire_index)
        place++;
    return place;
}

stochsim_status stochsim_watch(stochsim_simulation *s, size_t wire_index, stochsim_error *error) {
    TRY(check_is_at_reset(s, "watch a wire", error));
    TRY(check_index(wire_index, s->circuit->sites.count, "wire", error));
    if (find_tap(s->taps.watched.items, s->watched.count, wire_index) < s->watched.count)
        return STOCHSIM_OK;
    APPEND(&s->memory, s->taps.watched, (uint32_t)wire_index);
    APPEND(&s->memory, s->watched, (stream_rows){0});
    s->watched.count = s->taps.watched.count = MIN(s->watched.count, s->taps.watched.count);
    return take_arena_status(&s->memory, error);
}

stochsim_status stochsim_set_codes(stochsim_simulation *s, size_t input, const uint32_t *codes,
                                   stochsim_error *error) {
    TRY(check_index(input, s->circuit->inputs.count, "input", error));
    TRY(input_check_codes(&s->circuit->inputs.items[input], codes, s->n_lanes, error));
    memcpy(s->codes + input * s->n_lanes, codes, s->n_lanes * sizeof *codes);
    return STOCHSIM_OK;
}

stochsim_status stochsim_set_values(stochsim_simulation *s, size_t input, const double *values,
                                    stochsim_error *error) {
    TRY(check_index(input, s->circuit->inputs.count, "input", error));
    const stochsim_input *declared = &s->circuit->inputs.items[input];
    for (size_t lane = 0; lane < s->n_lanes; lane++)
        TRY(stochsim_encode(declared, values[lane], &(uint32_t){0}, error));
    for (size_t lane = 0; lane < s->n_lanes; lane++)
        stochsim_encode(declared, values[lane], &s->codes[input * s->n_lanes + lane], NULL);
    return STOCHSIM_OK;
}

static void align_fed(const stochsim_simulation *s, const stochsim_streams *given,
                      uint32_t *words) {
    size_t n_given = (size_t)divide_up(s->n_lanes, LANES), n_units = simulation_units(s);
    for (size_t cycle = 0; cycle < given->n_cycles; cycle++) {
        const uint32_t *row = given->words + cycle * given->row_words;
        for (size_t unit = 0; unit < n_units; unit++) {
            uint64_t pair =
                (unit < n_given ? (uint64_t)row[unit] << LANES : 0) | (unit ? row[unit - 1] : 0);
            *words++ = (uint32_t)(pair >> (LANES - s->n_early));
        }
    }
}

void align_watched(const stochsim_simulation *s, stream_rows *rows) {
    size_t n_wanted = (size_t)divide_up(s->n_lanes, LANES), n_units = simulation_units(s);
    for (size_t cycle = 0; cycle < rows->n_cycles; cycle++) {
        uint32_t *row = rows->words + cycle * n_units;
        for (size_t unit = 0; s->n_early && unit < n_wanted; unit++) {
            uint64_t pair = (unit + 1 < n_units ? (uint64_t)row[unit + 1] << LANES : 0) | row[unit];
            row[unit] = (uint32_t)(pair >> s->n_early);
        }
        row[n_wanted - 1] &= low_bits((unsigned)((s->n_lanes - 1) % LANES + 1));
    }
}

stochsim_status stochsim_feed(stochsim_simulation *s, size_t input, const stochsim_streams *streams,
                              stochsim_error *error) {
    TRY(check_index(input, s->circuit->inputs.count, "input", error));
    const stochsim_input *declared = &s->circuit->inputs.items[input];
    if (!declared->takes_bits)
        return INVALID(error, "the input %s is a value; declare it with stream() to feed it bits",
                       declared->name);
    if (streams->n_lanes != s->n_lanes || streams->row_words < divide_up(s->n_lanes, LANES))
        return INVALID(error, "the streams for %s must have %zu lanes, and rows that hold them",
                       declared->name, s->n_lanes);
    size_t place = find_tap(s->taps.fed.items, s->fed.count, declared->wire);
    if (place == s->fed.count)
        TRY(check_is_at_reset(s, "an input must first be fed", error));
    uint32_t *words =
        arena_alloc(&s->memory, streams->n_cycles, simulation_units(s) * sizeof *words);
    if (words && place == s->fed.count) {
        APPEND(&s->memory, s->taps.fed, (uint32_t)declared->wire);
        APPEND(&s->memory, s->fed, (stream_rows){0});
        s->fed.count = s->taps.fed.count = MIN(s->fed.count, s->taps.fed.count);
    }
    if (take_arena_status(&s->memory, error) != STOCHSIM_OK || !words)
        return STOCHSIM_NO_MEMORY;
    align_fed(s, streams, words);
    arena_release(&s->memory, s->fed.items[place].words);
    s->fed.items[place] = (stream_rows){words, streams->n_cycles, 0};
    return STOCHSIM_OK;
}

stochsim_status stochsim_read_counts(const stochsim_simulation *s, size_t output, uint64_t *counts,
                                     stochsim_error *error) {
    TRY(check_index(output, s->circuit->outputs.count, "output", error));
    if (!s->n_cycles_done)
        return INVALID(error, "there are no counts before the first advance");
    const faulted_circuit *faulted = &s->plan->faulted;
    bool is_faulty =
        memcmp(&faulted->streams[output], &faulted->net.outputs.items[output], sizeof(bus)) != 0;
    if (is_faulty && s->n_cycles_done != s->total_length)
        return INVALID(error,
                       "the counter of %s has faults, so it is read only at the total length, %u",
                       s->circuit->outputs.items[output].name, s->total_length);
    memcpy(counts, s->counts[0] + output * s->n_lanes, s->n_lanes * sizeof *counts);
    return STOCHSIM_OK;
}

stochsim_status stochsim_read_streams(const stochsim_simulation *s, size_t wire_index,
                                      stochsim_streams *streams, stochsim_error *error) {
    size_t place = find_tap(s->taps.watched.items, s->watched.count, wire_index);
    if (place == s->watched.count || !s->n_cycles_done)
        return INVALID(error, "to read a wire's streams, watch it and then advance");
    const stream_rows *rows = &s->watched.items[place];
    *streams = (stochsim_streams){rows->words, s->n_lanes, rows->n_cycles, simulation_units(s)};
    return STOCHSIM_OK;
}
