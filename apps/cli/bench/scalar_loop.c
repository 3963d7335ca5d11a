/* The circuit fsm as a careful programmer would simulate it without packing: a pixel and a bit at a
 * time, with one inlined draw a cycle and no branch that depends on it. `reference` interprets any
 * netlist and is many times slower, so it would flatter the engines. */
#include "apps/cli/bench/bench.h"

#include <math.h>
#include <stdlib.h>

enum { N_PIXELS = 4096, LENGTH = 1024, N_STATES = 32, LEVEL = 25 };

/* Differences on both sides of the level. */
static uint32_t current_pixel(size_t lane) {
    return 100 + (uint32_t)lane % (2 * LEVEL);
}

enum { PREVIOUS_PIXEL = 100 };

/* `up` is 0 or 1. */
static inline int step(int state, uint32_t up) {
    int next = state + 2 * (int)up - 1;
    return (unsigned)next < N_STATES ? next : state;
}

static inline uint32_t subtract(uint32_t a, uint32_t b, uint32_t select) {
    return (select & a) | ((select ^ 1U) & (b ^ 1U));
}

/* Its numbers are the top bits of a 64-bit congruential generator. */
static uint32_t count_pixel(uint32_t current, uint32_t previous, uint64_t *generator) {
    const uint32_t threshold = 512 + 2 * LEVEL + 1;
    int magnitude = N_STATES / 2, verdict = N_STATES / 2;
    uint32_t n_ones = 0;
    uint64_t state = *generator;
    for (int cycle = 0; cycle < LENGTH; cycle++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint32_t bits = (uint32_t)(state >> 36);
        uint32_t absolute = (magnitude >= N_STATES / 2) == (magnitude & 1);
        n_ones += verdict >= N_STATES / 2;
        magnitude = step(magnitude, subtract((bits & 255U) < current, (bits >> 8 & 255U) < previous,
                                             bits >> 26 & 1U));
        verdict = step(verdict, subtract(absolute, (bits >> 16 & 1023U) < threshold, bits >> 27));
    }
    *generator = state;
    return n_ones;
}

static double engines_mean(stochsim_engine *engine) {
    stochsim_error error;
    run_choices fsm = choices_new(&(arguments){0}, JOB_EVAL);
    named_text settings[] = {{OPERAND_SETTING, "fsm"}, {"length", KEPT_TEXT("%d", LENGTH)}};
    choices_apply(&fsm, (named_list){settings, .count = COUNT_OF(settings)});
    double *current = NEW(double, N_PIXELS), *previous = NEW(double, N_PIXELS), sum = 0;
    uint64_t *counts = NEW(uint64_t, N_PIXELS);
    for (size_t lane = 0; lane < N_PIXELS; lane++) {
        current[lane] = current_pixel(lane) / 256.0;
        previous[lane] = PREVIOUS_PIXEL / 256.0;
    }
    must(stochsim_run(engine, fsm.circuit, fsm.options, N_PIXELS,
                      (const double *[]){current, previous}, &counts, &error),
         &error);
    for (size_t lane = 0; lane < N_PIXELS; lane++)
        sum += (double)counts[lane];
    free(current);
    free(previous);
    free(counts);
    choices_free(&fsm);
    return sum / N_PIXELS;
}

double time_scalar_loop(const bench *b) {
    /* A count's deviation is below LENGTH / 2, so this is over four of the difference's. */
    const double tolerance = 3 * LENGTH / sqrt(N_PIXELS), wanted = engines_mean(b->single);
    double runs[MOST_REPEATS];
    uint64_t generator = 1;
    for (size_t i = 0; i < b->n_repeats; i++) {
        double start = seconds_now(), sum = 0;
        for (size_t lane = 0; lane < N_PIXELS; lane++)
            sum += count_pixel(current_pixel(lane), PREVIOUS_PIXEL, &generator);
        runs[i] = seconds_now() - start;
        if (fabs(sum / N_PIXELS - wanted) > tolerance)
            die("the scalar loop and single disagree on fsm; run stochsim selftest");
    }
    return (double)N_PIXELS * LENGTH / median_of(runs, b->n_repeats);
}
