/* What some upsets did. */
#ifndef APPS_UPSET_OUTCOMES_H
#define APPS_UPSET_OUTCOMES_H

#include "apps/lib/sensitivity/statistics.h"
#include "apps/lib/tables/table.h"

typedef struct {
    bool is_masked;      /* Every count is right. */
    bool has_wrong_bits; /* Some output bit was wrong in some cycle. */
    bool changes_mask;
    double error;
} upset_outcome;

typedef struct {
    double n_upsets, n_masked, sum_error;
} trial_sums;

/* Start from {0}. */
typedef struct {
    uint64_t n_upsets, n_masked, n_changed_masks;
    uint64_t n_cancelled; /* Masked upsets whose wrong bits cancelled in the counts. */
    running_mean error;
    double max_error;
    trial_sums open_trial;
    running_mean trial_error, trial_masked_share; /* Over the trials that had any upset. */
} outcome_tally;

void add_outcome(outcome_tally *tally, upset_outcome outcome);
void end_trial(outcome_tally *tally);

typedef struct {
    bool has_masks;
    /* A trial's experiments share their random numbers, so only whole trials are independent. */
    bool counts_trials;
} outcome_rules;

/* Sets the columns from `upsets` to `cancelled`. */
void describe_outcomes(const outcome_tally *tally, outcome_rules rules, stochsim_table *row);

#endif
