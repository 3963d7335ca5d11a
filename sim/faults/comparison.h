/* Puts a fault-free copy of a circuit beside the faulty one, and compares their outputs in every
 * cycle. Counts cannot show every fault, since a wrong 1 and a wrong 0 cancel. */
#ifndef SIM_FAULT_COMPARISON_H
#define SIM_FAULT_COMPARISON_H

#include "sim/faults/sites.h"

/* `net` holds the faulty circuit, and `streams` are the wires of its outputs. This appends the
 * copy's outputs to `net`, and then one that is 1 in the cycles where any output bit differs. */
stochsim_status add_comparison(const site_map *sites, const bus *streams, netlist *net,
                               stochsim_error *error);

#endif
