/* What follows a circuit's output wires: ones counters that take faults, and voters. */
#ifndef SIM_FAULT_OUTPUTS_H
#define SIM_FAULT_OUTPUTS_H

#include "sim/faults/strike.h"

/* `copies` are an output's wires in each copy or run. Gives the stream that is counted, and the
 * wires that an engine must count. Where counters are built from flip-flops, those wires show the
 * clamped total in the last cycle and 0 before, so counting them gives that total. The same
 * holds for a kept value if `is_counted`; otherwise its wires are left as they are, for a port. */
stochsim_status finish_output(striker *s, size_t output, bool is_counted, const bus *copies,
                              bus *stream, bus *counted, stochsim_error *error);
/* Returns a wire that is 1 in the last cycle that an engine runs. */
wire add_last_cycle_wire(netlist *net, const site_map *sites);

#endif
