#include "apps/lib/jobs/exact_picture.h"

#include "apps/lib/jobs/catalog.h"
#include "apps/lib/jobs/pipeline.h"
#include "sim/support/digest.h"

#include <stdlib.h>

enum { DEFAULT_THRESHOLD = 25 };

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

stochsim_status choose_picture_model(const stochsim_experiment *e, bool makes_masks,
                                     picture_model *model, stochsim_error *error) {
    *model = (picture_model){makes_masks, .output = makes_masks ? mask_output(e->circuit) : 0};
    choose_faster_model(e->circuit, model);
    if (makes_masks && !e->summary->has_exact)
        TRY(choose_frame_difference(e, model, error));
    model->digest = model->built_in ? digest_bytes(digest_text(0, model->built_in->name),
                                                   model->params, sizeof model->params)
                                    : e->summary->model_digest + makes_masks;
    if (count_clean_stages(e))
        model->digest = digest_text(model->digest, stochsim_options_get(e->options, "clean"));
    for (size_t i = 0; i < e->summary->n_inputs; i++) {
        const stochsim_input *input = stochsim_input_at(e->circuit, i);
        if (!input->is_pixel && !input->is_kept && !input->is_position)
            return INVALID(
                error,
                "%s: the input '%s' is not a pixel; a circuit for pictures reads "
                "input(\"current\"), input(\"previous\"), pixel(dx, dy, age), kept(name) or "
                "frame_position()",
                e->summary->name, input->name);
        model->circuit_history = MAX(model->circuit_history, input->age);
    }
    model->history = MAX(model->circuit_history, model->built_in == &FRAME_DIFFERENCE);
    return STOCHSIM_OK;
}

static stochsim_status paint_planes(exact_painter *painter, size_t index, image *by_age,
                                    stochsim_error *error) {
    const picture_model *model = painter->model;
    const frame_chain *chain = painter->chain;
    size_t n_planes = painter->frames->rules.n_planes;
    for (size_t plane = 0; plane < n_planes; plane++) {
        uint8_t *pixels =
            plane_of(&frame_at(painter->frames, index)->exact, plane, n_planes).pixels;
        for (size_t age = 0; age <= model->history; age++)
            by_age[age] =
                plane_of(&picture_before(painter->frames, index, age)->picture, plane, n_planes);
        model_frame in = {.by_age = by_age,
                          .position = position_of(painter->frames, index),
                          .kept = chain->exact ? chain->exact + plane * (chain->n_codes / n_planes)
                                               : NULL};
        if (model->built_in)
            model->built_in->compute(&in, model->params, pixels);
        else
            TRY(paint_with_own_model(&painter->own, &in, painter->share_done, pixels, error));
    }
    return STOCHSIM_OK;
}

/* Until its mask is cleaned, a frame has the model's digest with every bit inverted. */
static uint64_t digest_before_cleaning(const exact_painter *painter) {
    return count_clean_stages(painter->experiment) ? ~painter->model->digest
                                                   : painter->model->digest;
}

static stochsim_status paint_frame(exact_painter *painter, size_t index, stochsim_error *error) {
    const picture_model *model = painter->model;
    frame *f = frame_at(painter->frames, index);
    if (f->exact.pixels &&
        (f->model_digest == model->digest || f->model_digest == digest_before_cleaning(painter)))
        return STOCHSIM_OK;
    stochsim_picture_free(&f->exact);
    if (!model->built_in && !painter->experiment->summary->has_exact)
        return STOCHSIM_OK;
    image *by_age = calloc(model->history + 1, sizeof *by_age);
    f->exact = image_to_fill(f->given.picture.width, f->given.picture.height);
    f->model_digest = digest_before_cleaning(painter);
    stochsim_status status =
        by_age && f->exact.pixels ? paint_planes(painter, index, by_age, error) : NO_MEMORY(error);
    if (status != STOCHSIM_OK)
        stochsim_picture_free(&f->exact);
    free(by_age);
    return status;
}

static stochsim_status paint_and_clean(exact_painter *painter, size_t index,
                                       stochsim_error *error) {
    frame *f = frame_at(painter->frames, index);
    TRY(paint_frame(painter, index, error));
    if (!f->exact.pixels || f->model_digest == painter->model->digest)
        return STOCHSIM_OK;
    f->model_digest = painter->model->digest;
    stochsim_status status = clean_exact_mask(&painter->cleaner, painter->experiment,
                                              painter->share_done, &f->exact, error);
    if (status != STOCHSIM_OK)
        stochsim_picture_free(&f->exact);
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

/* A chain needs each frame's kept values too, and a user's stage may have changed under its name.
 */
static bool may_use_earlier_pictures(const stochsim_experiment *e) {
    for (size_t i = 0; i < count_clean_stages(e); i++)
        if (!e->clean->stages[i].built)
            return false;
    return !e->summary->n_kept;
}

/* Any threads may run a built-in model. What they fail at is tried again, for its error. */
stochsim_status paint_exact_pictures(exact_painter *painter, size_t first, size_t *n_frames,
                                     stochsim_error *error) {
    const stochsim_experiment *e = painter->experiment;
    painter->own.experiment = e;
    painter->own.output = painter->model->output;
    painter->own.makes_masks = painter->model->makes_masks;
    for (size_t i = 0; i < *n_frames && !may_use_earlier_pictures(e); i++)
        stochsim_picture_free(&frame_at(painter->frames, first + i)->exact);
    if (painter->model->built_in && !e->summary->n_kept) {
        shared_painting shared = {painter, first, first + *n_frames};
        frames_share_work(painter->frames, *n_frames, paint_some_frames, &shared);
    }
    for (size_t i = 0; i < *n_frames; i++) {
        stochsim_status status = paint_and_clean(painter, first + i, error);
        if (status != STOCHSIM_OK) {
            *n_frames = i;
            return status;
        }
    }
    return STOCHSIM_OK;
}

void painter_free(exact_painter *painter) {
    arena_free(&painter->own.memory);
    exact_cleaner_free(&painter->cleaner);
}
