/* The picture that a circuit would make with exact arithmetic. */
#ifndef APPS_EXACT_PICTURE_H
#define APPS_EXACT_PICTURE_H

#include "apps/lib/jobs/frames.h"
#include "apps/lib/jobs/models.h"

/* What a circuit's pictures are scored against. */
typedef struct {
    bool makes_masks;
    const exact_model *built_in; /* NULL: the circuit's own, if it has one. */
    double params[MAX_MODEL_PARAMS];
    bool has_own_threshold; /* Then params[0] is a parameter that the circuit does not have. */
    uint64_t digest;        /* Equal for models that give equal pictures. */
    size_t output;          /* The first with a mask's rule, or else the first. */
    unsigned history;       /* The earlier frames that the circuit and the model read. */
} picture_model;

/* A segmenter with no exact model of its own is scored against the frame difference. Fails if an
 * input is not a pixel. */
stochsim_status choose_picture_model(const stochsim_experiment *e, bool makes_masks,
                                     picture_model *model, stochsim_error *error);

/* Start from {experiment, model, frames}, and free its memory. */
typedef struct {
    const stochsim_experiment *experiment;
    const picture_model *model;
    stochsim_frames *frames;
    double share_done; /* Of the job, for its progress. */
    arena memory;
    /* With one or two pixels as inputs, for each pair of levels; 0 until asked. */
    uint16_t *answers;
    double *values, *exact;
} exact_painter;

/* Sets `exact` in frames that are at hand, unless it is up to date or there is no model. On
 * failure, *n_frames becomes the number before the one that failed. */
stochsim_status paint_exact_pictures(exact_painter *painter, size_t first, size_t *n_frames,
                                     stochsim_error *error);

#endif
