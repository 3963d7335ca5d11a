#include "sim/netlist/arithmetic.h"

#include <stdlib.h>
#include <string.h>

enum { TABLE_LESS_STEP = (~IN_A & IN_B) | (IN_C & (~IN_A | IN_B)) };

static wire bit_of(const bus *a, unsigned i) {
    return i < a->n_bits ? a->bits[i] : WIRE_0;
}

bus bus_constant(uint32_t value, unsigned n_bits) {
    bus result = {.n_bits = n_bits};
    for (unsigned i = 0; i < n_bits; i++)
        result.bits[i] = value >> i & 1U ? WIRE_1 : WIRE_0;
    return result;
}

bus bus_of_wire(wire w) {
    return (bus){1, {w}};
}

bus bus_resize(const bus *a, unsigned n_bits) {
    bus result = {.n_bits = n_bits};
    for (unsigned i = 0; i < n_bits; i++)
        result.bits[i] = bit_of(a, i);
    return result;
}

bus bus_of_flip_flops(netlist *net, unsigned n_bits, wire *flip_flops) {
    bus held = {.n_bits = n_bits};
    for (unsigned i = 0; i < n_bits; i++) {
        flip_flops[i] = netlist_state(net, NODE_REGISTER, 2, 0);
        held.bits[i] = netlist_state_bits(net, flip_flops[i]).bits[0];
    }
    return held;
}

bus bus_mux(netlist *net, wire select, const bus *if_1, const bus *if_0) {
    bus result = {.n_bits = MAX(if_1->n_bits, if_0->n_bits)};
    for (unsigned i = 0; i < result.n_bits; i++)
        result.bits[i] = netlist_mux(net, select, bit_of(if_1, i), bit_of(if_0, i));
    return result;
}

bus bus_add(netlist *net, const bus *a, const bus *b, wire carry) {
    bus sum = {.n_bits = MIN(MAX(a->n_bits, b->n_bits) + 1, MAX_BUS_BITS)};
    for (unsigned i = 0; i < sum.n_bits; i++) {
        sum.bits[i] = netlist_gate(net, IN_A ^ IN_B ^ IN_C, bit_of(a, i), bit_of(b, i), carry);
        carry = netlist_gate(net, TABLE_MAJORITY, bit_of(a, i), bit_of(b, i), carry);
    }
    return sum;
}

bus bus_subtract(netlist *net, const bus *a, const bus *b) {
    bus difference = {.n_bits = MIN(MAX(a->n_bits, b->n_bits) + 1, MAX_BUS_BITS)};
    wire borrow = WIRE_0;
    for (unsigned i = 0; i < difference.n_bits; i++) {
        wire x = bit_of(a, i), y = bit_of(b, i);
        difference.bits[i] = netlist_gate(net, IN_A ^ IN_B ^ IN_C, x, y, borrow);
        borrow = netlist_gate(net, TABLE_LESS_STEP, x, y, borrow);
    }
    return difference;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level halves the wires. */
bus bus_count_ones(netlist *net, const wire *wires, size_t n_wires) {
    if (n_wires <= 1)
        return bus_of_wire(n_wires ? wires[0] : WIRE_0);
    size_t half = n_wires / 2;
    bus left = bus_count_ones(net, wires + 1, half);
    bus right = bus_count_ones(net, wires + 1 + half, n_wires - 1 - half);
    bus sum = bus_add(net, &left, &right, wires[0]);
    return bus_resize(&sum, bits_for(n_wires));
}

wire bus_less(netlist *net, const bus *a, const bus *b) {
    wire less = WIRE_0;
    for (unsigned i = 0; i < MAX(a->n_bits, b->n_bits); i++)
        less = netlist_gate(net, TABLE_LESS_STEP, bit_of(a, i), bit_of(b, i), less);
    return less;
}

wire bus_at_least(netlist *net, const bus *a, uint32_t value) {
    if (value == 0)
        return WIRE_1;
    bus below = bus_constant(value - 1, bits_for(value - 1));
    return bus_less(net, &below, a);
}

bus bus_clamp(netlist *net, const bus *a, uint32_t top) {
    bus limit = bus_constant(top, bits_for(top));
    bus clamped = bus_mux(net, bus_less(net, &limit, a), &limit, a);
    return bus_resize(&clamped, limit.n_bits);
}

/* NOLINTNEXTLINE(misc-no-recursion): each level halves the wires. */
wire bus_select(netlist *net, const bus *address, const wire *wires, size_t n_wires) {
    if (n_wires == 1)
        return wires[0];
    unsigned top_bit = bits_for((n_wires - 1) / 2);
    size_t half = (size_t)1 << top_bit;
    wire low = bus_select(net, address, wires, half);
    wire high = bus_select(net, address, wires + half, n_wires - half);
    return netlist_mux(net, bit_of(address, top_bit), high, low);
}

/* The multiplexers already made on one address bit, so that equal sub-tables share their gates. */
typedef struct {
    wire high, low, result;
} known_mux;

enum { N_KNOWN_MUXES = 4096 };

static wire shared_mux(netlist *net, known_mux *known, wire select, wire high, wire low) {
    if (high == low)
        return low;
    known_mux *slot = &known[(high * 2654435761U + low * 40503U) % N_KNOWN_MUXES];
    if (slot->high != high || slot->low != low)
        *slot = (known_mux){high, low, netlist_mux(net, select, high, low)};
    return slot->result;
}

bus bus_lookup(netlist *net, const bus *address, const uint32_t *values, size_t n_values,
               unsigned n_bits) {
    bus result = {.n_bits = n_bits};
    size_t n_rows = (size_t)1 << address->n_bits;
    wire *rows = calloc(n_rows * n_bits, sizeof *rows);
    known_mux *known = calloc(N_KNOWN_MUXES, sizeof *known);
    if (rows && known) {
        for (size_t i = 0; i < n_rows * n_bits; i++)
            rows[i] = values[MIN(i % n_rows, n_values - 1)] >> (i / n_rows) & 1U;
        for (unsigned level = 0; level < address->n_bits; level++) {
            memset(known, 0, N_KNOWN_MUXES * sizeof *known);
            n_rows /= 2;
            for (size_t i = 0; i < n_rows * n_bits; i++)
                rows[i] =
                    shared_mux(net, known, address->bits[level], rows[2 * i + 1], rows[2 * i]);
        }
        memcpy(result.bits, rows, n_bits * sizeof *rows);
    } else {
        net->memory->failed = true;
    }
    free(rows);
    free(known);
    return result;
}

bus bus_counter_step(netlist *net, const bus *state, uint32_t top, wire up, wire enable) {
    /* Gates are numbered as they are made, and C gives a call's arguments no order. */
    wire at_bottom = netlist_not(net, bus_at_least(net, state, 1));
    wire at_top = bus_at_least(net, state, top);
    wire at_end = netlist_mux(net, up, at_top, at_bottom);
    wire toggle = netlist_gate(net, IN_A & ~IN_B, enable, at_end, WIRE_0);
    bus next = *state;
    for (unsigned i = 0; i < state->n_bits; i++) {
        next.bits[i] = netlist_xor(net, state->bits[i], toggle);
        toggle = netlist_gate(net, IN_A & ~(IN_B ^ IN_C), toggle, state->bits[i], up);
    }
    return next;
}
