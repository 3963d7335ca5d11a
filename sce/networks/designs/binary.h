/* The parts of binary designs. There values become streams before each layer that has weights, and
 * are counted after it. All other layers are arithmetic on those values. */
#ifndef SCE_NETWORKS_BINARY_H
#define SCE_NETWORKS_BINARY_H

#include "sce/networks/designs/design.h"
#include "sim/settings/row.h"

#define CHUNK_OPTION              \
    DESIGN_OPTION("chunk", chunk, \
                  WHOLE("N", "128", 2, MOST_FAN_IN, "the products under one row scale"))

/* Plans any layer. For one with weights it calls the design's plan_sum. */
stochsim_status plan_binary_layer(const layer_planner *p);

/* Refuses a layer whose inputs can be negative. Only COUNT_SIGNED takes those. */
stochsim_status require_unipolar_inputs(const layer_planner *p);
/* Gives a layer the scales that the design's `scales` asks for, its weights' codes, and an
 * accumulator. The stage's `counting` must be set, and its `or_group` and `or_limit` if it has OR
 * gates. */
stochsim_status plan_accumulated_sum(const layer_planner *p, const char *hardware);

#endif
