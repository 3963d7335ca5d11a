/* Puts a run's faults into a circuit. They become ordinary primitives, so engines know nothing of
 * fault models. */
#ifndef SIM_FAULT_INSERT_H
#define SIM_FAULT_INSERT_H

#include "sim/faults/run_numbers.h"
#include "sim/faults/sites.h"

/* Sites whose streams the caller gives, and sites whose streams it wants. */
typedef struct {
    LIST(uint32_t) fed, watched;
} stream_taps;

/* A circuit as its runs see it. Without faults or fed streams, `net` is the circuit's own. */
typedef struct {
    const stochsim_circuit *circuit;
    netlist net;
    const wire *map;        /* See faulted_wire. */
    bool depends_on_length; /* Otherwise a shorter run is a prefix of a longer one. */
    bool has_faulty_counter;
    fault_site_list sites;
    /* For each of `sites`, the wire that is 1 when its fault acts, or WIRE_0. */
    const wire *site_masks;
    /* For each output, its wires before any faulty ones counter. */
    const bus *streams;
} faulted_circuit;

/* One of the circuit's wires in `net`, after its fault. */
static inline wire faulted_wire(const faulted_circuit *faulted, wire w) {
    return faulted->map ? faulted->map[w] : w;
}

/* The length sizes the ones counters. `taps` may be NULL. */
stochsim_status faults_insert(const stochsim_circuit *circuit, const settings *values,
                              uint32_t length, const stream_taps *taps, arena *memory,
                              faulted_circuit *result, stochsim_error *error);

#endif
