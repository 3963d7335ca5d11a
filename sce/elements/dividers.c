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

/* Fills `history` with the quotient bits that are remembered, the oldest first. */
static void remember_quotient(netlist *net, wire dividend, wire divisor, uint32_t n_entries,
                              wire *history) {
    wire flip_flops[MAX_ENTRIES];
    for (uint32_t i = 0; i < n_entries; i++) {
        flip_flops[i] = netlist_state(net, NODE_REGISTER, 2, i % 2);
        history[i] = netlist_state_bits(net, flip_flops[i]).bits[0];
    }
    history[n_entries] = dividend;
    for (uint32_t i = 0; i < n_entries; i++)
        netlist_connect(net, flip_flops[i],
                        (wire[]){netlist_mux(net, divisor, history[i + 1], history[i])});
}

static stochsim_status build_cordiv(call *c) {
    uint32_t n_entries = whole(c, "entries");
    wire dividend = c->in[0].stream, divisor = c->in[1].stream, history[MAX_ENTRIES + 1];
    remember_quotient(c->net, dividend, divisor, n_entries, history);
    bus index;
    TRY(build_index(c, n_entries, &index));
    return give(
        c, netlist_mux(c->net, divisor, dividend, bus_select(c->net, &index, history, n_entries)));
}

/* The counter is read after this cycle's step. */
static wire regenerated(call *c, wire x, uint32_t n_bits, number_view *source) {
    bus before = saturating_counter(c->net, 1U << n_bits, 1U << (n_bits - 1), x, WIRE_1);
    circuit_value estimate = {.fraction =
                                  bus_counter_step(c->net, &before, low_bits(n_bits), x, WIRE_1)};
    return inner_stream(c, &estimate, source, "estimate");
}

static stochsim_status build_iscbdiv(call *c) {
    wire dividend = c->in[0].stream, divisor = c->in[1].stream, history[3];
    uint32_t n_bits = whole(c, "regenerate");
    c->is_outside_range = n_bits > 0;
    if (n_bits) {
        number_view *shared = draft_run_source(c->draft);
        dividend = regenerated(c, dividend, n_bits, shared);
        divisor = regenerated(c, divisor, n_bits, shared);
    }
    dividend = moved_ones(c, dividend, low_bits(whole(c, "depth")),
                          netlist_xor(c->net, dividend, divisor));
    remember_quotient(c->net, dividend, divisor, 2, history);
    wire picked =
        circuit_add_site(c->draft->circuit, view_bit(c->net, source_on(c, 2), 0), "select", true);
    return give(c, netlist_mux(c->net, divisor, dividend,
                               netlist_mux(c->net, picked, history[1], history[0])));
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

/* The bit-inserting roots put out x OR a bit of their own, which follows from the output. */
static wire start_insertion(call *c, wire *flip_flop, wire *inserted) {
    *flip_flop = netlist_state(c->net, NODE_REGISTER, 2, 0);
    *inserted = netlist_state_bits(c->net, *flip_flop).bits[0];
    return netlist_or(c->net, c->in[0].stream, *inserted);
}

static stochsim_status build_bisqrt_jk(call *c) {
    wire flip_flop = WIRE_0, inserted = WIRE_0, root = start_insertion(c, &flip_flop, &inserted);
    netlist_connect(c->net, flip_flop,
                    (wire[]){netlist_gate(c->net, IN_A & ~IN_B, root, inserted, WIRE_0)});
    return give(c, root);
}

static stochsim_status build_bisqrt_is(call *c) {
    wire flip_flop = WIRE_0, inserted = WIRE_0, root = start_insertion(c, &flip_flop, &inserted);
    wire phase = netlist_state(c->net, NODE_REGISTER, 2, 0),
         is_odd = netlist_state_bits(c->net, phase).bits[0];
    netlist_connect(c->net, phase, (wire[]){netlist_not(c->net, is_odd)});
    netlist_connect(c->net, flip_flop,
                    (wire[]){netlist_gate(c->net, IN_A & ~IN_B, root, is_odd, WIRE_0)});
    return give(c, root);
}

/* The accumulator gains x and the inserted bit, and pays out a 1 whenever it can. */
static stochsim_status build_bisqrt_o(call *c) {
    enum { LAG = 4 };
    netlist *net = c->net;
    wire x = c->in[0].stream, flip_flop = WIRE_0, inserted = WIRE_0,
         either = start_insertion(c, &flip_flop, &inserted);
    bus owed = saturating_counter(net, 1U << whole(c, "depth"), 0, x,
                                  netlist_not(net, netlist_xor(net, x, inserted)));
    wire root = netlist_or(net, either, bus_at_least(net, &owed, 1)), earlier = root;
    for (unsigned i = 0; i < LAG; i++)
        earlier = netlist_delay(net, earlier, i % 2 == 0);
    netlist_connect(net, flip_flop,
                    (wire[]){netlist_gate(net, IN_A & ~IN_B, root, earlier, WIRE_0)});
    return give(c, root);
}

#define BIT_INSERTING                                                              \
    .ports = {STREAM("x")}, .results = {STREAM("y")}, .traits = NEEDS_INDEPENDENT, \
    .formula = "sqrt(x)"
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
    {{"iscbdiv", "divide streams of any correlation (ISCBDIV)"},
     build_iscbdiv,
     .ports = {STREAM("a"), STREAM("b"), PORT("source", SOURCE, UNIPOLAR)},
     .results = {STREAM("y")},
     .formula = "quotient(a, b, 0)",
     .params = {WHOLE("depth", "2", 1, 16, "bits of the counter of held ones"),
                WHOLE("regenerate", "0", 0, 16,
                      "bits of a counter that first generates each input anew; 0 for none")},
     .tolerance = 0.2,
     .range = "with a depth of at least 2, and without regenerate",
     .notes = "A `skewed_synchronizer` feeds a `cordiv` of two entries, of which the source's top "
              "bit picks one. "
              "With `regenerate` = n, each input steps an up-down counter from the middle, and one "
              "more source turns both into streams. "
              "That estimates the inputs only in a run of 2^n cycles. Wu and others."},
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
    {{"bisqrt_jk", "square root by inserting ones, with a JK flip-flop (BISQRT-S-JK)"},
     build_bisqrt_jk,
     BIT_INSERTING,
     .tolerance = 0.2,
     .notes = "The steady state is 2x / (1 + x). Wu and others."},
    {{"bisqrt_is", "square root by inserting ones in every other cycle (BISQRT-S-IS)"},
     build_bisqrt_is,
     BIT_INSERTING,
     .tolerance = 0.2,
     .notes = "The steady state is x + x (1 - x) / 2. Wu and others."},
    {{"bisqrt_o", "square root by inserting ones, with an accumulator (BISQRT-O)"},
     build_bisqrt_o,
     BIT_INSERTING,
     .params = {WHOLE("depth", "3", 1, 16, "bits of the accumulator")},
     .tolerance = 0.2,
     .notes = "It adds y (1 - y) to x, with the second y four cycles old. Wu and others."},
    {.build = NULL}};
