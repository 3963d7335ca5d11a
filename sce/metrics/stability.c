/* How early a stream's value settles (Wu and others, ISCA 2020 and ASP-DAC 2021). */
#include "sce/metrics/streams.h"

#include <math.h>

/* Keeps a bound that is met exactly from being missed by rounding. */
static const double SLACK = 1e-12;

static double value_of(uint32_t ones, size_t n_cycles, bool bipolar) {
    double share = ones / (double)n_cycles;
    return bipolar ? 2 * share - 1 : share;
}

stochsim_status stochsim_progressive_error(const stochsim_streams *streams, bool bipolar,
                                           const double *exact, double *errors,
                                           stochsim_error *error) {
    TRY(check_streams(streams, error));
    for (size_t first = 0; errors && first < streams->n_lanes; first += LANES) {
        uint32_t ones[LANES] = {0};
        for (size_t cycle = 0; cycle < streams->n_cycles; cycle++) {
            add_bits(ones, word_at(streams, cycle, first));
            for (size_t i = 0; i < MIN(streams->n_lanes - first, LANES); i++)
                errors[cycle * streams->n_lanes + first + i] =
                    value_of(ones[i], cycle + 1, bipolar) - exact[first + i];
        }
    }
    return STOCHSIM_OK;
}

/* The whole periods that make up for one wrong bit, when each cycle gains `margin` of the `need`.
 */
static double cycles_to_absorb(double need, double margin, double period) {
    if (need <= SLACK)
        return 0;
    return margin > SLACK ? period * ceil(need / (margin * period) * (1 - SLACK)) : INFINITY;
}

/* The cycles before the best periodic stream stays between two shares of ones. */
static double shortest_settling(double low, double high, uint32_t length) {
    double best = INFINITY;
    for (uint32_t ones = (uint32_t)ceil((low - SLACK) * length);
         ones <= (high + SLACK) * length && best > 0; ones++) {
        uint32_t period = length / (uint32_t)common_divisor(ones, length);
        double share = (double)ones / length;
        best = fmin(best, fmin(cycles_to_absorb(low, share - low, period),
                               cycles_to_absorb(1 - high, high - share, period)));
    }
    return best;
}

static double best_stability(double exact, bool bipolar, double threshold, uint32_t length) {
    double share = bipolar ? (exact + 1) / 2 : exact, reach = bipolar ? threshold / 2 : threshold;
    if (!(share - reach <= 1 && share + reach >= 0))
        return NAN;
    double settling =
        fmax(shortest_settling(fmax(share - reach, 0), fmin(share + reach, 1), length), 1);
    return settling < length ? 1 - settling / length : NAN;
}

stochsim_status stochsim_stability(const stochsim_streams *streams, bool bipolar,
                                   const double *exact, double threshold, double *stability,
                                   double *normalised, stochsim_error *error) {
    TRY(check_streams(streams, error));
    if (!(threshold >= 0 && threshold <= 2))
        return INVALID(error, "the threshold must be from 0 to 2, not %g", threshold);
    double best = NAN;
    for (size_t first = 0; first < streams->n_lanes; first += LANES) {
        size_t n_lanes = MIN(streams->n_lanes - first, LANES);
        uint32_t ones[LANES] = {0}, n_unsettled[LANES] = {0};
        for (uint32_t cycle = 0; cycle < streams->n_cycles; cycle++) {
            add_bits(ones, word_at(streams, cycle, first));
            for (size_t i = 0; i < n_lanes; i++)
                if (fabs(value_of(ones[i], cycle + 1, bipolar) - exact[first + i]) >
                    threshold + SLACK)
                    n_unsettled[i] = cycle + 1;
        }
        for (size_t lane = first; lane < first + n_lanes; lane++) {
            double found = isnan(exact[lane])
                               ? NAN
                               : 1 - (double)MAX(n_unsettled[lane - first], 1) / streams->n_cycles;
            if (stability)
                stability[lane] = found;
            if (normalised && (!lane || exact[lane] != exact[lane - 1]))
                best = best_stability(exact[lane], bipolar, threshold, streams->n_cycles);
            if (normalised)
                normalised[lane] = found / best;
        }
    }
    return STOCHSIM_OK;
}
