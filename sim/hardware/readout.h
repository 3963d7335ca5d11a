/* The counters and comparators that turn a circuit's streams into its results, as gates. */
#ifndef SIM_HARDWARE_READOUT_H
#define SIM_HARDWARE_READOUT_H

#include "sim/netlist/netlist.h"

typedef struct {
    uint32_t length; /* Of the run that they are counted for, or 0 for no counters. */
    const stochsim_output *outputs; /* Those with `above` get a comparator. It may be NULL. */
    wire starts_result;             /* Where this is 1, a counter starts again. */
} readout;

/* Adds each output's count, and any mask, as further outputs. */
void add_readout(netlist *net, readout r);

#endif
