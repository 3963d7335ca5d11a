/* Conventional arithmetic on buses, for the designs that stochastic ones are compared with. */
#include "sce/elements/element.h"

#include <math.h>

static stochsim_status check_room_for_carry(const call *c) {
    if (MAX(c->in[0].number.n_bits, c->in[1].number.n_bits) >= MAX_BUS_BITS)
        return INVALID(c->error, "the result would have more than %d bits", MAX_BUS_BITS);
    return STOCHSIM_OK;
}

static stochsim_status build_add(call *c) {
    TRY(check_room_for_carry(c));
    return give_bus(c, bus_add(c->net, &c->in[0].number, &c->in[1].number, WIRE_0));
}

static stochsim_status build_sub(call *c) {
    TRY(check_room_for_carry(c));
    return give_bus(c, bus_subtract(c->net, &c->in[0].number, &c->in[1].number));
}

static stochsim_status build_abs(call *c) {
    bus x = c->in[0].number, zero = bus_constant(0, 1);
    if (x.n_bits < 2)
        return INVALID(c->error, "x needs a sign and at least one more bit");
    wire sign = x.bits[--x.n_bits];
    for (unsigned i = 0; i < x.n_bits; i++)
        x.bits[i] = netlist_xor(c->net, x.bits[i], sign);
    bus magnitude = bus_add(c->net, &x, &zero, sign);
    return give_bus(c, bus_resize(&magnitude, x.n_bits));
}

static stochsim_status build_less(call *c) {
    return give(c, netlist_less(c->net, &c->in[0].number, &c->in[1].number));
}

static stochsim_status build_select(call *c) {
    return give_bus(c, bus_mux(c->net, c->in[2].stream, &c->in[0].number, &c->in[1].number));
}

static stochsim_status build_lookup(call *c) {
    const setting *table = setting_of(c, "values");
    uint32_t *values = ARENA_ARRAY(c->net->memory, uint32_t, table->n_items), largest = 1;
    if (!values)
        return NO_MEMORY(c->error);
    if (c->in[0].number.n_bits > MAX_VALUE_BITS)
        return INVALID(c->error, "the address may have at most %d bits", MAX_VALUE_BITS);
    for (size_t i = 0; i < table->n_items; i++) {
        if (table->list[i] != floor(table->list[i]))
            return INVALID(c->error, "values must be whole numbers, not %s",
                           text_of_number(table->list[i]).text);
        values[i] = (uint32_t)table->list[i];
        largest = MAX(largest, values[i]);
    }
    unsigned width = setting_of(c, "width")->is_given ? whole(c, "width") : bits_for(largest);
    if (bits_for(largest) > width)
        return INVALID(c->error, "the value %u does not fit width %u", largest, width);
    return give_bus(c, bus_lookup(c->net, &c->in[0].number, values, table->n_items, width));
}

#define BUS(name) PORT(name, BUS, UNIPOLAR)
#define BUS_Y .results = {BUS("y")}, .traits = BINARY

const element BINARY_ELEMENTS[] = {
    {{"binary_add", "a + b, one bit wider"},
     build_add,
     .ports = {BUS("a"), BUS("b")},
     BUS_Y,
     .formula = "a + b"},
    {{"binary_sub", "a - b in two's complement, one bit wider"},
     build_sub,
     .ports = {BUS("a"), BUS("b")},
     BUS_Y,
     .formula = "(a - b) % 2 ^ (bits + 1)"},
    {{"binary_abs", "the magnitude of a two's complement number, one bit narrower"},
     build_abs,
     .ports = {BUS("x")},
     BUS_Y,
     .formula = "min(x, 2 ^ bits - x) % 2 ^ (bits - 1)"},
    {{"binary_less", "1 where a < b"},
     build_less,
     .ports = {BUS("a"), BUS("b")},
     .results = {STREAM("y")},
     .traits = BINARY,
     .formula = "a < b"},
    {{"binary_select", "a where sel is 1, else b"},
     build_select,
     .ports = {BUS("a"), BUS("b"), STREAM("sel")},
     BUS_Y,
     .formula = "sel == 1 and a or b"},
    {{"binary_lookup", "a read-only memory"},
     build_lookup,
     .ports = {BUS("x")},
     BUS_Y,
     .formula = "values[min(x + 1, #values)]",
     .params = {PARAM("values", LIST, "0+1+4+9", 0, UINT32_MAX,
                      "from address 0; an address past the last reads the last"),
                WHOLE("width", NULL, 1, MAX_BUS_BITS,
                      "of the result; by default what the largest value needs")}},
    {.build = NULL}};
