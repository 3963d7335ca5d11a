#include "sim/hardware/readout.h"

#include "sim/faults/sites.h"
#include "sim/hardware/decision.h"
#include "sim/netlist/arithmetic.h"

enum { MOST_COUNTER_BITS = 64 };

/* Gives the counter's bits, and makes outputs of them. One that is wider than a bus is made in
 * parts. A run of one cycle needs only a register. */
static void add_counter(netlist *net, const bus *stream, uint32_t length, wire starts_result,
                        wire *count) {
    unsigned n_bits = counter_bits(stream, length),
             part_bits = n_bits > MAX_BUS_BITS ? MAX_BUS_BITS - 1 : n_bits;
    wire carry = WIRE_0;
    for (unsigned first = 0; first < n_bits; first += part_bits) {
        wire flip_flops[MAX_BUS_BITS];
        bus held = bus_of_flip_flops(net, MIN(part_bits, n_bits - first), flip_flops), added = {0};
        for (unsigned i = first; i < MIN(stream->n_bits, first + held.n_bits); i++)
            added.bits[added.n_bits++] = stream->bits[i];
        bus so_far = bus_mux(net, starts_result, &(bus){0}, &held);
        bus sum = length > 1 ? bus_add(net, &so_far, &added, carry) : added;
        carry = sum.bits[sum.n_bits - 1];
        for (unsigned i = 0; i < held.n_bits; i++) {
            netlist_connect(net, flip_flops[i], &sum.bits[i]);
            count[first + i] = held.bits[i];
        }
        APPEND(net->memory, net->outputs, held);
    }
}

/* A comparison with a constant is one AND or OR gate for each bit above the constant's lowest 1. */
static void add_decision(netlist *net, const wire *count, unsigned n_bits, decision rule) {
    wire has_turned = WIRE_1;
    for (unsigned i = 0; i < n_bits; i++) {
        int table = rule.turning_count >> i & 1U ? IN_A & IN_B : IN_A | IN_B;
        has_turned = netlist_gate(net, rule.is_set_at_zero && i + 1 == n_bits ? ~table : table,
                                  count[i], has_turned, WIRE_0);
    }
    APPEND(net->memory, net->outputs, bus_of_wire(has_turned));
}

void add_readout(netlist *net, readout r) {
    for (size_t o = 0, n_outputs = net->outputs.count; o < n_outputs; o++) {
        bus stream = net->outputs.items[o];
        uint32_t n_cycles = r.outputs ? counted_cycles(&r.outputs[o], r.length) : r.length;
        unsigned n_bits = counter_bits(&stream, n_cycles);
        wire count[MOST_COUNTER_BITS] = {WIRE_0};
        add_counter(net, &stream, n_cycles, r.starts_result, count);
        if (r.outputs && r.outputs[o].is_mask)
            add_decision(net, count, n_bits, decision_of(&r.outputs[o], r.length, n_bits));
    }
}
