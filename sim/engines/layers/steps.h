/* Runs any plan in a workspace, by launching each stage's kernels for one step after another. */
#ifndef SIM_LAYERS_STEPS_H
#define SIM_LAYERS_STEPS_H

#include "sim/engines/layers/pages.h"
#include "sim/engines/layers/workspace.h"

typedef struct {
    workspace *space;
    step_layout places;
    page_writer writer;
    /* The plan and the lengths that the workspace is laid out for. The first is NULL if none. */
    const planned_stage *loaded_stages;
    uint32_t loaded_length;
} step_runner;

/* The workspace must be large enough for the batch's layout. */
stochsim_status run_steps(step_runner *runner, const layer_batch *b, stochsim_error *error);

#endif
