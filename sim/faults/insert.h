/* Puts a run's faults into a circuit. They become ordinary primitives, so engines know nothing of
 * fault models. */
#ifndef SIM_FAULT_INSERT_H
#define SIM_FAULT_INSERT_H

#include "sim/faults/rate.h"
#include "sim/faults/sites.h"

/* A circuit as one run sees it. */
typedef struct {
    const stochsim_circuit *circuit;
    netlist net;
    const wire *map; /* Each of the circuit's wires in `net`, after its fault. */
    uint32_t rates[N_RATES][RATE_WORDS];
    uint64_t seed;
    start_rule lfsr_starts;
    uint32_t length;
    bool depends_on_length; /* Otherwise a shorter run is a prefix of this one. */
    fault_site_list sites;
    /* For each of `sites`, the wire that is 1 when its fault acts, or WIRE_0. */
    const wire *site_masks;
    /* For each output, its wires before any faulty ones counter. */
    const bus *streams;
} faulted_circuit;

stochsim_status faults_insert(const stochsim_circuit *circuit, const stochsim_options *options,
                              uint32_t length, arena *memory, faulted_circuit *result,
                              stochsim_error *error);

#endif
