/* Puts a run's faults and protection into a circuit. They become ordinary primitives, so engines
 * know nothing of fault models. */
#ifndef SIM_FAULT_INSERT_H
#define SIM_FAULT_INSERT_H

#include "sim/faults/run_numbers.h"
#include "sim/faults/selection.h"

/* Sites whose streams the caller gives, and sites whose streams it wants. */
typedef struct {
    LIST(uint32_t) fed, watched;
} stream_taps;

typedef enum {
    FOR_RUN,
    FOR_VARIANTS, /* A run whose blocks have sources of their own. */
    FOR_UPSETS,
    FOR_COMPARED_UPSETS, /* It adds the outputs that stochsim_compare_upsets describes. */
    FOR_ONE_LANE,
    FOR_SIMULATION,
    FOR_SIGNAL
} circuit_use;

typedef struct {
    const settings *values;
    uint32_t length; /* It sizes the counters. */
    circuit_use use;
    const stream_taps *taps; /* May be NULL. */
} fault_request;

static inline bool has_upsets(fault_request request) {
    return request.use == FOR_UPSETS || request.use == FOR_COMPARED_UPSETS;
}

static inline bool has_faults(fault_request request) {
    return request.values->fault_rate > 0 || has_upsets(request);
}

/* A circuit as its runs see it. If nothing is added to it, `net` is the circuit's own. */
typedef struct {
    const stochsim_circuit
        *circuit; /* For upsets, a copy with two more inputs: target and cycle. */
    netlist net;
    const wire *map;        /* See faulted_wire. */
    bool depends_on_length; /* Otherwise a shorter run is a prefix of a longer one. */
    bool has_faulty_counter;
    uint32_t own_cycles; /* If not 0, an engine runs for these in place of the length. */
    site_map sites;
    /* For each of `sites`, the wire that is 1 when its fault acts, or WIRE_0. */
    const wire *site_masks;
    /* For each output, its wires before any faulty ones counter. */
    const bus *streams;
    /* For each of a repeat's runs and each of the circuit's sources, its index in `net`. */
    const uint32_t *sources_of_runs;
} faulted_circuit;

/* One of the circuit's wires in `net`, after its fault. Under TMR it is the first copy's, or
 * for an output, the voter's. */
static inline wire faulted_wire(const faulted_circuit *faulted, wire w) {
    return faulted->map ? faulted->map[w] : w;
}

stochsim_status faults_insert(const stochsim_circuit *circuit, fault_request request, arena *memory,
                              faulted_circuit *result, stochsim_error *error);

#endif
