/* The picture that a circuit would make with exact arithmetic. */
#ifndef APPS_EXACT_PICTURE_H
#define APPS_EXACT_PICTURE_H

#include "apps/lib/jobs/exact_cleaning.h"
#include "apps/lib/jobs/frames.h"

/* What a circuit's pictures are scored against. */
typedef struct {
    bool makes_masks;
    const exact_model *built_in; /* NULL: the circuit's own, if it has one. */
    double params[MAX_MODEL_PARAMS];
    bool has_own_threshold;   /* Then params[0] is a parameter that the circuit does not have. */
    uint64_t digest;          /* Equal for models that give equal pictures. */
    size_t output;            /* The first with a mask's rule, or else the first. */
    unsigned history;         /* The earlier frames that the circuit and the model read. */
    unsigned circuit_history; /* Those that the circuit reads. */
} picture_model;

/* A segmenter with no exact model of its own is scored against the frame difference. Fails if an
 * input is none that frames give. */
stochsim_status choose_picture_model(const stochsim_experiment *e, bool makes_masks,
                                     picture_model *model, stochsim_error *error);

/* Start from the first four members. */
typedef struct {
    const stochsim_experiment *experiment;
    const picture_model *model;
    stochsim_frames *frames;
    frame_chain *chain;
    double share_done; /* Of the job, for its progress. */
    own_model own;
    exact_cleaner cleaner;
} exact_painter;

/* Sets `exact` in frames that are at hand, unless it is up to date or there is no model. On
 * failure, *n_frames becomes the number before the one that failed. Where the circuit keeps values,
 * each frame must come once, and in order. */
stochsim_status paint_exact_pictures(exact_painter *painter, size_t first, size_t *n_frames,
                                     stochsim_error *error);
void painter_free(exact_painter *painter);

#endif
