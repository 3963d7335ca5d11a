/* Opens the larger primitives into gates. */
#ifndef SIM_LOWER_H
#define SIM_LOWER_H

#include "sim/netlist/netlist.h"

/* Comparators and saturating counters become gates of up to three inputs, and registers. */
stochsim_status netlist_open(const netlist *from, netlist *to, arena *memory,
                             stochsim_error *error);
bool is_multiplexer(uint32_t table);

#endif
