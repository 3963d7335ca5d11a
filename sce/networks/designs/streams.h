/* Designs in which each layer hands its streams to the next. They share their pools, rectifiers and
 * circuits, and differ in their sums, which adders.h has the parts of. */
#ifndef SCE_NETWORKS_STREAMS_H
#define SCE_NETWORKS_STREAMS_H

#include "sce/networks/designs/design.h"

/* Plans any layer, or refuses it. For one with weights it calls the design's plan_sum. */
stochsim_status plan_stream_layer(layer_planner *p);

#endif
