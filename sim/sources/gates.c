#include "sim/sources/gates.h"

#include <math.h>

bus mark_lowest_zero(netlist *net, const bus *index) {
    bus marks = {.n_bits = index->n_bits};
    wire are_all_ones = WIRE_1;
    for (unsigned i = 0; i < index->n_bits; i++) {
        marks.bits[i] = netlist_gate(net, IN_A & ~IN_B, are_all_ones, index->bits[i], WIRE_0);
        are_all_ones = netlist_and(net, are_all_ones, index->bits[i]);
    }
    return marks;
}

source_gates start_source_gates(netlist *net, uint32_t length) {
    bus cycle = count_steps(net, WIRE_1, 0, 1U << MAX(bits_for(length - 1), 1));
    return (source_gates){net, cycle, .lowest_zero = mark_lowest_zero(net, &cycle)};
}

bus count_digit(netlist *net, wire *enable, uint32_t modulus) {
    if (modulus == 1)
        return bus_constant(0, 1);
    bus digit = count_steps(net, *enable, 0, modulus);
    *enable = netlist_and(net, *enable, bus_at_least(net, &digit, modulus - 1));
    return digit;
}

void add_fraction(source_gates *g, const bus *digit, double denominator, unsigned n_bits) {
    for (unsigned i = 0; i < digit->n_bits; i++) {
        bus weight = bus_constant(
                (uint32_t)fmin(ldexp(1 / denominator, (int)(i + n_bits)), low_bits(n_bits)),
                n_bits),
            none = {0};
        bus term = bus_mux(g->net, digit->bits[i], &weight, &none);
        bus sum = bus_add(g->net, &g->number, &term, WIRE_0);
        g->number = bus_resize(&sum, n_bits);
    }
}
