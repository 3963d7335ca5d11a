/* Runs a circuit on made-up inputs, for the benchmark and the self-test. */
#ifndef APPS_PROBE_H
#define APPS_PROBE_H

#include "apps/cli/choices.h"

typedef struct {
    size_t n_lanes, n_frames; /* Lanes in each frame. */
    uint32_t length, trial;
} probe_size;

/* Returns a digest of every count; it is the same on any machine, in whatever order they come. */
uint64_t probe(stochsim_engine *engine, const run_choices *c, probe_size size);

typedef struct {
    const char *engine, *option, *value, *label;
} engine_choice;

typedef LIST(engine_choice) engine_list;

/* Each vector path as `single`, best first, each OpenCL device, and `openmp` if the build has it.
 * Free the items. */
engine_list available_engines(void);

#endif
