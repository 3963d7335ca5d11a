/* A layer's hardware as primitives, one window at a time. Flattening and cost both use it. */
#ifndef SCE_NETWORKS_GATES_H
#define SCE_NETWORKS_GATES_H

#include "sce/elements/numbers.h"
#include "sce/networks/run/sources.h"

typedef struct {
    draft *draft; /* Its first sources are the plan's. */
    const stochsim_network *network;
    const layer_sources *sources;
    arena *memory;
    LIST(uint32_t) random_sources[2]; /* By side and slot, 1 + its own; 0 until it is read. */
} gate_maker;

gate_maker start_gates(draft *d, const stochsim_network *network, const layer_sources *sources,
                       arena *memory);
/* A layer's stream of a code, which has one bit more than the design. */
wire generator_gates(gate_maker *maker, size_t index, generator_side side, size_t slot,
                     const bus *code);

/* Inputs of one window, or the one input of a layer that has no windows. Only COUNT_SIGNED has
 * signs. */
typedef struct {
    const wire *streams, *signs;
} window_wires;

/* Gives each of some neurons of one group its stream, or its count in each cycle. */
stochsim_status window_gates(gate_maker *maker, size_t index, window_wires window,
                             size_t first_neuron, size_t n_neurons, bus *results,
                             stochsim_error *error);

#endif
