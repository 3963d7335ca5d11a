#include "apps/study/upsets/outcomes.h"

#include <math.h>

void add_outcome(outcome_tally *tally, upset_outcome outcome) {
    tally->n_upsets++;
    tally->n_masked += outcome.is_masked;
    tally->n_changed_masks += outcome.changes_mask;
    tally->worst_error = MAX(tally->worst_error, outcome.error);
    mean_add(&tally->error, outcome.error);
}

/* One end of Wilson's 95% interval. */
static double bound_of_share(double share, double n, double side) {
    const double z = 1.959963984540054, squared = z * z;
    if (share == (side + 1) / 2)
        return share;
    return (share + squared / (2 * n) +
            side * z * sqrt(share * (1 - share) / n + squared / (4 * n * n))) /
           (1 + squared / n);
}

void describe_outcomes(const outcome_tally *tally, bool has_masks, stochsim_table *row) {
    double n = tally->n_upsets ? (double)tally->n_upsets : NAN, share = (double)tally->n_masked / n;
    set_whole(row, "upsets", tally->n_upsets);
    set_whole(row, "masked", tally->n_masked);
    set_number(row, "masked_share", share);
    set_number(row, "masked_share_low", bound_of_share(share, n, -1));
    set_number(row, "masked_share_high", bound_of_share(share, n, 1));
    set_number(row, "mean_error", tally->n_upsets ? tally->error.mean : NAN);
    set_number(row, "mean_error_interval", mean_interval(&tally->error));
    set_number(row, "worst_error", tally->n_upsets ? tally->worst_error : NAN);
    /* The rule of three: with 95% confidence, what n tries have not shown is rarer than this. */
    set_number(row, "share_above_worst", n < 3 ? 1 : 3 / n);
    set_cell(row, "changed_masks",
             (stochsim_cell){has_masks ? STOCHSIM_WHOLE : STOCHSIM_EMPTY,
                             {.whole = tally->n_changed_masks}});
}
