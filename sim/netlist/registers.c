#include "sim/netlist/registers.h"

held_number hold_number(netlist *net, unsigned n_bits, uint32_t first) {
    held_number held = {.bits.n_bits = n_bits};
    for (unsigned i = 0; i < n_bits; i++) {
        held.flip_flops[i] = netlist_state(net, NODE_REGISTER, 2, first >> i & 1U);
        held.bits.bits[i] = netlist_state_bits(net, held.flip_flops[i]).bits[0];
    }
    return held;
}

void load_if(netlist *net, const held_number *held, wire enable, const bus *next) {
    for (unsigned i = 0; i < held->bits.n_bits; i++)
        netlist_connect(net, held->flip_flops[i],
                        (wire[]){netlist_mux(net, enable, next->bits[i], held->bits.bits[i])});
}

bus count_steps(netlist *net, wire enable, uint32_t first, uint32_t wrap) {
    uint32_t last = first + wrap - 1;
    held_number index = hold_number(net, MAX(bits_for(last), 1), first);
    bus zero = bus_constant(0, 1), next = bus_add(net, &index.bits, &zero, WIRE_1);
    bool wraps_by_itself = first == 0 && last == low_bits(index.bits.n_bits);
    if (!wraps_by_itself) {
        bus start = bus_constant(first, next.n_bits);
        next = bus_mux(net, bus_at_least(net, &index.bits, last), &start, &next);
    }
    load_if(net, &index, enable, &next);
    return index.bits;
}
