#include "apps/lib/jobs/exact_picture.h"

#include "apps/lib/jobs/catalog.h"
#include "apps/lib/jobs/score.h"
#include "sim/support/digest.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_THRESHOLD = 25, PIECE_PIXELS = 512, IS_ASKED = 0x100 };

static const char *param_of(const stochsim_circuit *circuit, const char *name) {
    for (size_t i = 0; stochsim_param_at(circuit, i); i++)
        if (same(stochsim_param_at(circuit, i)->name, name))
            return stochsim_param_at(circuit, i)->value;
    return NULL;
}

static stochsim_status choose_frame_difference(const stochsim_experiment *e, picture_model *model,
                                               stochsim_error *error) {
    const char *declared = param_of(e->circuit, "threshold");
    if (declared && !*declared && e->summary->modules_digest)
        declared = NULL; /* A design's own default is not known here. */
    const char *text = declared ? declared : stochsim_options_get_param(e->options, "threshold");
    uint64_t level = DEFAULT_THRESHOLD;
    bool is_level = !text || (parse_unsigned(text, &level) && level <= UINT8_MAX);
    if (!is_level && !declared)
        return INVALID(error, "threshold must be a whole number from 0 to 255, not '%s'", text);
    if (!is_level)
        return INVALID(error,
                       "%s has no exact model, so it is scored against the frame difference, for "
                       "which its threshold must be a grey level from 0 to 255, not '%s'; add "
                       "exact(...) or rename the parameter",
                       e->summary->name, text);
    model->built_in = &FRAME_DIFFERENCE;
    model->params[0] = (double)level;
    model->has_own_threshold = !declared;
    return STOCHSIM_OK;
}

static void choose_faster_model(const stochsim_circuit *circuit, picture_model *model) {
    const built_in *origin = built_in_behind(circuit);
    if (!origin || !origin->model || origin->model->is_mask != model->makes_masks)
        return;
    model->built_in = origin->model;
    for (size_t i = 0; i < MAX_MODEL_PARAMS && origin->model->params[i]; i++)
        read_number(param_of(circuit, origin->model->params[i]), &model->params[i]);
}

static size_t first_mask(const stochsim_circuit *circuit) {
    for (size_t o = 0; stochsim_output_at(circuit, o); o++)
        if (stochsim_output_at(circuit, o)->is_mask)
            return o;
    return 0;
}

stochsim_status choose_picture_model(const stochsim_experiment *e, bool makes_masks,
                                     picture_model *model, stochsim_error *error) {
    *model = (picture_model){makes_masks, .output = makes_masks ? first_mask(e->circuit) : 0};
    choose_faster_model(e->circuit, model);
    if (makes_masks && !e->summary->has_exact)
        TRY(choose_frame_difference(e, model, error));
    model->digest = model->built_in ? digest_bytes(digest_text(0, model->built_in->name),
                                                   model->params, sizeof model->params)
                                    : e->summary->model_digest + makes_masks;
    model->history = model->built_in == &FRAME_DIFFERENCE;
    for (size_t i = 0; i < e->summary->n_inputs; i++) {
        const stochsim_input *input = stochsim_input_at(e->circuit, i);
        if (!input->is_pixel)
            return INVALID(error,
                           "%s: the input '%s' is not a pixel; a circuit for pictures reads "
                           "input(\"current\"), input(\"previous\") or pixel(dx, dy, age)",
                           e->summary->name, input->name);
        model->history = MAX(model->history, input->age);
    }
    return STOCHSIM_OK;
}

static uint8_t input_level(const stochsim_input *input, const image *by_age, size_t x, size_t y) {
    return neighbour(&by_age[input->age], x, y, input->dx, input->dy);
}

/* Asks the circuit's own model for some pixels of one row. */
static stochsim_status ask_model(exact_painter *p, const image *by_age, size_t y,
                                 const size_t *columns, size_t n_pixels, uint8_t *row,
                                 stochsim_error *error) {
    const stochsim_experiment *e = p->experiment;
    for (size_t i = 0; i < e->summary->n_inputs; i++) {
        const stochsim_input *input = stochsim_input_at(e->circuit, i);
        for (size_t k = 0; k < n_pixels; k++)
            p->values[i * n_pixels + k] =
                stochsim_decode(input, input_level(input, by_age, columns[k], y));
    }
    TRY(stochsim_exact_batch(
        e->circuit, &(stochsim_model_batch){n_pixels, p->values, .exact = p->exact}, error));
    const stochsim_output *output = stochsim_output_at(e->circuit, p->model->output);
    for (size_t k = 0; k < n_pixels; k++) {
        double value = p->exact[p->model->output * n_pixels + k];
        if (isnan(value))
            return INVALID(error, "%s: the exact model gave no value for '%s'", e->summary->name,
                           output->name);
        uint8_t mask_level = value > mask_threshold(output) ? MOVING : 0;
        row[columns[k]] = p->model->makes_masks ? mask_level : grey_of(value);
    }
    return STOCHSIM_OK;
}

/* NULL if the model has too many inputs for its answers to be kept. */
static uint16_t *kept_answer(const exact_painter *p, const image *by_age, size_t x, size_t y) {
    if (!p->answers)
        return NULL;
    size_t levels = 0;
    for (size_t i = 0; i < p->experiment->summary->n_inputs; i++)
        levels =
            levels << 8 | input_level(stochsim_input_at(p->experiment->circuit, i), by_age, x, y);
    return &p->answers[levels];
}

static stochsim_status paint_piece(exact_painter *p, const image *by_age, size_t first, size_t y,
                                   uint8_t *row, stochsim_error *error) {
    size_t columns[PIECE_PIXELS], n_asked = 0,
                                  n_pixels = MIN(PIECE_PIXELS, by_age[0].width - first);
    uint16_t *answers[PIECE_PIXELS];
    for (size_t k = 0; k < n_pixels; k++) {
        answers[k] = kept_answer(p, by_age, first + k, y);
        if (!answers[k] || !*answers[k])
            columns[n_asked++] = first + k;
        if (answers[k])
            *answers[k] |= IS_ASKED;
    }
    if (n_asked)
        TRY(ask_model(p, by_age, y, columns, n_asked, row, error));
    for (size_t k = 0; k < n_asked; k++)
        if (answers[columns[k] - first])
            *answers[columns[k] - first] |= row[columns[k]];
    for (size_t k = 0; k < n_pixels; k++)
        if (answers[k])
            row[first + k] = (uint8_t)*answers[k];
    return STOCHSIM_OK;
}

static stochsim_status paint_with_own_model(exact_painter *p, const image *by_age, uint8_t *pixels,
                                            stochsim_error *error) {
    const stochsim_summary *summary = p->experiment->summary;
    if (!p->values) {
        p->values = ARENA_ARRAY(&p->memory, double, PIECE_PIXELS * summary->n_inputs);
        p->exact = ARENA_ARRAY(&p->memory, double, PIECE_PIXELS * summary->n_outputs);
        p->answers = summary->n_inputs <= 2 ? ARENA_ARRAY(&p->memory, uint16_t, 1 << 16) : NULL;
    }
    if (!p->values || !p->exact || p->memory.failed)
        return NO_MEMORY(error);
    for (size_t y = 0; y < by_age[0].height; y++) {
        if (!report_progress(p->experiment, (progress_part){p->share_done, 0}, 0))
            return CANCELLED(error);
        for (size_t x = 0; x < by_age[0].width; x += PIECE_PIXELS)
            TRY(paint_piece(p, by_age, x, y, pixels + y * by_age[0].width, error));
    }
    return STOCHSIM_OK;
}

static stochsim_status paint_frame(exact_painter *painter, size_t index, stochsim_error *error) {
    const picture_model *model = painter->model;
    frame *f = frame_at(painter->frames, index);
    if (f->exact.pixels && f->model_digest == model->digest)
        return STOCHSIM_OK;
    stochsim_picture_free(&f->exact);
    if (!model->built_in && !painter->experiment->summary->has_exact)
        return STOCHSIM_OK;
    image *by_age = calloc(model->history + 1, sizeof *by_age);
    f->exact = image_to_fill(f->given.picture.width, f->given.picture.height);
    f->model_digest = model->digest;
    stochsim_status status = by_age && f->exact.pixels ? STOCHSIM_OK : NO_MEMORY(error);
    size_t n_planes = painter->frames->rules.n_planes;
    for (size_t plane = 0; plane < n_planes && status == STOCHSIM_OK; plane++) {
        uint8_t *pixels = plane_of(&f->exact, plane, n_planes).pixels;
        for (size_t age = 0; age <= model->history; age++)
            by_age[age] =
                plane_of(&picture_before(painter->frames, index, age)->picture, plane, n_planes);
        if (model->built_in)
            model->built_in->compute(by_age, model->params, pixels);
        else
            status = paint_with_own_model(painter, by_age, pixels, error);
    }
    if (status != STOCHSIM_OK)
        stochsim_picture_free(&f->exact);
    free(by_age);
    return status;
}

typedef struct {
    exact_painter *painter;
    atomic_size_t next;
    size_t end;
} shared_painting;

static void paint_some_frames(void *context) {
    shared_painting *shared = context;
    for (size_t index = 0; (index = atomic_fetch_add(&shared->next, 1)) < shared->end;)
        paint_frame(shared->painter, index, NULL);
}

/* Any threads may run a built-in model. What they fail at is tried again, for its error. */
stochsim_status paint_exact_pictures(exact_painter *painter, size_t first, size_t *n_frames,
                                     stochsim_error *error) {
    if (painter->model->built_in) {
        shared_painting shared = {painter, first, first + *n_frames};
        frames_share_work(painter->frames, *n_frames, paint_some_frames, &shared);
    }
    for (size_t i = 0; i < *n_frames; i++) {
        stochsim_status status = paint_frame(painter, first + i, error);
        if (status != STOCHSIM_OK) {
            *n_frames = i;
            return status;
        }
    }
    return STOCHSIM_OK;
}
