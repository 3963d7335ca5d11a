/* Masks with a bit for each pixel, and their way through a stage of cleaning. */
#ifndef APPS_PACKED_MASKS_H
#define APPS_PACKED_MASKS_H

#include "apps/lib/jobs/score.h"

typedef stochsim_packed_mask packed_mask;

/* Its bits are unset, and its words are NULL if memory has run out. Free them with free(). */
packed_mask packed_mask_new(size_t width, size_t height);
/* These take pixels from `first` on, which is a multiple of 32. A level is 0 or MOVING. */
void pack_levels(const uint8_t *levels, size_t first, size_t n_pixels, packed_mask *mask);
void pack_counts(const reading *r, const uint64_t *counts, size_t first, size_t n_pixels,
                 packed_mask *mask);
void unpack_levels(const packed_mask *mask, size_t first, size_t n_pixels, uint8_t *levels);

/* Replaces each block's mask by what a stage makes of it. `work` gives the blocks, one length and
 * the progress; its other members are not used. */
stochsim_status clean_masks(const stochsim_experiment *stage, stochsim_engine *engine,
                            const stochsim_work *work, packed_mask *masks, stochsim_error *error);

#endif
