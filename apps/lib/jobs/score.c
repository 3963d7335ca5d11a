#include "apps/lib/jobs/score.h"

#include "apps/lib/jobs/column_names.h"
#include "apps/lib/jobs/models.h"

#include <math.h>
#include <string.h>

/* Small enough that 32 bits hold a piece's squared errors. */
enum { PIECE_PIXELS = 2048 };
static const uint8_t BLACK[PIECE_PIXELS];

void tally_add(tally *total, const tally *part) {
    uint64_t members[sizeof(tally) / sizeof(uint64_t)];
    memcpy(members, part, sizeof members);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (members[i])
            __atomic_fetch_add((uint64_t *)total + i, members[i], __ATOMIC_RELAXED);
}

double mask_threshold(const stochsim_output *output) {
    return output->is_mask ? output->above : stochsim_output_value(output, 1, 2);
}

static bool is_moving(const reading *r, uint64_t count) {
    return stochsim_output_value(r->output, (double)count, r->length) > mask_threshold(r->output);
}

/* The value rises or falls with the count, so one search finds where the mask changes. */
reading reading_of(const stochsim_output *output, uint32_t length, bool is_mask, bool shows_share) {
    reading r = {
        .output = output, .length = length, .is_mask = is_mask, .shows_share = shows_share};
    uint64_t n_counts = UINT64_C(1) << 62, low = 0, high = n_counts;
    bool starts_moving = is_moving(&r, 0);
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        *(is_moving(&r, middle) == starts_moving ? &low : &high) = middle;
    }
    r.first_moving = starts_moving ? 0 : high;
    r.n_moving = starts_moving ? high : n_counts - high;
    return r;
}

/* Masks are 0 or MOVING. Of the other levels that a true mask has, only shadow is scored. */
static inline void compare_masks(const uint8_t *mask, const uint8_t *other, size_t n_pixels,
                                 confusion *c) {
    uint16_t n_scored = 0, n_set = 0, n_other = 0, n_both = 0;
    for (size_t i = 0; i < n_pixels; i++) {
        uint8_t is_other = other[i] == MOVING, is_scored = is_other | (other[i] <= TRUTH_SHADOW);
        n_scored = (uint16_t)(n_scored + is_scored);
        n_set = (uint16_t)(n_set + (mask[i] & is_scored));
        n_other = (uint16_t)(n_other + is_other);
        n_both = (uint16_t)(n_both + (mask[i] & is_other));
    }
    *c = (confusion){n_both, (uint64_t)(n_set - n_both), (uint64_t)(n_other - n_both),
                     (uint64_t)(n_scored - n_set - n_other + n_both)};
}

static void compare_greys(const uint8_t *grey, const uint8_t *other, size_t n_pixels,
                          differences *d) {
    int32_t absolute = 0, squared = 0;
    for (size_t i = 0; i < n_pixels; i++) {
        int32_t difference = grey[i] - other[i];
        absolute += difference < 0 ? -difference : difference;
        squared += difference * difference;
    }
    *d = (differences){n_pixels, (uint64_t)absolute, (uint64_t)squared};
}

ALSO_FOR_AVX2 static void compare_counts(uint64_t first_moving, uint64_t n_moving,
                                         const uint64_t *counts, size_t n_pixels,
                                         uint8_t *restrict levels) {
    for (size_t i = 0; i < n_pixels; i++)
        levels[i] = counts[i] - first_moving < n_moving ? MOVING : 0;
}

void mask_of_counts(const reading *r, const uint64_t *counts, size_t n_pixels, uint8_t *levels) {
    compare_counts(r->first_moving, r->n_moving, counts, n_pixels, levels);
}

ALSO_FOR_AVX2 static void score_piece_of_mask(const frame *f, size_t first, size_t n_pixels,
                                              const uint8_t *levels, tally *total) {
    const uint8_t *exact = f->exact.pixels + first;
    tally part = {0};
    compare_masks(levels, exact, n_pixels, &part.mask);
    if (truth_of(f)->pixels) {
        compare_masks(levels, truth_of(f)->pixels + first, n_pixels, &part.mask_truth);
        compare_masks(exact, truth_of(f)->pixels + first, n_pixels, &part.exact_truth);
    }
    tally_add(total, &part);
}

void score_mask(const frame *f, size_t first, size_t n_pixels, const uint8_t *levels,
                tally *total) {
    for (size_t done = 0; f->exact.pixels && done < n_pixels; done += PIECE_PIXELS)
        score_piece_of_mask(f, first + done, MIN(n_pixels - done, PIECE_PIXELS), levels + done,
                            total);
}

void score_against_truth(const frame *f, const uint8_t *levels, tally *total) {
    const image *truth = truth_of(f);
    for (size_t done = 0, n_pixels = truth->width * truth->height; done < n_pixels;
         done += PIECE_PIXELS) {
        tally part = {0};
        compare_masks(levels + done, truth->pixels + done, MIN(n_pixels - done, PIECE_PIXELS),
                      &part.mask_truth);
        tally_add(total, &part);
    }
}

ALSO_FOR_AVX2 static void score_piece(reading r, const frame *f, size_t first, size_t n_pixels,
                                      const uint64_t *counts, uint8_t *picture, tally *total) {
    uint8_t levels[PIECE_PIXELS];
    const uint8_t *exact = f->exact.pixels ? f->exact.pixels + first : NULL;
    const uint8_t *truth = truth_of(f)->pixels ? truth_of(f)->pixels + first : NULL;
    tally part = {.pixels = n_pixels};
    for (size_t i = 0; i < n_pixels; i++)
        part.ones += counts[i];
    if (r.is_cleaned) {
        tally_add(total, &part);
        return;
    }
    if (r.is_mask) {
        mask_of_counts(&r, counts, n_pixels, levels);
        score_mask(f, first, n_pixels, levels, total);
    } else {
        for (size_t i = 0; i < n_pixels; i++)
            levels[i] = grey_of(stochsim_output_value(r.output, (double)counts[i], r.length));
        if (exact) {
            compare_greys(levels, exact, n_pixels, &part.grey);
            compare_greys(BLACK, exact, n_pixels, &part.black);
        }
        if (truth) {
            compare_greys(levels, truth, n_pixels, &part.grey_truth);
            compare_greys(BLACK, truth, n_pixels, &part.black_truth);
        }
    }
    tally_add(total, &part);
    for (size_t i = 0; picture && r.shows_share && i < n_pixels; i++)
        levels[i] = (uint8_t)((MIN(counts[i], r.length) * 2 * UINT8_MAX + r.length) /
                              (2 * (uint64_t)r.length));
    if (picture)
        memcpy(picture + first, levels, n_pixels);
}

void score_counts(const reading *r, const frame *f, size_t first, size_t n_pixels,
                  const uint64_t *counts, uint8_t *picture, tally *total) {
    for (size_t done = 0; done < n_pixels; done += PIECE_PIXELS)
        score_piece(*r, f, first + done, MIN(n_pixels - done, PIECE_PIXELS), counts + done, picture,
                    total);
}

static double ratio(uint64_t numerator, uint64_t denominator) {
    return denominator ? (double)numerator / (double)denominator : NAN;
}

double f1_of(confusion c) {
    return c.tn && !(c.tp + c.fp + c.fn) ? 1 : ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn);
}

static double error_rate_of(confusion c) {
    return ratio(c.fp + c.fn, c.tp + c.fp + c.fn + c.tn);
}

/* What an empty mask would have, against the same other. */
static confusion if_empty(confusion c) {
    return (confusion){.fn = c.tp + c.fn, .tn = c.fp + c.tn};
}

static double mae_of(differences d) {
    return ratio(d.absolute, d.pixels * UINT8_MAX);
}

static double rmse_of(differences d) {
    return sqrt(ratio(d.squared, d.pixels)) / UINT8_MAX;
}

static double psnr_of(differences d) {
    return -20 * log10(rmse_of(d));
}

static column_name prefixed(const char *prefix, const char *name) {
    column_name column;
    snprintf(column.text, sizeof column.text, "%s%s", prefix, name);
    return column;
}

static void describe_confusion(confusion c, const char *prefix, stochsim_table *row) {
    set_whole(row, prefixed(prefix, "tp").text, c.tp);
    set_whole(row, prefixed(prefix, "fp").text, c.fp);
    set_whole(row, prefixed(prefix, "fn").text, c.fn);
    set_whole(row, prefixed(prefix, "tn").text, c.tn);
}

void describe_agreement(confusion c, const char *prefix, stochsim_table *row) {
    describe_confusion(c, prefix, row);
    set_number(row, prefixed(prefix, "precision").text, ratio(c.tp, c.tp + c.fp));
    set_number(row, prefixed(prefix, "recall").text, ratio(c.tp, c.tp + c.fn));
    set_number(row, prefixed(prefix, "f1").text, f1_of(c));
}

/* Maths libraries differ in a logarithm's last digits, which a row must not show. */
static void describe_differences(differences d, const char *prefix, stochsim_table *row) {
    set_number(row, prefixed(prefix, "sum_abs_error").text, d.pixels ? (double)d.absolute : NAN);
    set_number(row, prefixed(prefix, "sum_squared_error").text, d.pixels ? (double)d.squared : NAN);
    set_number(row, prefixed(prefix, "mae").text, mae_of(d));
    set_number(row, prefixed(prefix, "rmse").text, rmse_of(d));
    set_number(row, prefixed(prefix, "psnr").text, round(psnr_of(d) * 1e6) / 1e6);
}

void describe_tally(const tally *t, const reading *r, bool has_truths, stochsim_table *row) {
    set_whole(row, "pixels", t->pixels);
    set_whole(row, "ones", t->ones);
    set_number(row, "mean_output", ratio(t->ones, t->pixels) / r->length);
    if (!r->is_mask) {
        describe_differences(t->grey, "", row);
        if (has_truths) {
            set_whole(row, "truth_pixels", t->grey_truth.pixels);
            describe_differences(t->grey_truth, "truth_", row);
        }
        return;
    }
    describe_confusion(t->mask, "", row);
    set_number(row, "error_rate", error_rate_of(t->mask));
    set_number(row, "f1", f1_of(t->mask));
    if (has_truths) {
        describe_agreement(t->mask_truth, "truth_", row);
        set_number(row, "exact_truth_f1", f1_of(t->exact_truth));
    }
}

void describe_baselines(const tally *t, bool is_mask, bool has_truths, stochsim_table *row) {
    if (!is_mask) {
        describe_differences(t->black, "trivial_", row);
        if (has_truths)
            describe_differences(t->black_truth, "trivial_truth_", row);
        return;
    }
    set_number(row, "trivial_error_rate", error_rate_of(if_empty(t->mask)));
    set_number(row, "trivial_f1", f1_of(if_empty(t->mask)));
    if (has_truths) {
        set_number(row, "trivial_truth_f1", f1_of(if_empty(t->mask_truth)));
        describe_confusion(t->exact_truth, "exact_truth_", row);
    }
}

const char *note_on_empty_masks(const tally *t) {
    if (t->mask.tn && t->mask.tn == t->pixels)
        return "every mask is empty, the exact ones too, so their perfect score shows nothing";
    if (f1_of(t->mask_truth) == 1 && !t->mask_truth.tp)
        return "every mask that has a truth is empty, the true ones too, so their perfect score "
               "shows nothing";
    confusion truth = t->mask_truth;
    if (!(truth.tp + truth.fn) != !(truth.fp + truth.tn))
        return truth.tp + truth.fn ? "every pixel of the true masks is read as moving"
                                   : "no pixel of the true masks is read as moving";
    return NULL;
}
