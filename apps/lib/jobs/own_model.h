/* Makes pictures with a circuit's own exact model, which is asked pixel by pixel. */
#ifndef APPS_OWN_MODEL_H
#define APPS_OWN_MODEL_H

#include "apps/lib/jobs/experiment.h"
#include "apps/lib/jobs/models.h"

/* Start from the first four members, and free its memory. */
typedef struct {
    const stochsim_experiment *experiment;
    size_t output;
    bool makes_masks;
    bool reads_masks; /* Every pixel is then 0 or 255. */

    arena memory;
    double *values, *exact;
    /* If the inputs have few bits in all, the model is asked once for each combination of them.
     * Each has an answer of 1 + n_kept numbers: the pixel, and the next codes. */
    uint16_t *answers;
    size_t n_key_bits;
    uint32_t position_code; /* For which those answers hold. */
} own_model;

/* `share_done` is reported as the job's progress meanwhile. */
stochsim_status paint_with_own_model(own_model *m, const model_frame *in, double share_done,
                                     uint8_t *pixels, stochsim_error *error);

#endif
