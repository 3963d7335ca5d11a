/* The logic that a run adds around a circuit, as small gates: counters' adders, and voters. A part
 * has no state. Its ports are its fed streams, and its result is its one output. */
#ifndef SIM_FAULT_PARTS_H
#define SIM_FAULT_PARTS_H

#include "sim/netlist/lower.h"

/* The ports are the count, and then what is added to it. */
stochsim_status adder_part(unsigned count_bits, unsigned added_bits, arena *memory,
                           gate_netlist *part, stochsim_error *error);
/* The ports are an odd number of numbers, one after another. The result is the majority of each
 * bit, or else the median. */
stochsim_status voter_part(uint32_t n_numbers, unsigned n_bits, bool is_by_bit, arena *memory,
                           gate_netlist *part, stochsim_error *error);

#endif
