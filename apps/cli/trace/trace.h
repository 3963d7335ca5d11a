/* A trace: the wires that are watched in one lane, and what is known of them. */
#ifndef APPS_TRACE_H
#define APPS_TRACE_H

#include "apps/cli/base/output.h"
#include "apps/cli/report.h"

enum { MAX_WATCHED = 256, BLOCK_CYCLES = 64, N_CHECKPOINTS = 3 };

typedef struct {
    size_t wire;
    const char *name;
    stochsim_output coding;
    double expected; /* From an input or the exact model; otherwise its own value over the run. */
    bool is_known;
    uint64_t ones, ones_twice_running, first_bit, last_bit;
    double errors[N_CHECKPOINTS]; /* After a quarter, half and all of the cycles. */
} watched;

typedef struct {
    const run_choices *choices;
    uint32_t length;
    const uint32_t *codes;
    const char **forced;
    LIST(watched) wires;
    uint64_t *ones_together; /* By pair of watched wires. */
} trace;

/* Runs the lane once, to fill in the counts. */
void trace_measure(trace *t);
void trace_print_statistics(const trace *t, FILE *file);
void trace_write_statistics(const trace *t, output *csv);
uint32_t checkpoint_cycles(const trace *t, size_t checkpoint);

/* Each runs the lane again. */
void trace_write_text(const trace *t, output *out);
void trace_write_csv(const trace *t, output *out);
void trace_write_vcd(const trace *t, output *out);

void trace_run(const trace *t, stochsim_cycle_visitor *visit, void *context);

#endif
