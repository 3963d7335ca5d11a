/* From counts to pixels, and from pixels to scores. Every score comes from whole numbers that add
 * up over pixels and frames, so no order of work can change it. */
#ifndef APPS_SCORE_H
#define APPS_SCORE_H

#include "apps/lib/jobs/frames.h"
#include "apps/lib/tables/table.h"

/* A mask against another: where both are set, only it, only the other, and neither. */
typedef struct {
    uint64_t tp, fp, fn, tn;
} confusion;

/* A grey picture against another, in grey levels. */
typedef struct {
    uint64_t pixels, absolute, squared;
} differences;

/* Only uint64_t members, since tally_add goes through them as an array. */
typedef struct tally {
    uint64_t frames, pixels, ones;
    confusion mask, mask_truth, exact_truth;
    differences grey, grey_truth, black, black_truth; /* The last two are a black picture's. */
} tally;

/* Safe when several threads add to one total. */
void tally_add(tally *total, const tally *part);

/* How one output's counts become pixels at one length. */
typedef struct {
    const stochsim_output *output;
    uint32_t length;
    bool is_mask, shows_share;
    uint64_t first_moving, n_moving; /* The counts that set a mask. */
    bool is_cleaned;                 /* The mask is scored later, once it has passed its stages. */
} reading;

/* The value above which an output sets a mask: its own, or where half of its bits are 1. */
double mask_threshold(const stochsim_output *output);
reading reading_of(const stochsim_output *output, uint32_t length, bool is_mask, bool shows_share);
/* Scores pixels from `first` on of a frame, and stores them in `picture` unless that is NULL. */
void score_counts(const reading *r, const frame *f, size_t first, size_t n_pixels,
                  const uint64_t *counts, uint8_t *picture, tally *total);
/* Gives each count's pixel, as 0 or MOVING. */
void mask_of_counts(const reading *r, const uint64_t *counts, size_t n_pixels, uint8_t *levels);
/* Adds how those pixels of a mask agree with the exact and the true ones. */
void score_mask(const frame *f, size_t first, size_t n_pixels, const uint8_t *levels, tally *total);

/* The same for a whole mask against its frame's truth alone. */
void score_against_truth(const frame *f, const uint8_t *levels, tally *total);

/* Two empty masks agree perfectly. It is NaN if no pixel was scored. */
double f1_of(confusion c);
/* Sets the four counts, the precision, the recall and F1, in columns that start with `prefix`. */
void describe_agreement(confusion c, const char *prefix, stochsim_table *row);
/* Sets the columns from `pixels` to the last score. */
void describe_tally(const tally *t, const reading *r, bool has_truths, stochsim_table *row);
/* Sets the scores of a trivial answer, an empty mask or a black picture, and the exact mask's
 * counts. */
void describe_baselines(const tally *t, bool is_mask, bool has_truths, stochsim_table *row);
/* NULL, or a note for a score that says little, as nothing moves or everything does. */
const char *note_on_empty_masks(const tally *t);

#endif
