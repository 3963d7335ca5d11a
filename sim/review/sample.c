#include "sim/review/sample.h"

#include <math.h>

enum {
    FEWEST_NUMBERS = 1024,
    MOST_NUMBERS = 8192,
    BUDGET_NUMBERS = 1 << 19,
    SPARE_NUMBERS = 8, /* Past the sample's end, for short lags. */
    N_LEVELS = 256,
    N_CELLS = 16
};

/* Ideal numbers pass these many 1 / sqrt(n) with a chance below 1e-6. */
static const double UNIFORMITY_LIMIT = 2.75, CORRELATION_LIMIT = 1.5;
static const double SMALLEST_ERROR_THAT_MATTERS = 0.02;

static bool is_consecutive(const number_sample *sample, size_t source) {
    return sample->length <= sample->n_numbers ||
           sample->starts[source].source->kind->is_only_stepped;
}

/* One cycle from each of n equal stretches, at a place that follows no source's rhythm. */
static uint32_t spread_cycle(const number_sample *sample, size_t index) {
    uint64_t offset = scatter(index, 0) % sample->length;
    return (uint32_t)((index * (uint64_t)sample->length + offset) / sample->n_numbers);
}

static unsigned level_bits(const number_source *source) {
    return MIN(source->n_bits_used, 8);
}

static void fill(const number_sample *sample, size_t source, uint32_t lag, size_t n_levels,
                 uint8_t *levels) {
    sequence s = sample->starts[source];
    uint32_t read = ~low_bits(8 - level_bits(s.source));
    bool walks = is_consecutive(sample, source);
    for (uint32_t cycle = 0; walks && cycle < lag; cycle++)
        sequence_next(&s);
    for (size_t i = 0; i < n_levels; i++) {
        if (!walks)
            sequence_seek(&s, spread_cycle(sample, i) + lag);
        levels[i] = (uint8_t)(sequence_next(&s) >> (SOURCE_BITS - 8) & read);
    }
}

number_sample sample_numbers(const sequence *starts, size_t n_sources, uint32_t length,
                             arena *memory) {
    size_t n_wanted = 0;
    for (size_t i = 0; i < n_sources; i++)
        n_wanted += source_needs_review(starts[i].source);
    size_t n_numbers = MIN(MIN(length, MOST_NUMBERS), BUDGET_NUMBERS / MAX(n_wanted, 1));
    n_numbers = MAX(n_numbers, FEWEST_NUMBERS);
    number_sample sample = {starts,
                            length,
                            n_numbers,
                            MIN(n_numbers, length),
                            ARENA_ARRAY(memory, uint8_t *, n_sources),
                            ARENA_ARRAY(memory, uint8_t, n_numbers)};
    /* Past the budget, the sources take turns, and the first and the last are always among them. */
    size_t stride = divide_up(n_wanted * n_numbers, BUDGET_NUMBERS), n_seen = 0;
    for (size_t i = 0; i < n_sources && !memory->failed; i++) {
        if (!source_needs_review(starts[i].source))
            continue;
        size_t pairs_from_end = (n_wanted - ++n_seen) / 2;
        if (pairs_from_end % stride && n_seen > 2)
            continue;
        sample.levels[i] = ARENA_ARRAY(memory, uint8_t, n_numbers + SPARE_NUMBERS);
        if (sample.levels[i])
            fill(&sample, i, 0, n_numbers + SPARE_NUMBERS, sample.levels[i]);
    }
    return sample;
}

const uint8_t *sample_lagged(const number_sample *sample, size_t source, uint32_t lag) {
    if (lag == 0 || (lag <= SPARE_NUMBERS && is_consecutive(sample, source)))
        return sample->levels[source] + lag;
    fill(sample, source, lag, sample->n_numbers, sample->lagged);
    return sample->lagged;
}

static bool matters(double error, double limit, size_t n_numbers) {
    return error > fmax(limit / sqrt((double)n_numbers), SMALLEST_ERROR_THAT_MATTERS);
}

bool is_far_from_uniform(const number_sample *sample, size_t source) {
    uint32_t counts[N_LEVELS] = {0}, n_below = 0;
    for (size_t i = 0; i < sample->n_in_run; i++)
        counts[sample->levels[source][i]]++;
    /* A source with a few even levels is exact for values of its own resolution. */
    enum { WIDEST_STEP = N_LEVELS / 16 };
    double largest = 0;
    unsigned step = (unsigned)N_LEVELS >> level_bits(sample->starts[source].source), last_seen = 0;
    for (unsigned level = 0; level < N_LEVELS; level += step) {
        if (counts[level] || level - last_seen > WIDEST_STEP || !n_below)
            largest =
                fmax(largest, fabs(n_below / (double)sample->n_in_run - (double)level / N_LEVELS));
        last_seen = counts[level] ? level : last_seen;
        n_below += counts[level];
    }
    return matters(largest, UNIFORMITY_LIMIT, sample->n_in_run);
}

bool are_correlated(const uint8_t *a, const uint8_t *b, size_t n_numbers) {
    /* Counts of pairs in each cell, and then of those up to and including it. */
    int64_t up_to[N_CELLS][N_CELLS] = {{0}}, largest = 0, n = (int64_t)n_numbers;
    for (size_t i = 0; i < n_numbers; i++)
        up_to[a[i] / N_CELLS][b[i] / N_CELLS]++;
    for (size_t u = 0; u < N_CELLS; u++) {
        int64_t in_row = 0;
        for (size_t v = 0; v < N_CELLS; v++) {
            in_row += up_to[u][v];
            up_to[u][v] = in_row + (u ? up_to[u - 1][v] : 0);
        }
    }
    for (size_t u = 0; u < N_CELLS; u++) {
        for (size_t v = 0; v < N_CELLS; v++) {
            int64_t excess = n * up_to[u][v] - up_to[u][N_CELLS - 1] * up_to[N_CELLS - 1][v];
            largest = MAX(largest, MAX(excess, -excess));
        }
    }
    return matters((double)largest / (double)(n * n), CORRELATION_LIMIT, n_numbers);
}
