/* The engines could all be wrong together, so the frame-difference circuit is checked against the
 * exact distribution of its two state machines, worked forward cycle by cycle. */
#include "tests/support.h"

#include <string.h>

enum { MOST_STATES = 32, N_LANES = 40000 };

static double flipped(double p, double rate) {
    return p * (1 - rate) + (1 - p) * rate;
}

static int moved(int state, int up, int n_states) {
    return up ? MIN(state + 1, n_states - 1) : MAX(state - 1, 0);
}

static double expected_ones(const double pixels[2], int n, int length, double rate) {
    double shares[MOST_STATES][MOST_STATES] = {{0}}, ones = 0;
    double difference =
        flipped((flipped(pixels[0], rate) + 1 - flipped(pixels[1], rate)) / 2, rate);
    double threshold = flipped(0.5 + 25.5 / 512, rate);
    shares[n / 2][n / 2] = 1;
    for (int cycle = 0; cycle < length; cycle++) {
        double next[MOST_STATES][MOST_STATES] = {{0}};
        for (int first = 0; first < n; first++) {
            double magnitude = flipped((first >= n / 2) == first % 2, rate);
            double margin = flipped((magnitude + 1 - threshold) / 2, rate);
            for (int second = 0; second < n; second++) {
                ones += shares[first][second] * flipped(second >= n / 2, rate);
                for (int step = 0; step < 4; step++)
                    next[moved(first, step & 1, n)][moved(second, step & 2, n)] +=
                        shares[first][second] * (step & 1 ? difference : 1 - difference) *
                        (step & 2 ? margin : 1 - margin);
            }
        }
        memcpy(shares, next, sizeof shares);
    }
    return ones;
}

Test(markov, frame_difference_has_the_mean_of_its_chain) {
    const double pixels[][2] = {{0.5, 0.5}, {0.625, 0.5}, {0.25, 0.34375}, {0, 255 / 256.0}},
                 rates[] = {0, 0.01, 0.2};
    const int states[] = {32, 12};
    for (size_t i = 0; i < COUNT_OF(pixels) * COUNT_OF(rates) * COUNT_OF(states); i++) {
        const double *pair = pixels[i % COUNT_OF(pixels)],
                     rate = rates[i / COUNT_OF(pixels) % COUNT_OF(rates)];
        int n_states = states[i / COUNT_OF(pixels) / COUNT_OF(rates)];
        const char *settings =
            text("length=700 states=%d fault-rate=%g seed=%zu", n_states, rate, i);
        const uint64_t *counts =
            run_lanes("apps/lib/circuits/fsm.lua", settings, N_LANES, pair).counts;
        cr_expect_float_eq(mean_of(counts, N_LANES), expected_ones(pair, n_states, 700, rate),
                           SIGMAS * sqrt(covariance_of(counts, counts, N_LANES) / N_LANES), "%s",
                           settings);
    }
}
