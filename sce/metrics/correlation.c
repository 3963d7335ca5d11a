/* Correlation between two streams. With n cycles, n^2 (pxy - px py) is a whole number below 2^61,
 * so its sign, on which the measures turn, is exact. */
#include "sce/metrics/streams.h"

#include <math.h>

static double excess(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both) {
    return (double)((int64_t)(length * ones_both) - (int64_t)(ones_a * ones_b));
}

double stochsim_scc(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both) {
    double found = excess(length, ones_a, ones_b, ones_both);
    uint64_t fewest = MAX(ones_a + ones_b, length) - length;
    double extreme = excess(length, ones_a, ones_b, found > 0 ? MIN(ones_a, ones_b) : fewest);
    return found == 0 ? 0 : found / fabs(extreme);
}

double stochsim_zce(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both) {
    double found = excess(length, ones_a, ones_b, ones_both);
    if (found == 0)
        return 0;
    uint64_t nearest = (2 * ones_a * ones_b + length) / (2 * length);
    double avoidable = fabs(found) - fabs(excess(length, ones_a, ones_b, nearest));
    return (found > 0 ? avoidable : 0 - avoidable) / ((double)length * (double)length);
}

double stochsim_pearson(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both) {
    double found = excess(length, ones_a, ones_b, ones_both);
    double spreads = (double)(ones_a * (length - ones_a)) * (double)(ones_b * (length - ones_b));
    return found == 0 ? 0 : found / sqrt(spreads);
}

stochsim_status stochsim_correlate(const stochsim_streams *a, const stochsim_streams *b,
                                   double *scc, double *zce, stochsim_error *error) {
    TRY(check_streams(a, error));
    TRY(check_streams(b, error));
    if (a->n_lanes != b->n_lanes || a->n_cycles != b->n_cycles)
        return INVALID(error, "%zu streams of %u bits cannot be paired with %zu of %u", a->n_lanes,
                       a->n_cycles, b->n_lanes, b->n_cycles);
    for (size_t first = 0; first < a->n_lanes; first += LANES) {
        uint32_t ones_a[LANES] = {0}, ones_b[LANES] = {0}, ones_both[LANES] = {0};
        for (size_t cycle = 0; cycle < a->n_cycles; cycle++) {
            uint32_t x = word_at(a, cycle, first), y = word_at(b, cycle, first);
            add_bits(ones_a, x);
            add_bits(ones_b, y);
            add_bits(ones_both, x & y);
        }
        for (size_t i = 0; i < MIN(a->n_lanes - first, LANES); i++) {
            if (scc)
                scc[first + i] = stochsim_scc(a->n_cycles, ones_a[i], ones_b[i], ones_both[i]);
            if (zce)
                zce[first + i] = stochsim_zce(a->n_cycles, ones_a[i], ones_b[i], ones_both[i]);
        }
    }
    return STOCHSIM_OK;
}
