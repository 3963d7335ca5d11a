/* A mask's scores at every threshold on its output's count. */
#ifndef APPS_CURVE_H
#define APPS_CURVE_H

#include "apps/lib/jobs/histogram.h"

/* One trial at one length. */
typedef struct {
    uint32_t trial, length;
    stochsim_output output;
    count_ranking ranking;
    rank_pixels *ranks; /* It is NULL if the counts of some frames are not known. */
} threshold_curve;

void curve_add(threshold_curve *total, const threshold_curve *part);
/* Sets the columns of the best F1 and its threshold. */
void describe_best_thresholds(const threshold_curve *curve, bool has_truths, stochsim_table *row);
/* Adds a row for each threshold. */
void add_curve_rows(const threshold_curve *curve, mask_reference against, stochsim_table *table);

#endif
