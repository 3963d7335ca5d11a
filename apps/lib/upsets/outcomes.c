#include "apps/lib/upsets/outcomes.h"

#include <math.h>

static const double NORMAL_POINT = 1.959963984540054; /* At 97.5%. */

void add_outcome(outcome_tally *tally, upset_outcome outcome) {
    tally->n_upsets++;
    tally->n_masked += outcome.is_masked;
    tally->n_cancelled += outcome.is_masked && outcome.has_wrong_bits;
    tally->n_changed_masks += outcome.changes_mask;
    tally->max_error = MAX(tally->max_error, outcome.error);
    mean_add(&tally->error, outcome.error);
    tally->open_trial.n_upsets++;
    tally->open_trial.n_masked += outcome.is_masked;
    tally->open_trial.sum_error += outcome.error;
}

void end_trial(outcome_tally *tally) {
    trial_sums sums = tally->open_trial;
    tally->open_trial = (trial_sums){0};
    if (sums.n_upsets == 0)
        return;
    mean_add(&tally->trial_error, sums.sum_error / sums.n_upsets);
    mean_add(&tally->trial_masked_share, sums.n_masked / sums.n_upsets);
}

/* The number of independent draws whose share would vary as much as the trials' does. It is at
 * least one for each trial, and only that if they all gave the same verdict. */
static double effective_draws(const outcome_tally *tally, double share) {
    const running_mean *trials = &tally->trial_masked_share;
    if (trials->n < 2)
        return NAN;
    if (share == 0 || share == 1)
        return trials->n;
    double deviation = mean_interval(trials) / NORMAL_POINT;
    double n_draws = deviation > 0 ? share * (1 - share) / (deviation * deviation) : INFINITY;
    return fmin(fmax(n_draws, trials->n), (double)tally->n_upsets);
}

/* One end of Wilson's 95% interval. */
static double bound_of_share(double share, double n, double side) {
    const double z = NORMAL_POINT, squared = z * z;
    if (share == (side + 1) / 2 && !isnan(n))
        return share;
    return (share + squared / (2 * n) +
            side * z * sqrt(share * (1 - share) / n + squared / (4 * n * n))) /
           (1 + squared / n);
}

void describe_outcomes(const outcome_tally *tally, outcome_rules rules, stochsim_table *row) {
    double n = tally->n_upsets ? (double)tally->n_upsets : NAN, share = (double)tally->n_masked / n;
    const running_mean *errors = rules.counts_trials ? &tally->trial_error : &tally->error;
    double n_draws = rules.counts_trials ? effective_draws(tally, share) : n;
    set_whole(row, "upsets", tally->n_upsets);
    set_whole(row, "masked", tally->n_masked);
    set_number(row, "masked_share", share);
    set_number(row, "masked_share_low", bound_of_share(share, n_draws, -1));
    set_number(row, "masked_share_high", bound_of_share(share, n_draws, 1));
    set_number(row, "mean_error", tally->n_upsets ? tally->error.mean : NAN);
    set_number(row, "mean_error_interval", mean_interval(errors));
    set_number(row, "max_error", tally->n_upsets ? tally->max_error : NAN);
    /* The rule of three: with 95% confidence, what n tries have not shown is rarer than this. */
    set_number(row, "share_above_max", errors->n > 0 ? fmin(3 / errors->n, 1) : NAN);
    set_cell(row, "changed_masks",
             (stochsim_cell){rules.has_masks ? STOCHSIM_WHOLE : STOCHSIM_EMPTY,
                             {.whole = tally->n_changed_masks}});
    set_whole(row, "cancelled", tally->n_cancelled);
}
