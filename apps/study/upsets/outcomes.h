/* What some upsets did. */
#ifndef APPS_UPSET_OUTCOMES_H
#define APPS_UPSET_OUTCOMES_H

#include "apps/io/tables/table.h"
#include "apps/study/statistics.h"

typedef struct {
    bool is_masked, changes_mask;
    double error;
} upset_outcome;

/* Start from {0}. */
typedef struct {
    uint64_t n_upsets, n_masked, n_changed_masks;
    running_mean error;
    double worst_error;
} outcome_tally;

void add_outcome(outcome_tally *tally, upset_outcome outcome);
/* Sets the columns from `upsets` to `changed_masks`. */
void describe_outcomes(const outcome_tally *tally, bool has_masks, stochsim_table *row);

#endif
