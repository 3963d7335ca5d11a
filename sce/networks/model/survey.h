/* What calibration saw of one channel of a layer's input, and the limits at which to clip it. */
#ifndef SCE_NETWORKS_SURVEY_H
#define SCE_NETWORKS_SURVEY_H

#include "sim/support/support.h"

enum { SURVEY_BINS = 256 };

/* A histogram whose middle is the first value. Its bins double in width when a value falls outside.
 * Start from {0}. */
typedef struct {
    double middle, width, lowest, highest, n_values;
    float counts[SURVEY_BINS];
} channel_survey;

/* It leaves out values that are not finite. */
void survey_values(channel_survey *survey, const double *values, size_t n_values);

/* The upper limit, with a `side` of 1, or the lower, with -1, beyond which the channel's values lie
 * by `excess` on average. That may be past all that were seen, the more so the fewer those were. */
double limit_of_channel(const channel_survey *survey, int side, double excess);

#endif
