/* Where a kind of source builds itself from gates, for its cost and switching. */
#ifndef SIM_SOURCE_GATES_H
#define SIM_SOURCE_GATES_H

#include "sim/netlist/registers.h"

typedef struct source_gates {
    netlist *net;
    /* All the sources share a counter of cycles, and the lines that mark its lowest 0. */
    bus cycle, lowest_zero;
    bus number; /* The result: its top n_bits_used bits. */
} source_gates;

source_gates start_source_gates(netlist *net, uint32_t length);
bus mark_lowest_zero(netlist *net, const bus *index);
/* Counts from 0 to below `modulus` while *enable is 1, and then sets that to its carry. */
bus count_digit(netlist *net, wire *enable, uint32_t modulus);
/* Adds digit / denominator to the number. Each of the digit's bits brings a rounded constant. */
void add_fraction(source_gates *g, const bus *digit, double denominator, unsigned n_bits);

#endif
