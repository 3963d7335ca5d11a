/* Scores masks that were made elsewhere. */
#include "apps/lib/jobs/result.h"
#include "apps/lib/jobs/score.h"

#include <stdlib.h>

enum { HALF_GREY = 128 };

static stochsim_status score_frame(const frame *f, tally *total, stochsim_error *error) {
    const image *mask = &f->given.picture;
    size_t n_pixels = mask->width * mask->height;
    uint8_t brightest = 0, *levels = malloc(n_pixels);
    if (!levels)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_pixels; i++)
        brightest = MAX(brightest, mask->pixels[i]);
    for (size_t i = 0; i < n_pixels; i++)
        levels[i] = mask->pixels[i] >= (brightest == 1 ? 1 : HALF_GREY) ? MOVING : 0;
    score_against_truth(f, levels, total);
    free(levels);
    total->frames++;
    return STOCHSIM_OK;
}

static stochsim_status score_frames(stochsim_frames *masks, stochsim_result *result,
                                    stochsim_error *error) {
    tally total = {0};
    for (size_t index = 0; index < count_frames(masks); index++) {
        frame *f = NULL;
        TRY(frames_get(masks, index, &f, error));
        if (f && truth_of(f)->pixels)
            TRY(score_frame(f, &total, error));
        if (f)
            frames_release(masks, index);
    }
    if (!total.frames)
        return INVALID(error, "none of these masks has a truth");
    for (size_t i = NOTE_ONES; i < N_FRAME_NOTES; i++)
        if (*masks->findings.notes[i].message)
            result_add_note(result, masks->findings.notes[i].message);
    set_whole(&result->totals, "frames", total.frames);
    describe_agreement(total.mask_truth, "truth_", &result->totals);
    table_add_row(&result->totals);
    return STOCHSIM_OK;
}

stochsim_status stochsim_score_masks(const stochsim_options *options, stochsim_frames *masks,
                                     stochsim_result **result, stochsim_error *error) {
    static const stochsim_experiment NO_VISITORS = {0};
    *result = result_new(&NO_VISITORS);
    stochsim_status status = *result ? frames_begin(masks, options, true, error) : NO_MEMORY(error);
    if (status == STOCHSIM_OK)
        status = score_frames(masks, *result, error);
    frames_end(masks);
    return result_finish(result, status, error);
}
