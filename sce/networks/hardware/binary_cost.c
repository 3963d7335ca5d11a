/* The simulator does this arithmetic in floating point. It is costed as logic without registers, on
 * numbers of the design's bits and a sign. Each gain and bias is a constant with half of its bits
 * set, as a typical one has. */
#include "sce/networks/hardware/binary_cost.h"

#include "sim/circuit.h"
#include "sim/hardware/cost.h"
#include "sim/netlist/arithmetic.h"

#include <math.h>

enum { MOST_OPERAND_BITS = MAX_BUS_BITS - 1, TYPICAL_CONSTANT = 0x55555555 };

static bus outside_number(netlist *net, unsigned n_bits) {
    bus number = {.n_bits = MIN(n_bits, MOST_OPERAND_BITS)};
    for (unsigned i = 0; i < number.n_bits; i++)
        number.bits[i] = netlist_add(net, NODE_STREAM, (uint32_t)net->n_fed_streams++, 0, NULL, 0);
    return number;
}

static bus add_bias(netlist *net, const bus *number) {
    bus bias = bus_constant(TYPICAL_CONSTANT, number->n_bits);
    return bus_add(net, number, &bias, WIRE_0);
}

/* Shifts and adds, from the gain's lowest bit up, and then saturates at n_bits. */
static bus apply_gain(netlist *net, const bus *number, unsigned n_bits) {
    bus product = *number;
    for (unsigned bit = 2; bit < n_bits; bit += 2) {
        bus shifted = {0};
        for (unsigned i = 2; i < product.n_bits; i++)
            shifted.bits[shifted.n_bits++] = product.bits[i];
        product = bus_add(net, number, &shifted, WIRE_0);
    }
    return bus_clamp(net, &product, low_bits(n_bits));
}

/* Both curves are symmetric, so a table of the magnitude serves. */
static bus look_up_curve(netlist *net, const bus *magnitude) {
    size_t n_values = (size_t)1 << magnitude->n_bits;
    uint32_t *values = ARENA_ARRAY(net->memory, uint32_t, n_values);
    if (!values)
        return *magnitude;
    for (size_t i = 0; i < n_values; i++)
        values[i] = (uint32_t)(tanh(4 * (double)i / (double)n_values) * (double)n_values);
    return bus_lookup(net, magnitude, values, n_values, magnitude->n_bits);
}

/* The logic for one result, or in a pool, for one more tap. */
static bus make_operation(netlist *net, const layer *l, unsigned n_bits) {
    bus a = outside_number(net, n_bits + 1), b = outside_number(net, n_bits + 1);
    bus magnitude = bus_resize(&a, n_bits);
    switch (l->given.kind) {
    case STOCHSIM_RELU:
        return bus_mux(net, a.bits[n_bits], &(bus){0}, &magnitude);
    case STOCHSIM_CLIP:
        return bus_clamp(net, &a, TYPICAL_CONSTANT & low_bits(n_bits));
    case STOCHSIM_TANH:
    case STOCHSIM_SIGMOID:
        return look_up_curve(net, &magnitude);
    case STOCHSIM_MAX_POOL:
        return bus_mux(net, bus_less(net, &a, &b), &b, &a);
    case STOCHSIM_AVERAGE_POOL:
    case STOCHSIM_ADD:
        return bus_add(net, &a, &b, WIRE_0);
    case STOCHSIM_RESCALE:
        a = apply_gain(net, &a, n_bits + 1);
        return add_bias(net, &a);
    default:
        return (bus){0};
    }
}

/* The last counts are read as they are, like those of any design, but they still need the bias. */
static bus make_conversion(netlist *net, const stochsim_network *network, size_t index,
                           uint32_t length) {
    const layer *l = &network->layers[index];
    uint64_t most_per_cycle = !has_weights(l) ? 0
                              : l->stage.counting == COUNT_SPLIT_OR
                                  ? 2
                                  : 2 * (uint64_t)l->stage.n_products;
    bus count = outside_number(net, bits_for(MAX(most_per_cycle, 1) * length));
    if (l->given.biases)
        count = add_bias(net, &count);
    return index + 1 < network->n_layers ? apply_gain(net, &count, network->design.bits + 1)
                                         : count;
}

stochsim_status add_binary_cost(const stochsim_network *network, size_t index, uint32_t length,
                                stochsim_cost *cost, stochsim_error *error) {
    const layer *l = &network->layers[index];
    bool is_pool = l->given.kind == STOCHSIM_MAX_POOL || l->given.kind == STOCHSIM_AVERAGE_POOL;
    arena memory = {0};
    netlist net;
    netlist_start(&net, &memory, MAX_PRIMITIVES);
    bus result = l->stage.kind == STAGE_NONE ? make_operation(&net, l, network->design.bits)
                                             : make_conversion(&net, network, index, length);
    APPEND(&memory, net.outputs, result);
    stochsim_cost one = {0};
    stochsim_status status = netlist_status(&net, error);
    if (status == STOCHSIM_OK)
        status = add_logic_cost(&net, 0, &one, error);
    cost->gates += one.gates * count_values(l->out) * (is_pool ? l->n_taps - 1 : 1);
    arena_free(&memory);
    return status;
}
