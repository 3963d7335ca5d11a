/* Division and square root, which all need feedback. */
#include "sce/elements/element.h"

#include <math.h>

enum { MAX_ENTRIES = 32 };

/* The history entry that is read in each cycle, going round `order`. */
static stochsim_status build_index(call *c, uint32_t n_entries, bus *index) {
    const setting *order = setting_of(c, "order");
    uint32_t places[MAX_ENTRIES], successors[MAX_ENTRIES];
    if (order->is_given && order->n_items != n_entries)
        return INVALID(c->error, "order needs %u numbers, one for each entry", n_entries);
    for (uint32_t i = 0; i < n_entries; i++) {
        double place = order->is_given ? order->list[i] : i;
        if (place >= n_entries || place != floor(place))
            return INVALID(c->error, "order must hold whole numbers below %u", n_entries);
        places[i] = (uint32_t)place;
        successors[i] = (i + 1) % n_entries;
    }
    *index = bus_constant(0, 1);
    if (n_entries > 1) {
        wire state = netlist_state(c->net, NODE_REGISTER, n_entries, 0);
        bus phase = netlist_state_bits(c->net, state);
        netlist_connect(c->net, state,
                        bus_lookup(c->net, &phase, successors, n_entries, phase.n_bits).bits);
        *index = bus_lookup(c->net, &phase, places, n_entries, phase.n_bits);
    }
    return STOCHSIM_OK;
}

static stochsim_status build_cordiv(call *c) {
    uint32_t n_entries = whole(c, "entries");
    wire dividend = c->in[0].stream, divisor = c->in[1].stream;
    wire flip_flops[MAX_ENTRIES], history[MAX_ENTRIES + 1];
    for (uint32_t i = 0; i < n_entries; i++) {
        flip_flops[i] = netlist_state(c->net, NODE_REGISTER, 2, i % 2);
        history[i] = netlist_state_bits(c->net, flip_flops[i]).bits[0];
    }
    history[n_entries] = dividend;
    for (uint32_t i = 0; i < n_entries; i++)
        netlist_connect(c->net, flip_flops[i],
                        (wire[]){netlist_mux(c->net, divisor, history[i + 1], history[i])});
    bus index;
    TRY(build_index(c, n_entries, &index));
    return give(
        c, netlist_mux(c->net, divisor, dividend, bus_select(c->net, &index, history, n_entries)));
}

/* Gaines's integrator: a counter that is a stream generator's value. Returns the stream. */
static wire start_integrator(call *c, size_t source_port, uint32_t least_depth, wire *counter) {
    uint32_t n_states = 1U << whole(c, "depth");
    c->is_outside_range = whole(c, "depth") < least_depth;
    needs_length(c, n_states, 64, 64.0 * n_states);
    *counter = netlist_state(c->net, NODE_COUNTER, n_states, n_states / 2);
    circuit_value estimate = {.fraction = netlist_state_bits(c->net, *counter)};
    return inner_stream(c, &estimate, source_on(c, source_port), "estimate");
}

/* The counter settles where `fed_back` has as many ones as `target`. */
static void balance(netlist *net, wire counter, wire target, wire fed_back) {
    netlist_connect(net, counter, (wire[]){target, netlist_xor(net, target, fed_back)});
}

/* A bipolar divisor may be negative, so both sides are multiplied by it: a b = b^2 y. */
static stochsim_status build_div(call *c) {
    netlist *net = c->net;
    wire a = c->in[0].stream, b = c->in[1].stream, counter = WIRE_0;
    wire quotient = start_integrator(c, 2, 6, &counter);
    if (c->bipolar) {
        wire target = netlist_not(net, netlist_xor(net, a, b)),
             earlier = netlist_delay(net, b, false);
        balance(net, counter, target, netlist_gate(net, IN_A ^ IN_B ^ IN_C, b, earlier, quotient));
    } else {
        balance(net, counter, a, netlist_and(net, b, quotient));
    }
    return give(c, quotient);
}

static stochsim_status build_sqrt(call *c) {
    wire counter = WIRE_0, root = start_integrator(c, 1, 5, &counter);
    balance(c->net, counter, c->in[0].stream,
            netlist_and(c->net, root, netlist_delay(c->net, root, false)));
    return give(c, root);
}

#define INTEGRATOR            \
    .results = {STREAM("y")}, \
    .params = {               \
        WHOLE("depth", "6", 1, 16, "bits of the counter; more are closer, and slower to settle")}

const element DIVIDER_ELEMENTS[] = {
    {{"cordiv", "divide correlated streams (CORDIV)"},
     build_cordiv,
     .ports = {STREAM("a"), STREAM("b")},
     .results = {STREAM("y")},
     .formula = "quotient(a, b, 0)",
     .traits = CORRELATED,
     .params = {WHOLE("entries", "1", 1, MAX_ENTRIES,
                      "quotient bits remembered, which start as 0, 1, 0, ..."),
                PARAM("order", LIST, NULL, 0, MAX_ENTRIES,
                      "the entry read in each cycle, 0 being the oldest; by default 0, 1, 2, ...")},
     .notes = "Where b is 1 it passes and remembers a; elsewhere it repeats a remembered bit. Chen "
              "and Hayes."},
    {{"div", "divide, with a counter in a feedback loop"},
     build_div,
     .ports = {STREAM("a"), STREAM("b"), PORT("source", SOURCE, UNIPOLAR)},
     INTEGRATOR,
     .formula = "quotient(a, b, 0)",
     .bipolar_formula = "quotient(a, b, -1)",
     .traits = NEEDS_INDEPENDENT | DIFFERS_IF_BIPOLAR,
     .tolerance = 0.2,
     .range = "with a depth of at least 6",
     .domain = "abs(b) >= 0.5",
     .domain_in_words = "|b| of at least 1/2",
     .notes = "The counter wanders, and its ends push it back, so the error is largest for a small "
              "divisor and a quotient near the end of the range. Gaines; recalled."},
    {{"sqrt", "square root, with a counter in a feedback loop"},
     build_sqrt,
     .ports = {STREAM("x"), PORT("source", SOURCE, UNIPOLAR)},
     INTEGRATOR,
     .traits = NEEDS_INDEPENDENT,
     .formula = "sqrt(x)",
     .tolerance = 0.02,
     .range = "with a depth of at least 5",
     .notes = "Gaines; recalled."},
    {.build = NULL}};
