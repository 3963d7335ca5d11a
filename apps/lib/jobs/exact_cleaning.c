#include "apps/lib/jobs/exact_cleaning.h"

#include "apps/lib/jobs/packed_masks.h"
#include "apps/lib/jobs/pipeline.h"

#include <stdlib.h>

/* For a stage that fixes no length. The exact mask must not depend on the job's. */
enum { UNFIXED_LENGTH = 256 };

static stochsim_status open_stages(exact_cleaner *cleaner, const stochsim_experiment *e,
                                   stochsim_error *error) {
    for (size_t i = 0; i < count_clean_stages(e); i++) {
        stochsim_experiment *stage = &cleaner->stages[cleaner->n_stages++];
        TRY(stage_open(e, i + 1, stage, error));
        stochsim_options_free(stage->options);
        stage->options = stochsim_options_new();
        if (!stage->options)
            return NO_MEMORY(error);
        TRY(stochsim_options_set(stage->options, "engine", "single", error));
        cleaner->models[i] = (own_model){.experiment = stage,
                                         .output = mask_output(stage->circuit),
                                         .makes_masks = true,
                                         .reads_masks = true};
    }
    return stochsim_engine_new(cleaner->stages[0].options, &cleaner->engine, error);
}

static stochsim_status apply_model(own_model *model, double share_done, image *levels,
                                   packed_mask *mask, stochsim_error *error) {
    size_t n_pixels = levels->width * levels->height;
    image cleaned = image_to_fill(levels->width, levels->height);
    if (!cleaned.pixels)
        return NO_MEMORY(error);
    unpack_levels(mask, 0, n_pixels, levels->pixels);
    stochsim_status status = paint_with_own_model(model, &(model_frame){.by_age = levels},
                                                  share_done, cleaned.pixels, error);
    if (status == STOCHSIM_OK)
        pack_levels(cleaned.pixels, 0, n_pixels, mask);
    stochsim_picture_free(&cleaned);
    return status;
}

static bool is_still_wanted(void *stage, double share) {
    (void)share;
    return !*((const stochsim_experiment *)stage)->is_cancelled;
}

static stochsim_status apply_circuit(stochsim_experiment *stage, stochsim_engine *engine,
                                     packed_mask *mask, stochsim_error *error) {
    uint32_t length = stage->summary->fixed_length ? stage->summary->fixed_length : UNFIXED_LENGTH;
    stochsim_work work = {.blocks = &(stochsim_block){.n_lanes = mask->width * mask->height},
                          .n_blocks = 1,
                          .lengths = &length,
                          .n_lengths = 1,
                          .progress = is_still_wanted,
                          .context = stage};
    return clean_masks(stage, engine, &work, mask, error);
}

stochsim_status clean_exact_mask(exact_cleaner *cleaner, const stochsim_experiment *e,
                                 double share_done, image *mask, stochsim_error *error) {
    if (!cleaner->n_stages)
        TRY(open_stages(cleaner, e, error));
    size_t n_pixels = mask->width * mask->height;
    packed_mask packed = packed_mask_new(mask->width, mask->height);
    if (!packed.words)
        return NO_MEMORY(error);
    pack_levels(mask->pixels, 0, n_pixels, &packed);
    stochsim_status status = STOCHSIM_OK;
    for (size_t i = 0; i < cleaner->n_stages && status == STOCHSIM_OK; i++)
        status = cleaner->stages[i].summary->has_exact
                     ? apply_model(&cleaner->models[i], share_done, mask, &packed, error)
                     : apply_circuit(&cleaner->stages[i], cleaner->engine, &packed, error);
    unpack_levels(&packed, 0, n_pixels, mask->pixels);
    free(packed.words);
    return status;
}

void exact_cleaner_free(exact_cleaner *cleaner) {
    for (size_t i = 0; i < cleaner->n_stages; i++) {
        arena_free(&cleaner->models[i].memory);
        stage_close(&cleaner->stages[i]);
    }
    stochsim_engine_free(cleaner->engine);
}
