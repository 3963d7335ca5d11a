/* What the benchmarks of circuits and of layers share. */
#ifndef APPS_BENCH_H
#define APPS_BENCH_H

#include "apps/base/output.h"
#include "apps/cli/probe.h"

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
    VECTOR(contender) engines;
    stochsim_engine *reference;
    run_choices choices;
    stochsim_table writer;
    output *csv;
    FILE *table;
    size_t n_repeats;
    double reference_rate;
    uint64_t reference_digest;
    probe_size checked;
} bench;

void time_layers(bench *b, text_list names);

#endif
