#include "apps/lib/jobs/experiment.h"

#include <stdlib.h>
#include <string.h>

uint32_t length_of_run(const stochsim_circuit *circuit, const stochsim_options *options) {
    uint32_t fixed = stochsim_circuit_summary(circuit)->fixed_length;
    return fixed ? fixed : (uint32_t)stochsim_options_whole(options, "length");
}

stochsim_experiment *stochsim_experiment_new(const stochsim_circuit *circuit,
                                             const stochsim_options *options) {
    stochsim_experiment *e = malloc(sizeof *e);
    if (!e)
        return NULL;
    *e = (stochsim_experiment){.circuit = circuit,
                               .summary = stochsim_circuit_summary(circuit),
                               .options = stochsim_options_copy(options),
                               .n_lengths = 1,
                               .keeps_rows = true,
                               .keeps_pictures = true,
                               .only_frame = SIZE_MAX};
    e->lengths = ARENA_ARRAY(&e->memory, uint32_t, 1);
    e->is_cancelled = ARENA_ARRAY(&e->memory, atomic_bool, 1);
    if (e->options)
        e->clean = clean_stages_read(stochsim_options_get(e->options, "clean"), &e->memory);
    if (!e->clean || !e->lengths || !e->is_cancelled) {
        stochsim_experiment_free(e);
        return NULL;
    }
    e->lengths[0] = length_of_run(circuit, e->options);
    e->first_trial = (uint32_t)stochsim_options_whole(e->options, "trial");
    e->n_trials = (uint32_t)stochsim_options_whole(e->options, "trials");
    e->rows = (row_kind)stochsim_options_whole(e->options, "rows");
    e->keeps_trials_apart = stochsim_options_whole(e->options, "summaries");
    return e;
}

void stochsim_experiment_free(stochsim_experiment *e) {
    if (!e)
        return;
    clean_stages_free(e->clean);
    stochsim_options_free(e->options);
    arena_free(&e->memory);
    free(e);
}

stochsim_status stochsim_experiment_set_lengths(stochsim_experiment *e, const uint32_t *lengths,
                                                size_t n_lengths, stochsim_error *error) {
    bool ascends = n_lengths && lengths[n_lengths - 1] <= STOCHSIM_MAX_LENGTH;
    for (size_t i = 0; i < n_lengths; i++)
        ascends &= lengths[i] > (i ? lengths[i - 1] : 0);
    if (!ascends)
        return INVALID(error, "lengths must ascend, from 1 to %u", STOCHSIM_MAX_LENGTH);
    if (e->summary->fixed_length)
        return STOCHSIM_OK;
    uint32_t *copy = ARENA_ARRAY(&e->memory, uint32_t, n_lengths);
    if (!copy)
        return take_arena_status(&e->memory, error);
    arena_release(&e->memory, e->lengths);
    e->lengths = memcpy(copy, lengths, n_lengths * sizeof *lengths);
    e->n_lengths = n_lengths;
    return STOCHSIM_OK;
}

const char *stochsim_experiment_missing_stage(const stochsim_experiment *e, size_t index) {
    for (size_t i = 0; e->clean->status == STOCHSIM_OK && i < e->clean->n_stages; i++)
        if (!e->clean->stages[i].circuit && index-- == 0)
            return e->clean->stages[i].name;
    return NULL;
}

stochsim_status stochsim_experiment_set_stage(stochsim_experiment *e, const char *name,
                                              const stochsim_circuit *circuit,
                                              stochsim_error *error) {
    bool is_found = false;
    for (clean_stage *stage = e->clean->stages; stage < e->clean->stages + e->clean->n_stages;
         stage++) {
        if (stage->name && same(stage->name, name)) {
            stage->circuit = circuit;
            is_found = true;
        }
    }
    return is_found ? STOCHSIM_OK : INVALID(error, "the option clean has no stage '%s'", name);
}

void stochsim_experiment_cancel(stochsim_experiment *e) {
    *e->is_cancelled = true;
}

void stochsim_experiment_on_progress(stochsim_experiment *e, stochsim_progress_visitor *visit,
                                     void *context) {
    e->on_progress = visit;
    e->progress_context = context;
}

void stochsim_experiment_on_rows(stochsim_experiment *e, stochsim_row_visitor *visit,
                                 void *context) {
    e->keeps_rows = false;
    e->on_rows = visit;
    e->rows_context = context;
}

void stochsim_experiment_on_picture(stochsim_experiment *e, stochsim_picture_visitor *visit,
                                    void *context) {
    e->keeps_pictures = false;
    e->on_picture = visit;
    e->picture_context = context;
}

void stochsim_experiment_on_warning(stochsim_experiment *e, stochsim_text_visitor *visit,
                                    void *context) {
    e->on_warning = visit;
    e->warning_context = context;
}

void stochsim_experiment_on_note(stochsim_experiment *e, stochsim_text_visitor *visit,
                                 void *context) {
    e->on_note = visit;
    e->note_context = context;
}

bool report_progress(const stochsim_experiment *e, progress_part part, double share) {
    return !*e->is_cancelled &&
           (!e->on_progress || e->on_progress(e->progress_context, part.start + part.size * share));
}

double seconds_for_a_cycle(const stochsim_experiment *e, double seconds) {
    double total = 0;
    for (size_t i = 0; i < e->n_lengths; i++)
        total += e->lengths[i];
    return seconds / total / e->n_trials;
}

stochsim_status options_at_length(const stochsim_experiment *e, uint32_t length,
                                  stochsim_options **options, stochsim_error *error) {
    *options = stochsim_options_copy(e->options);
    return *options ? stochsim_options_set_whole(*options, "length", length, error)
                    : NO_MEMORY(error);
}

/* A counter is narrowest at the shortest length, and widest at the longest. */
stochsim_status check_lengths(const stochsim_experiment *e, stochsim_error *error) {
    stochsim_status status = STOCHSIM_OK;
    for (size_t i = 0; i < e->n_lengths && status == STOCHSIM_OK; i += MAX(e->n_lengths - 1, 1)) {
        stochsim_options *options = NULL;
        status = options_at_length(e, e->lengths[i], &options, error);
        if (status == STOCHSIM_OK)
            status = stochsim_check(e->circuit, options, error);
        stochsim_options_free(options);
    }
    return status;
}

stochsim_status check_trials(const stochsim_experiment *e, uint64_t n_points,
                             stochsim_error *error) {
    uint64_t end_trial = (uint64_t)e->first_trial + e->n_trials;
    if (end_trial > (uint64_t)UINT32_MAX + 1 || n_points > STOCHSIM_MAX_LANES / MAX(end_trial, 1))
        return INVALID(error, "the limits are 2^32 trials, and 2^37 for trials times points");
    return STOCHSIM_OK;
}

typedef struct {
    stochsim_text_visitor *visit;
    void *context;
    bool has_any;
} warning_relay;

static void relay_warning(void *context, const char *warning) {
    warning_relay *relay = context;
    relay->has_any = true;
    relay->visit(relay->context, warning);
}

/* Screened starts are sound in every trial unless the registers themselves are not, which the first
 * few trials show. */
static uint32_t trials_to_review(const stochsim_experiment *e, uint32_t n_trials) {
    enum { MOST_SCREENED = 256 };
    return e->summary->has_unseeded_lfsr ? MIN(n_trials, MOST_SCREENED) : 1;
}

static stochsim_status each_warning_of_trials(const stochsim_experiment *e, uint32_t length,
                                              uint32_t first_trial, uint32_t n_trials,
                                              stochsim_text_visitor *visit, void *context,
                                              stochsim_error *error) {
    warning_relay relay = {visit, context, false};
    stochsim_options *options = NULL;
    stochsim_status status = options_at_length(e, length, &options, error);
    n_trials = trials_to_review(e, n_trials);
    for (uint32_t k = 0;
         k < n_trials && status == STOCHSIM_OK && !relay.has_any && !*e->is_cancelled; k++) {
        status = stochsim_options_set_whole(options, "trial", first_trial + k, error);
        if (status == STOCHSIM_OK)
            status = stochsim_each_warning(e->circuit, options, relay_warning, &relay, error);
    }
    stochsim_options_free(options);
    return status;
}

stochsim_status each_warning_of_lengths(const stochsim_experiment *e, stochsim_text_visitor *visit,
                                        void *context, stochsim_error *error) {
    for (size_t i = 0; i < e->n_lengths; i++)
        TRY(each_warning_of_trials(e, e->lengths[i], e->first_trial, e->n_trials, visit, context,
                                   error));
    return STOCHSIM_OK;
}
