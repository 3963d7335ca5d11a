#include "sim/review/effect.h"

#include "sim/engines/cpu/cpu.h"
#include "sim/sources/generator.h"

#include <math.h>
#include <string.h>

enum {
    MOST_OUTPUTS = 256,
    MOST_OPERATIONS = 1 << 23, /* On one word, over all cycles. */
    FEWEST_CYCLES = 256,
    MOST_CYCLES = 1 << 16,
    MOST_STEPPED_CYCLES = 8192
};

/* Ideal sources' own errors vary by about this factor from one run to the next. */
static const double LEEWAY = 1.5;

typedef struct {
    const stochsim_circuit *circuit;
    uint64_t *counts; /* By output, then lane. */
    size_t n_lanes;
} counted_run;

/* A probability in 2^-32. A dependence shows most where its own inputs are halves or quarters and
 * the others are 0 or 1; pictures' circuits work hardest where the inputs lie close together. */
static uint32_t made_up_value(uint64_t point, size_t input) {
    uint32_t own = scatter(point, input + 1), common = scatter(point, 0);
    switch (point % 4) {
    case 0:
        return own;
    case 1:
        return own / 2 < common ? 1U << 31 : 0U - (own & 1U);
    case 2:
        return (1 + own % 3) << 30;
    default:
        return common / 4 * 3 + own / 4;
    }
}

static void read_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    unsigned n_bits = ((counted_run *)context)->circuit->inputs.items[input].n_bits;
    for (size_t i = 0; i < span.n_lanes; i++)
        codes[i] = made_up_value((span.lane + i) % N_MADE_UP_POINTS, input) >> (32 - n_bits);
}

static void keep_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                        const uint64_t *counts) {
    (void)length_index;
    const counted_run *t = context;
    memcpy(t->counts + output * t->n_lanes + span.lane, counts, span.n_lanes * sizeof *counts);
}

const uint64_t *count_made_up_lanes(const reviewed_run *run, uint32_t trial, size_t n_lanes,
                                    arena *memory) {
    schedule program;
    counted_run t = {run->circuit, ARENA_ARRAY(memory, uint64_t, run->net.outputs.count * n_lanes),
                     n_lanes};
    stochsim_block block = {.trial = trial, .n_lanes = n_lanes};
    stochsim_work work = {&block, 1, &run->numbers.length, 1, read_codes, keep_counts, NULL, &t};
    engine_pass pass = {.program = &program, .numbers = run->numbers, .work = &work};
    if (!t.counts ||
        schedule_make(run->circuit, &run->net, WITHOUT_NOTHING, memory, &program, NULL) !=
            STOCHSIM_OK ||
        cpu_run_alone(&pass, NULL) != STOCHSIM_OK)
        memory->failed = true;
    return t.counts;
}

typedef struct {
    double total, largest;
} distance;

static distance distance_between(const uint64_t *a, const uint64_t *b) {
    distance d = {0, 0};
    for (size_t i = 0; i < N_MADE_UP_POINTS; i++) {
        double apart = (double)(MAX(a[i], b[i]) - MIN(a[i], b[i]));
        d.total += apart;
        d.largest = MAX(d.largest, apart);
    }
    return d;
}

reviewed_run with_ideal_sources(const reviewed_run *run, arena *memory) {
    reviewed_run ideal = *run;
    number_source *sources = ARENA_ARRAY(memory, number_source, run->net.sources.count);
    for (size_t i = 0; sources && i < run->net.sources.count; i++) {
        const number_source *source = &run->net.sources.items[i];
        sources[i] = (number_source){&RANDOM_SOURCE, .n_bits_used = source->n_bits_used};
        if (source->kind == &FIRST_CYCLE_SOURCE)
            sources[i] = *source;
    }
    ideal.net.sources.items = sources;
    return ideal;
}

bool sources_change_results(const reviewed_run *run, uint32_t trial, arena *memory) {
    const netlist *net = &run->net;
    if (net->nodes.count > MOST_REVIEWED_NODES || net->outputs.count > MOST_OUTPUTS)
        return true;
    reviewed_run chosen = *run, ideal = with_ideal_sources(run, memory);
    uint32_t most_cycles = MOST_STEPPED_CYCLES;
    EACH (source, net->sources)
        if (source_needs_review(source) && !source->kind->is_only_stepped)
            most_cycles = MOST_CYCLES;
    most_cycles =
        (uint32_t)MIN(most_cycles, MAX(MOST_OPERATIONS / net->nodes.count, FEWEST_CYCLES));
    chosen.numbers.length = ideal.numbers.length = MIN(run->numbers.length, most_cycles);
    if (memory->failed)
        return true;
    const uint64_t *found = count_made_up_lanes(&chosen, trial, N_MADE_UP_POINTS, memory);
    const uint64_t *twice =
        count_made_up_lanes(&ideal, trial, 2 * (size_t)N_MADE_UP_POINTS, memory);
    for (size_t o = 0; o < net->outputs.count && !memory->failed; o++) {
        const uint64_t *wanted = twice + 2 * o * N_MADE_UP_POINTS;
        distance error = distance_between(found + o * N_MADE_UP_POINTS, wanted);
        distance noise = distance_between(wanted + N_MADE_UP_POINTS, wanted);
        if (error.total > LEEWAY * noise.total || error.largest > LEEWAY * noise.largest)
            return true;
    }
    return false;
}

static const uint32_t *shuffle_numbers(sequence s, uint32_t length, uint64_t salt, arena *memory) {
    uint32_t *numbers = ARENA_ARRAY(memory, uint32_t, length);
    for (uint32_t i = 0; numbers && i < length; i++) {
        uint32_t other = scatter(i + salt * length, 0) % (i + 1);
        numbers[i] = numbers[other];
        numbers[other] = sequence_next(&s);
    }
    return numbers;
}

static const uint64_t *count_shuffled(const reviewed_run *run, uint32_t trial,
                                      const sequence *starts, unsigned shuffle, arena *memory) {
    reviewed_run shuffled = *run;
    uint32_t length = run->numbers.length;
    number_source *sources = ARENA_ARRAY(memory, number_source, run->net.sources.count);
    for (size_t i = 0; sources && i < run->net.sources.count; i++) {
        sources[i] = run->net.sources.items[i];
        if (source_needs_review(&sources[i]))
            sources[i] = (number_source){
                .kind = &TABLE_SOURCE,
                .n_bits_used = sources[i].n_bits_used,
                .numbers = shuffle_numbers(starts[i], length, 2 * i + shuffle, memory),
                .n_numbers = length};
    }
    shuffled.net.sources.items = sources;
    return memory->failed ? NULL : count_made_up_lanes(&shuffled, trial, N_MADE_UP_POINTS, memory);
}

static double rms_between(const uint64_t *a, const uint64_t *b) {
    double sum = 0;
    for (size_t i = 0; i < N_MADE_UP_POINTS; i++)
        sum += ((double)a[i] - (double)b[i]) * ((double)a[i] - (double)b[i]);
    return sqrt(sum / N_MADE_UP_POINTS);
}

bool order_changes_results(const reviewed_run *run, uint32_t trial, const sequence *starts,
                           arena *memory) {
    enum { MOST_SHUFFLED_NODES = 1 << 14 };
    const double smallest_bias = 0.015, leeway = 2;
    const netlist *net = &run->net;
    if (net->nodes.count > MOST_SHUFFLED_NODES || net->outputs.count > MOST_OUTPUTS)
        return false;
    const uint64_t *found = count_made_up_lanes(run, trial, N_MADE_UP_POINTS, memory);
    const uint64_t *first = count_shuffled(run, trial, starts, 0, memory);
    const uint64_t *second = count_shuffled(run, trial, starts, 1, memory);
    for (size_t o = 0; first && second && o < net->outputs.count && !memory->failed; o++) {
        size_t at = o * N_MADE_UP_POINTS;
        double bias =
            fmin(rms_between(found + at, first + at), rms_between(found + at, second + at));
        double largest_count = (double)run->numbers.length * low_bits(net->outputs.items[o].n_bits);
        if (bias > smallest_bias * largest_count &&
            bias > leeway * rms_between(first + at, second + at))
            return true;
    }
    return false;
}
