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
        number.bits[i] =
            netlist_add(net, NODE_STREAM, (uint32_t)net->n_fed_streams++, PORT_HELD, NULL, 0);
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

/* Shifts and adds, and keeps the upper bits. Dividing by a row scale is costed as this too. */
static bus multiply(netlist *net, const bus *a, const bus *b) {
    bus product = {0};
    for (unsigned bit = 0; bit < b->n_bits; bit++) {
        bus shifted = {0}, term = bus_mux(net, b->bits[bit], a, &(bus){0});
        for (unsigned i = 1; i < product.n_bits; i++)
            shifted.bits[shifted.n_bits++] = product.bits[i];
        product = bus_add(net, &term, &shifted, WIRE_0);
    }
    return product;
}

/* Each curve is a symmetric one, or a line and a curve on one side. So a table of the magnitude
 * serves, and tanh's stands for them all. */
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
    case STOCHSIM_LEAKY_RELU:
        b = apply_gain(net, &magnitude, n_bits);
        return bus_mux(net, a.bits[n_bits], &b, &magnitude);
    case STOCHSIM_ELU:
        b = look_up_curve(net, &magnitude);
        return bus_mux(net, a.bits[n_bits], &b, &magnitude);
    case STOCHSIM_GELU:
    case STOCHSIM_TANH_GELU:
    case STOCHSIM_SILU:
    case STOCHSIM_HARDSWISH:
        b = look_up_curve(net, &magnitude);
        a = bus_mux(net, a.bits[n_bits], &(bus){0}, &magnitude);
        return bus_subtract(net, &a, &b);
    case STOCHSIM_MULTIPLY:
        return multiply(net, &a, &b);
    case STOCHSIM_QUANTISE:
    case STOCHSIM_CLIP:
        return bus_clamp(net, &a, TYPICAL_CONSTANT & low_bits(n_bits));
    case STOCHSIM_TANH:
    case STOCHSIM_SIGMOID:
    case STOCHSIM_ERF:
        return look_up_curve(net, &magnitude);
    case STOCHSIM_MAX_POOL:
    case STOCHSIM_ADAPTIVE_MAX_POOL:
        return bus_mux(net, bus_less(net, &a, &b), &b, &a);
    case STOCHSIM_AVERAGE_POOL:
    case STOCHSIM_ADAPTIVE_AVERAGE_POOL:
    case STOCHSIM_ADD:
        return bus_add(net, &a, &b, WIRE_0);
    case STOCHSIM_RESCALE:
        a = apply_gain(net, &a, n_bits + 1);
        return add_bias(net, &a);
    default:
        return (bus){0};
    }
}

static bus outside_count(netlist *net, const layer *l, uint32_t length) {
    uint64_t most_per_cycle = !has_weights(l) ? 0
                              : l->stage.counting == COUNT_SPLIT_OR
                                  ? l->stage.n_counted
                                  : 2 * (uint64_t)l->stage.n_products;
    return outside_number(net, bits_for(MAX(most_per_cycle, 1) * length));
}

/* The last counts are read as they are, like those of any design, but they still need the bias. */
static bus make_conversion(netlist *net, const stochsim_network *network, size_t index,
                           uint32_t length) {
    const layer *l = &network->layers[index];
    bus count = outside_count(net, l, length);
    if (l->given.biases || l->kept_means)
        count = add_bias(net, &count);
    return index + 1 < network->n_layers ? apply_gain(net, &count, network->design.bits + 1)
                                         : count;
}

/* With row scales, each value of a window is held against the largest so far, and divided by that.
 * With offsets, each input has one taken off. */
static bus make_input_scaling(netlist *net, const layer *l, unsigned n_bits) {
    bus a = outside_number(net, n_bits), b = outside_number(net, n_bits);
    if (!l->stage.n_chunks)
        return l->bases ? add_bias(net, &a) : (bus){0};
    bus largest = bus_mux(net, bus_less(net, &a, &b), &b, &a);
    return multiply(net, &a, &largest);
}

/* A chunk's count is multiplied by its two scales, and added to those before. */
static bus make_chunk_scaling(netlist *net, const layer *l, unsigned n_bits, uint32_t length) {
    bus count = outside_count(net, l, length), scale = outside_number(net, n_bits),
        so_far = outside_count(net, l, length);
    count = apply_gain(net, &count, n_bits + 1);
    count = multiply(net, &count, &scale);
    return bus_add(net, &count, &so_far, WIRE_0);
}

typedef enum { FOR_RESULTS, FOR_INPUTS, FOR_CHUNKS } arithmetic_part;

static stochsim_status add_part(const stochsim_network *network, size_t index, uint32_t length,
                                arithmetic_part part, uint64_t n_copies, cost_meter *meter,
                                stochsim_error *error) {
    const layer *l = &network->layers[index];
    unsigned n_bits = MIN(network->design.bits, MOST_PLANES);
    arena memory = {0};
    netlist net;
    netlist_start(&net, &memory, MAX_PRIMITIVES);
    bus result = part == FOR_INPUTS            ? make_input_scaling(&net, l, n_bits)
                 : part == FOR_CHUNKS          ? make_chunk_scaling(&net, l, n_bits, length)
                 : l->stage.kind == STAGE_NONE ? make_operation(&net, l, n_bits)
                                               : make_conversion(&net, network, index, length);
    APPEND(&memory, net.outputs, result);
    stochsim_cost one = {0};
    stochsim_status status = netlist_status(&net, error);
    if (status == STOCHSIM_OK)
        status = add_logic_cost(&net, 0, &one, error);
    if (status == STOCHSIM_OK)
        status = map_copies(meter, &net, 1, false, (double)n_copies, error);
    meter->cost->gates += one.gates * n_copies;
    arena_free(&memory);
    return status;
}

stochsim_status add_binary_cost(const stochsim_network *network, size_t index, uint32_t length,
                                cost_meter *meter, stochsim_error *error) {
    const layer *l = &network->layers[index];
    bool is_pool = (has_windows(l) && !has_weights(l)) || is_adaptive_pool(l);
    TRY(add_part(network, index, length, FOR_RESULTS,
                 count_values(l->out) * (is_pool ? l->n_taps - 1 : 1), meter, error));
    if (has_weights(l))
        TRY(add_part(network, index, length, FOR_INPUTS, count_values(l->stage.shape.in), meter,
                     error));
    return l->stage.n_chunks ? add_part(network, index, length, FOR_CHUNKS,
                                        count_values(l->stage.shape.out), meter, error)
                             : STOCHSIM_OK;
}
