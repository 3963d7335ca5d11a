/* Opens the larger primitives into gates. */
#ifndef SIM_LOWER_H
#define SIM_LOWER_H

#include "sim/netlist/netlist.h"

/* Comparators and saturating counters become gates of up to three inputs, and registers. */
stochsim_status netlist_open(const netlist *from, netlist *to, arena *memory,
                             stochsim_error *error);
bool is_multiplexer(uint32_t table);

/* A netlist of inverters, gates of two inputs, multiplexers and registers. Buffers stay. */
typedef struct {
    netlist net;
    const wire *map;     /* Each old wire's new wire. */
    const wire *origins; /* For each new node, the old one that it was made for. */
    LIST(wire) gates;    /* The gates and the registers' bits that reach an output, in order. */
} gate_netlist;

/* docs/faults.md gives the rules. Seeded results depend on them, and on the order of the gates. */
stochsim_status netlist_lower(const netlist *from, arena *memory, gate_netlist *lowered,
                              stochsim_error *error);

#endif
