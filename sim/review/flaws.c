/* Flaws that harm any circuit come first. Correlation counts only where it changes the results. */
#include "sim/review/flaws.h"

#include "sim/review/effect.h"
#include "sim/review/sample.h"

#include <math.h>
#include <stdlib.h>

/* Each compares a few thousand pairs of numbers. */
enum { MOST_COMPARISONS = 256 };
/* Runs from the first length to before the second are also judged at the second. */
enum { SHORTEST_EXTENDED = 16, EXTENDED_LENGTH = 4096 };

typedef struct {
    number_sample sample;
    const source_reach *reach;
    size_t *sampled, n_sampled; /* The sources in the sample. */
} inspection;

typedef struct {
    uint64_t hash;
    size_t source;
} fingerprint;

static int compare_fingerprints(const void *left, const void *right) {
    const fingerprint *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->source > b->source) - (a->source < b->source);
}

/* By the numbers, as different kinds can agree: vdc and halton in base 2, say. */
static source_flaw find_identical(const inspection *in, size_t n_sources, arena *memory) {
    enum { N_COMPARED = 64 };
    fingerprint *prints = ARENA_ARRAY(memory, fingerprint, n_sources);
    size_t n_prints = 0;
    for (size_t i = 0; prints && i < n_sources; i++) {
        sequence s = in->sample.starts[i];
        if (!source_needs_review(s.source))
            continue;
        uint64_t hash = 0;
        for (uint64_t k = 0; k < N_COMPARED; k++) {
            if (!s.source->kind->is_only_stepped && k % 2)
                sequence_seek(&s, (uint32_t)(k * MAX(in->sample.length, 256) / N_COMPARED - k % 7));
            hash = (hash ^ hash >> 29 ^ sequence_next(&s)) * 0x9e3779b97f4a7c15U + 1;
        }
        prints[n_prints++] = (fingerprint){hash, i};
    }
    if (n_prints)
        qsort(prints, n_prints, sizeof *prints, compare_fingerprints);
    for (size_t i = 1; i < n_prints; i++)
        if (prints[i].hash == prints[i - 1].hash)
            return (source_flaw){FLAW_IDENTICAL, prints[i - 1].source, .other = prints[i].source};
    return (source_flaw){.kind = FLAW_NONE};
}

static source_flaw find_flaw_in_one(const inspection *in, size_t source) {
    const number_sample *sample = &in->sample;
    if (is_far_from_uniform(sample, source))
        return (source_flaw){FLAW_UNEVEN, .source = source};
    if (!in->reach->machines[source])
        return (source_flaw){.kind = FLAW_NONE};
    if (2 * sequence_period(&sample->starts[source], &(const char *){NULL}) < sample->length)
        return (source_flaw){FLAW_REPEATS, .source = source};
    for (uint32_t lag = 1; lag <= NEAR_LAGS; lag++)
        if (are_correlated(sample->levels[source], sample_lagged(sample, source, lag),
                           sample->n_numbers))
            return (source_flaw){FLAW_MISFED, .source = source, .lag = lag};
    return (source_flaw){.kind = FLAW_NONE};
}

/* Sources made one after the other are the likeliest to meet, so near pairs come first. */
static source_flaw find_correlated(const inspection *in) {
    const number_sample *sample = &in->sample;
    size_t n_left = MOST_COMPARISONS;
    for (size_t apart = 0; apart < in->n_sampled; apart++) {
        for (size_t k = !apart; k <= in->reach->n_lags * (apart ? 2 : 1); k++) {
            bool is_reversed = k > in->reach->n_lags;
            uint32_t lag = k ? in->reach->lags[(k - 1) % in->reach->n_lags] : 0;
            bool is_owed = apart == 1 && k == 0;
            for (size_t i = apart; i < in->n_sampled && (n_left || is_owed); i++) {
                size_t a = in->sampled[is_reversed ? i : i - apart];
                size_t b = in->sampled[is_reversed ? i - apart : i];
                n_left -= n_left > 0;
                if (are_correlated(sample->levels[a], sample_lagged(sample, b, lag),
                                   sample->n_in_run))
                    return (source_flaw){FLAW_CORRELATED, a, b, .lag = lag};
            }
        }
    }
    return (source_flaw){.kind = FLAW_NONE};
}

/* Three sources can be independent in pairs and still not as a whole. The Walsh transform of how
 * often the top bits spell each word gives the bias of every XOR of them. */
static source_flaw find_jointly_uneven(const inspection *in) {
    enum { MOST_BITS = 12, MOST_SOURCES = 8, SIGMAS = 6 };
    size_t n_sources = MIN(in->n_sampled, MOST_SOURCES), n_numbers = in->sample.n_in_run;
    if (n_sources < 3)
        return (source_flaw){.kind = FLAW_NONE};
    int32_t sums[1 << MOST_BITS] = {0};
    unsigned depth = (unsigned)MIN(MOST_BITS / n_sources, 3), n_words = 1U << depth * n_sources;
    for (size_t i = 0; i < n_numbers; i++) {
        unsigned word = 0;
        for (size_t k = n_sources; k-- > 0;)
            word = word << depth | (unsigned)in->sample.levels[in->sampled[k]][i] >> (8 - depth);
        sums[word]++;
    }
    for (unsigned half = 1; half < n_words; half *= 2) {
        for (unsigned word = 0; word < n_words; word = (word + half + 1) & ~half) {
            int32_t other = sums[word + half];
            sums[word + half] = sums[word] - other;
            sums[word] += other;
        }
    }
    unsigned read = 0;
    for (size_t k = n_sources; k-- > 0;) {
        unsigned n_bits = MIN(in->sample.starts[in->sampled[k]].source->n_bits_used, depth);
        read = read << depth | low_bits(n_bits) << (depth - n_bits);
    }
    for (unsigned word = 1; word < n_words; word++)
        if (!(word & ~read) && abs(sums[word]) > SIGMAS * sqrt((double)n_numbers))
            return (source_flaw){FLAW_JOINTLY_UNEVEN,
                                 .source = in->sampled[(bits_for(word) - 1) / depth]};
    return (source_flaw){.kind = FLAW_NONE};
}

static source_flaw find_suspect(const inspection *in, size_t n_sources) {
    source_flaw flaw = find_correlated(in);
    const source_kind *kind = NULL;
    for (size_t i = 0; !flaw.kind && (kind = source_kind_at(i)); i++) {
        size_t dependent =
            kind->find_dependent ? kind->find_dependent(in->sample.starts, n_sources) : SIZE_MAX;
        if (dependent != SIZE_MAX)
            flaw = (source_flaw){FLAW_DEPENDENT, .source = dependent};
    }
    return flaw.kind ? flaw : find_jointly_uneven(in);
}

/* Check memory->failed afterwards. */
static inspection inspect(const reviewed_run *run, uint32_t trial, const source_reach *reach,
                          arena *memory) {
    size_t n_sources = run->net.sources.count;
    sequence *starts = ARENA_ARRAY(memory, sequence, n_sources);
    inspection in = {.reach = reach, .sampled = ARENA_ARRAY(memory, size_t, n_sources)};
    if (memory->failed)
        return in;
    sequences_start(starts, run->net.sources.items, n_sources,
                    origin_of_block(&run->numbers, &(stochsim_block){.trial = trial}, 0));
    in.sample = sample_numbers(starts, n_sources, run->numbers.length, memory);
    for (size_t i = 0; i < n_sources && !memory->failed; i++)
        if (in.sample.levels[i])
            in.sampled[in.n_sampled++] = i;
    return in;
}

/* Whether a flaw that shows in a longer run also biases the first cycles of that run. That holds
 * for a source that follows itself, and among LFSRs, which are alike all along their period. But a
 * source that repeats soon is coarse in the longer run, and not in the short one. */
static bool holds_in_short_runs(const inspection *in, source_flaw flaw) {
    enum { SHORTEST_PERIOD = 255 };
    double period = INFINITY;
    bool are_registers = true;
    for (size_t i = 0; i < in->n_sampled; i++) {
        const sequence *start = &in->sample.starts[in->sampled[i]];
        period = fmin(period, sequence_period(start, &(const char *){NULL}));
        are_registers &= start->source->kind->is_shift_register;
    }
    if (flaw.kind == FLAW_CORRELATED && flaw.source == flaw.other)
        return period >= SHORTEST_PERIOD;
    return are_registers && period >= EXTENDED_LENGTH;
}

/* A short run's noise hides a bias that correlation causes, but no number of trials removes it. So
 * this looks for the bias in a longer run. */
static source_flaw find_hidden_bias(const reviewed_run *run, uint32_t trial,
                                    const source_reach *reach, arena *memory) {
    const source_flaw none = {.kind = FLAW_NONE};
    reviewed_run longer = *run;
    longer.numbers.length = EXTENDED_LENGTH;
    inspection in = inspect(&longer, trial, reach, memory);
    if (memory->failed)
        return none;
    source_flaw flaw = find_suspect(&in, run->net.sources.count);
    if (!flaw.kind || !holds_in_short_runs(&in, flaw))
        return none;
    return order_changes_results(&longer, trial, in.sample.starts, memory) ? flaw : none;
}

source_flaw find_flaw(const reviewed_run *run, uint32_t trial, const source_reach *reach,
                      arena *memory) {
    size_t n_sources = run->net.sources.count;
    inspection in = inspect(run, trial, reach, memory);
    if (memory->failed)
        return (source_flaw){.kind = FLAW_NONE};
    source_flaw flaw = find_identical(&in, n_sources, memory);
    for (size_t i = 0; i < in.n_sampled && !flaw.kind; i++)
        flaw = find_flaw_in_one(&in, in.sampled[i]);
    if (!flaw.kind) {
        flaw = find_suspect(&in, n_sources);
        if (flaw.kind && !sources_change_results(run, trial, memory))
            flaw.kind = FLAW_NONE;
    }
    uint32_t length = run->numbers.length;
    if (!flaw.kind && length >= SHORTEST_EXTENDED && length < EXTENDED_LENGTH)
        flaw = find_hidden_bias(run, trial, reach, memory);
    flaw.period =
        flaw.kind ? sequence_period(&in.sample.starts[flaw.source], &flaw.why_short) : INFINITY;
    return flaw;
}
