/* What the benchmarks of circuits and of layers share. */
#ifndef APPS_BENCH_H
#define APPS_BENCH_H

#include "apps/cli/base/output.h"
#include "apps/cli/probe.h"

#include <stdlib.h>

enum { MOST_REPEATS = 99 };

typedef struct {
    const char *name; /* In the table. */
    stochsim_engine *engine;
    /* For a GPU. Launches that overlap may each leave it part idle, so this one times the kernel.
     */
    stochsim_engine *one_by_one;
} contender;

typedef struct {
    const arguments *args;
    LIST(contender) engines;
    stochsim_engine *reference, *single;
    run_choices choices;
    stochsim_table writer;
    output *csv;
    FILE *table;
    size_t n_repeats;
    double reference_rate, single_rate, scalar_rate; /* The last is 0 until it is timed. */
    uint64_t reference_digest;
    probe_size checked;
} bench;

static inline int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values. */
static inline double median_of(double *values, size_t n_values) {
    qsort(values, n_values, sizeof *values, by_value);
    return values[n_values / 2];
}

void time_layers(bench *b, text_list names);
/* Lane-cycles a second of a plain loop for fsm, once it has agreed with `single`. */
double time_scalar_loop(const bench *b);

#endif
