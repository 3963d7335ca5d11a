#include "sim/faults/parts.h"

#include "sim/netlist/arithmetic.h"

enum { MOST_NODES = 1 << 22 };

static bus add_ports(netlist *net, unsigned n_bits) {
    bus ports = {.n_bits = n_bits};
    for (unsigned i = 0; i < n_bits; i++)
        ports.bits[i] = netlist_add(net, NODE_STREAM, (uint32_t)net->n_fed_streams++, 0, NULL, 0);
    return ports;
}

static stochsim_status finish(netlist *net, bus result, gate_netlist *part, stochsim_error *error) {
    APPEND(net->memory, net->outputs, result);
    TRY(netlist_status(net, error));
    return netlist_lower(net, net->memory, part, error);
}

stochsim_status adder_part(unsigned count_bits, unsigned added_bits, arena *memory,
                           gate_netlist *part, stochsim_error *error) {
    netlist net;
    netlist_start(&net, memory, MOST_NODES);
    bus count = add_ports(&net, count_bits), added = add_ports(&net, added_bits);
    bus sum = bus_add(&net, &count, &added, WIRE_0);
    return finish(&net, bus_resize(&sum, count_bits), part, error);
}

static wire majority_of(netlist *net, const wire *votes, uint32_t n_votes) {
    if (n_votes == 3)
        return netlist_gate(net, (IN_A & IN_B) | (IN_C & (IN_A | IN_B)), votes[0], votes[1],
                            votes[2]);
    bus n_ones = bus_count_ones(net, votes, n_votes);
    return bus_at_least(net, &n_ones, n_votes / 2 + 1);
}

/* From the top, each bit of the median is a majority. A number that has once been outvoted is known
 * to lie above or below, and repeats that vote from then on. */
stochsim_status voter_part(uint32_t n_numbers, unsigned n_bits, bool is_by_bit, arena *memory,
                           gate_netlist *part, stochsim_error *error) {
    netlist net;
    netlist_start(&net, memory, MOST_NODES);
    bus *numbers = ARENA_ARRAY(memory, bus, n_numbers), result = {.n_bits = n_bits};
    wire *votes = ARENA_ARRAY(memory, wire, n_numbers),
         *is_outvoted = ARENA_ARRAY(memory, wire, n_numbers);
    if (!numbers || !votes || !is_outvoted)
        return NO_MEMORY(error);
    for (uint32_t k = 0; k < n_numbers; k++)
        numbers[k] = add_ports(&net, n_bits);
    for (unsigned i = n_bits; i-- > 0;) {
        for (uint32_t k = 0; k < n_numbers; k++)
            votes[k] = netlist_mux(&net, is_outvoted[k], votes[k], numbers[k].bits[i]);
        result.bits[i] = majority_of(&net, votes, n_numbers);
        for (uint32_t k = 0; k < n_numbers && !is_by_bit; k++)
            is_outvoted[k] =
                netlist_gate(&net, IN_A | (IN_B ^ IN_C), is_outvoted[k], votes[k], result.bits[i]);
    }
    return finish(&net, result, part, error);
}
