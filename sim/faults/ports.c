/* What a study must know of a circuit to choose its test vectors. */
#include "sim/circuit.h"

const stochsim_circuit *stochsim_circuit_with_every_bit(const stochsim_circuit *circuit) {
    return circuit->with_every_bit ? circuit->with_every_bit : circuit;
}

unsigned stochsim_port_bits(const stochsim_circuit *circuit, size_t input) {
    return input < circuit->port_bits.count ? circuit->port_bits.items[input] : 0;
}

bool stochsim_circuit_has_state(const stochsim_circuit *circuit) {
    EACH (n, circuit->net.nodes)
        if (node_has_state(n))
            return true;
    return false;
}
