#include "apps/lib/jobs/points.h"

#include "apps/lib/jobs/column_names.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_GRID = 16, MODEL_BATCH_VALUES = 1 << 14 };

stochsim_points *stochsim_points_new(const stochsim_circuit *circuit) {
    stochsim_points *points = calloc(1, sizeof *points);
    if (!points)
        return NULL;
    points->n_inputs = stochsim_circuit_summary(circuit)->n_inputs;
    points->inputs = ARENA_ARRAY(&points->memory, point_input, points->n_inputs);
    for (size_t i = 0; points->inputs && i < points->n_inputs; i++) {
        point_input *in = &points->inputs[i];
        in->declared = *stochsim_input_at(circuit, i);
        in->declared.name = arena_text(&points->memory, in->declared.name);
        in->column = take_user_column(&points->columns, &points->memory, in->declared.name);
    }
    if (!points->memory.failed)
        return points;
    stochsim_points_free(points);
    return NULL;
}

void stochsim_points_free(stochsim_points *points) {
    if (!points)
        return;
    arena_free(&points->layout);
    arena_free(&points->memory);
    free(points);
}

static void forget_layout(stochsim_points *points) {
    arena_free(&points->layout);
    points->n_points = 0;
    points->exact = NULL;
    points->notes = (__typeof__(points->notes)){0};
}

static stochsim_status check_list(const stochsim_points *points, const char *name, size_t n_points,
                                  stochsim_error *error) {
    if (!n_points || n_points > MAX_POINT_VALUES)
        return INVALID(error, "%s must have 1 to 2^24 values, not %zu", name, n_points);
    if (points->n_listed && n_points != points->n_listed)
        return INVALID(error, "%s has %zu values, but the lists before it have %zu", name, n_points,
                       points->n_listed);
    return STOCHSIM_OK;
}

static stochsim_status check_is_free(const stochsim_points *points, size_t input,
                                     stochsim_error *error) {
    if (input >= points->n_inputs)
        return INVALID(error, "the circuit has no such input");
    if (points->inputs[input].origin != ON_GRID)
        return INVALID(error, "the input %s is given twice", points->inputs[input].declared.name);
    return STOCHSIM_OK;
}

static stochsim_status store_codes(stochsim_points *points, point_input *in, const double *values,
                                   size_t n_values, stochsim_error *error) {
    uint32_t *codes = ARENA_ARRAY(&points->memory, uint32_t, n_values);
    if (!codes)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_values; i++) {
        if (stochsim_encode(&in->declared, values[i], &codes[i], error) == STOCHSIM_OK)
            continue;
        if (n_values > 1)
            extend_error(error, " (at index %zu)", i);
        arena_release(&points->memory, codes);
        return STOCHSIM_INVALID;
    }
    forget_layout(points);
    in->codes = codes;
    return STOCHSIM_OK;
}

stochsim_status stochsim_fix_input(stochsim_points *points, size_t input, double value,
                                   stochsim_error *error) {
    TRY(check_is_free(points, input, error));
    point_input *in = &points->inputs[input];
    TRY(store_codes(points, in, &value, 1, error));
    in->origin = FIXED;
    in->given_value = value;
    return STOCHSIM_OK;
}

stochsim_status stochsim_list_input(stochsim_points *points, size_t input, const double *values,
                                    size_t n_points, stochsim_error *error) {
    TRY(check_is_free(points, input, error));
    point_input *in = &points->inputs[input];
    TRY(check_list(points, in->declared.name, n_points, error));
    TRY(store_codes(points, in, values, n_points, error));
    in->origin = LISTED;
    points->n_listed = n_points;
    return STOCHSIM_OK;
}

stochsim_status stochsim_list_labels(stochsim_points *points, const char *name,
                                     const char *const *labels, size_t n_points,
                                     stochsim_error *error) {
    TRY(check_list(points, name, n_points, error));
    name = *name ? name : "unnamed";
    point_labels added = {.name = arena_text(&points->memory, name),
                          .column = take_user_column(&points->columns, &points->memory, name),
                          .texts = ARENA_ARRAY(&points->memory, const char *, n_points)};
    for (size_t i = 0; added.texts && i < n_points; i++)
        added.texts[i] = arena_text(&points->memory, labels[i]);
    APPEND(&points->memory, points->labels, added);
    forget_layout(points);
    points->n_listed = n_points;
    return arena_status(&points->memory, error);
}

static stochsim_status check_inputs(const stochsim_points *points, const stochsim_experiment *e,
                                    stochsim_error *error) {
    bool is_alike = points->n_inputs == e->summary->n_inputs;
    for (size_t i = 0; is_alike && i < points->n_inputs; i++) {
        const stochsim_input *ours = &points->inputs[i].declared;
        const stochsim_input *theirs = stochsim_input_at(e->circuit, i);
        is_alike = same(ours->name, theirs->name) && ours->n_bits == theirs->n_bits &&
                   ours->bipolar == theirs->bipolar && ours->is_pixel == theirs->is_pixel;
    }
    return is_alike ? arena_status(&points->memory, error)
                    : INVALID(error, "these points are for a circuit with other inputs than %s",
                              e->summary->name);
}

static bool has_values(const stochsim_points *points) {
    bool has_any = points->n_listed;
    for (size_t i = 0; i < points->n_inputs; i++)
        has_any |= points->inputs[i].origin != ON_GRID;
    return has_any;
}

static bool studies_stuck_faults(const stochsim_experiment *e) {
    return e->is_for_upsets &&
           (stochsim_options_whole(e->options, "stuck-at") ||
            starts_with(stochsim_options_get(e->options, "fault-model"), "stuck"));
}

/* The last input changes fastest. */
static stochsim_status lay_grid(stochsim_points *points, const char *circuit_name, size_t *n_points,
                                stochsim_error *error) {
    for (size_t i = points->n_inputs; i-- > 0;) {
        point_input *in = &points->inputs[i];
        if (in->origin != ON_GRID)
            continue;
        if (!points->grid)
            return INVALID(error, "there is no value for %s; give one%s", in->declared.name,
                           points->n_listed ? "" : ", or a grid to try several");
        if (*n_points * points->grid > MAX_POINT_VALUES)
            return INVALID(error,
                           "a grid of %u on the %zu inputs of %s is more than the limit of 2^24 "
                           "points; use a smaller grid, or give the inputs' values",
                           points->grid, points->n_inputs, circuit_name);
        in->stride = *n_points;
        in->codes = ARENA_ARRAY(&points->layout, uint32_t, points->grid);
        for (uint32_t step = 0; in->codes && step < points->grid; step++) {
            double probability = (double)step / points->grid;
            stochsim_encode(&in->declared, stochsim_input_value(&in->declared, probability),
                            &in->codes[step], NULL);
        }
        *n_points *= points->grid;
    }
    return arena_status(&points->layout, error);
}

static stochsim_status spell_fixed_inputs(stochsim_points *points, stochsim_error *error) {
    char *text = NULL;
    size_t n_bytes = 0;
    FILE *file = open_memstream(&text, &n_bytes);
    if (!file)
        return NO_MEMORY(error);
    for (const point_input *in = points->inputs; in < points->inputs + points->n_inputs; in++)
        if (in->origin == FIXED)
            fprintf(file, "%s%s=%s", ftell(file) ? "," : "", in->declared.name,
                    text_of_number(in->given_value).text);
    points->layout.failed |= ferror(file) != 0;
    points->layout.failed |= fclose(file) != 0 || !text;
    points->fixed_inputs =
        arena_text(&points->layout, points->fixed_as_typed ? points->fixed_as_typed
                                    : text                 ? text
                                                           : "");
    free(text);
    return arena_status(&points->layout, error);
}

static stochsim_status lay_out(stochsim_points *points, const stochsim_experiment *e,
                               stochsim_error *error) {
    if (points->n_listed && points->grid)
        return INVALID(error, "give either a grid or lists of inputs");
    if (points->is_signal && !points->n_listed)
        return INVALID(error, "a signal needs a list of samples");
    size_t n_points = MAX(points->n_listed, 1);
    if (!points->has_test_vectors)
        TRY(lay_grid(points, e->summary->name, &n_points, error));
    TRY(spell_fixed_inputs(points, error));
    points->n_points = n_points;
    return STOCHSIM_OK;
}

stochsim_status points_lay_out(stochsim_points *points, const stochsim_experiment *e,
                               stochsim_error *error) {
    TRY(check_inputs(points, e, error));
    uint32_t grid = (uint32_t)stochsim_options_whole(e->options, "grid");
    bool is_default = !grid && !has_values(points);
    points->has_test_vectors = is_default && studies_stuck_faults(e);
    if (is_default && !points->has_test_vectors)
        grid = DEFAULT_GRID;
    bool is_signal = stochsim_options_whole(e->options, "signal");
    if (!points->n_points || grid != points->grid || is_signal != points->is_signal ||
        e->summary->model_digest != points->model_digest) {
        forget_layout(points);
        points->grid = grid;
        points->is_signal = is_signal;
        points->model_digest = e->summary->model_digest;
        TRY(lay_out(points, e, error));
    }
    if (points->n_points * e->summary->n_outputs > MAX_POINT_VALUES)
        return INVALID(error, "%zu points of %zu outputs are more than the limit of 2^24 values",
                       points->n_points, e->summary->n_outputs);
    return STOCHSIM_OK;
}

static void note_yes_or_no(stochsim_points *points, const stochsim_experiment *e, size_t output) {
    bool is_yes_or_no =
        stochsim_output_at(e->circuit, output)->is_mask && !e->summary->fixed_length;
    for (size_t point = 0; is_yes_or_no && point < points->n_points; point++) {
        double value = points->exact[point * e->summary->n_outputs + output];
        is_yes_or_no = value == 0 || value == 1;
    }
    if (!is_yes_or_no)
        return;
    const char *note = arena_printf(&points->layout,
                                    "eval compares the value of '%s' with the exact 0 or 1, and "
                                    "does not apply `above`; segment scores masks",
                                    stochsim_output_at(e->circuit, output)->name);
    APPEND(&points->layout, points->notes, note);
}

/* An infinite value has no error either, and would swallow the other points' in every sum. */
static void store_exact(const stochsim_model_batch *batch, size_t n_outputs, double *exact) {
    for (size_t o = 0; o < n_outputs; o++) {
        for (size_t point = 0; point < batch->n_points; point++) {
            double value = batch->exact[o * batch->n_points + point];
            exact[point * n_outputs + o] = isinf(value) ? NAN : value;
        }
    }
}

static stochsim_status ask_model(stochsim_points *points, const stochsim_experiment *e,
                                 arena *scratch, stochsim_error *error) {
    size_t n_outputs = e->summary->n_outputs;
    size_t most =
        MIN(divide_up(MODEL_BATCH_VALUES, points->n_inputs + n_outputs), points->n_points);
    double *values = ARENA_ARRAY(scratch, double, most * points->n_inputs);
    stochsim_model_batch batch = {.values = values,
                                  .exact = ARENA_ARRAY(scratch, double, most *n_outputs)};
    points->exact = ARENA_ARRAY(&points->layout, double, points->n_points *n_outputs);
    if (!values || !batch.exact || !points->exact)
        return NO_MEMORY(error);
    for (size_t first = 0; first < points->n_points; first += batch.n_points) {
        if (!report_progress(e, ALL_THE_WORK, 0))
            return CANCELLED(error);
        batch.n_points = MIN(most, points->n_points - first);
        batch.first_sample = points->is_signal ? first + 1 : 0;
        for (size_t i = 0; i < points->n_inputs; i++)
            for (size_t point = 0; point < batch.n_points; point++)
                values[i * batch.n_points + point] = point_value(points, i, first + point);
        TRY(stochsim_exact_batch(e->circuit, &batch, error));
        store_exact(&batch, n_outputs, points->exact + first * n_outputs);
    }
    if (batch.doubt)
        APPEND(&points->layout, points->notes, arena_text(&points->layout, batch.doubt));
    for (size_t o = 0; o < n_outputs; o++)
        note_yes_or_no(points, e, o);
    return arena_status(&points->layout, error);
}

stochsim_status points_find_exact(stochsim_points *points, const stochsim_experiment *e,
                                  stochsim_error *error) {
    if (points->exact)
        return STOCHSIM_OK;
    arena scratch = {0};
    stochsim_status status = ask_model(points, e, &scratch, error);
    arena_free(&scratch);
    if (status != STOCHSIM_OK)
        forget_layout(points);
    return status;
}
