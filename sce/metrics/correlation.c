/* Correlation between two streams. With n cycles, n^2 (pxy - px py) is a whole number below 2^61,
 * so its sign, on which the measures turn, is exact. */
#include "sim/support/support.h"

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
