/* Reads a true mask as it was painted, into changedetection.net's values. */
#ifndef APPS_TRUE_MASK_H
#define APPS_TRUE_MASK_H

#include "apps/lib/pictures/picture.h"

enum { MOVING = 255, TRUTH_SHADOW = 50, TRUTH_OUTSIDE = 85, TRUTH_UNKNOWN = 170 };
enum { MOST_NAMED_COLOURS = 32 };

/* What the option truth-moving or truth-unscored names. */
typedef struct {
    bool is_given, has_all_colours;
    bool greys[UINT8_MAX + 1];
    uint32_t colours[MOST_NAMED_COLOURS];
    size_t n_colours;
} paint_set;

typedef struct {
    paint_set moving, unscored;
} truth_rules;

stochsim_status truth_rules_from(const stochsim_options *options, truth_rules *rules,
                                 stochsim_error *error);

/* What was decided for a mask, where the rules left it open. */
typedef struct {
    bool moves_white, moves_ones, moves_colours, has_rim;
    size_t n_strays;
} truth_reading;

/* `colours` may have no pixels. Sets *mask, to be freed, unless the painting could mean two things.
 * Errors do not name the file. */
stochsim_status read_true_mask(const truth_rules *rules, const image *grey, const image *colours,
                               image *mask, truth_reading *reading, stochsim_error *error);

#define STATE_THE_TRUTH                                                                            \
    "say what moves with --truth-moving, such as 128..255 for soft edges, 1..255 for classes, or " \
    "colours"

#endif
