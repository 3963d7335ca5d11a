#include "apps/lib/jobs/curve.h"

#include <math.h>

void curve_add(threshold_curve *total, const threshold_curve *part) {
    for (size_t i = 0; total->ranks && i < total->ranking.n_ranks; i++) {
        for (size_t r = 0; r < N_REFERENCES; r++) {
            total->ranks[i].still[r] += part->ranks[i].still[r];
            total->ranks[i].moving[r] += part->ranks[i].moving[r];
        }
    }
}

/* Returns the scores of a mask that is set everywhere. */
static confusion with_all_set(const threshold_curve *curve, mask_reference against) {
    confusion c = {0};
    for (size_t i = 0; curve->ranks && i < curve->ranking.n_ranks; i++) {
        c.tp += curve->ranks[i].moving[against];
        c.fp += curve->ranks[i].still[against];
    }
    return c;
}

static confusion with_rank_cleared(confusion c, const rank_pixels *rank, mask_reference against) {
    uint64_t n_moving = rank->moving[against], n_still = rank->still[against];
    return (confusion){
        .tp = c.tp - n_moving, .fp = c.fp - n_still, .fn = c.fn + n_moving, .tn = c.tn + n_still};
}

/* Of several thresholds that are equally good, the nearest to the circuit's own counts. */
static void describe_best(const threshold_curve *curve, mask_reference against,
                          const char *f1_column, const char *threshold_column,
                          stochsim_table *row) {
    confusion c = with_all_set(curve, against);
    double best_f1 = NAN, f1 = f1_of(c);
    size_t best = 0, own = curve->ranking.own_rank;
    for (size_t i = 0; !isnan(f1) && i < curve->ranking.n_ranks; i++) {
        const rank_pixels *rank = &curve->ranks[i];
        if (rank->moving[against] || rank->still[against]) {
            c = with_rank_cleared(c, rank, against);
            f1 = f1_of(c);
        }
        if (!i || f1 > best_f1 || (f1 == best_f1 && i + best < 2 * own)) {
            best_f1 = f1;
            best = i;
        }
    }
    set_number(row, f1_column, best_f1);
    if (isnan(best_f1))
        set_text(row, threshold_column, "");
    else
        set_whole(row, threshold_column, threshold_above(&curve->ranking, best));
}

void describe_best_thresholds(const threshold_curve *curve, bool has_truths, stochsim_table *row) {
    describe_best(curve, EXACT_MASK, "best_f1", "best_threshold", row);
    if (has_truths)
        describe_best(curve, TRUE_MASK, "truth_best_f1", "truth_best_threshold", row);
}

void add_curve_rows(const threshold_curve *curve, mask_reference against, stochsim_table *table) {
    confusion c = with_all_set(curve, against);
    for (size_t i = 0; curve->ranks && i < curve->ranking.n_ranks; i++) {
        uint64_t threshold = threshold_above(&curve->ranking, i);
        c = with_rank_cleared(c, &curve->ranks[i], against);
        set_whole(table, "trial", curve->trial);
        set_whole(table, "length", curve->length);
        set_text(table, "against", against == TRUE_MASK ? "truth" : "exact");
        set_whole(table, "threshold", threshold);
        set_number(table, "above",
                   stochsim_output_value(&curve->output, (double)threshold, curve->length));
        set_whole(table, "is_own", i == curve->ranking.own_rank);
        describe_agreement(c, "", table);
        table_add_row(table);
    }
}
