/* Numbers that are held in flip-flops. */
#ifndef SIM_REGISTERS_H
#define SIM_REGISTERS_H

#include "sim/netlist/arithmetic.h"

typedef struct {
    wire flip_flops[MAX_BUS_BITS];
    bus bits;
} held_number;

held_number hold_number(netlist *net, unsigned n_bits, uint32_t first);
void load_if(netlist *net, const held_number *held, wire enable, const bus *next);
/* Goes round the `wrap` values from `first` on. */
bus count_steps(netlist *net, wire enable, uint32_t first, uint32_t wrap);

#endif
