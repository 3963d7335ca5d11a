/* Elements for signals, whose samples follow each other in one run. */
#include "sce/elements/element.h"

static stochsim_status build_sample_start(call *c) {
    uint32_t strobe = netlist_add_source(c->net, &(number_source){.kind = &FIRST_CYCLE_SOURCE});
    return give(c, netlist_source_bit(c->net, strobe, 0));
}

/* Counts x's ones while `is_filling`, and otherwise gives them back, one a cycle. */
static wire fill_or_drain(call *c, wire x, wire is_filling) {
    netlist *net = c->net;
    wire steps = netlist_gate(net, ~IN_A | IN_B, is_filling, x, WIRE_0);
    bus held = saturating_counter(net, 1U << whole(c, "depth"), 0, is_filling, steps);
    return netlist_gate(net, ~IN_A & IN_B, is_filling, bus_at_least(net, &held, 1), WIRE_0);
}

/* Two counters take turns. */
static stochsim_status build_sample_delay(call *c) {
    netlist *net = c->net;
    wire x = c->in[0].stream, tick = c->in[1].stream;
    wire begins = netlist_and(net, tick, netlist_not(net, netlist_delay(net, tick, false)));
    wire turn_state = netlist_state(net, NODE_REGISTER, 2, 0);
    wire turn = netlist_xor(net, netlist_state_bits(net, turn_state).bits[0], begins);
    netlist_connect(net, turn_state, &turn);
    wire first = fill_or_drain(c, x, turn), second = fill_or_drain(c, x, netlist_not(net, turn));
    wire y = netlist_or(net, first, second);
    c->is_outside_range = whole(c, "depth") < 8;
    c->longest_sample = 1U << whole(c, "depth");
    if (!c->bipolar)
        return give(c, y);
    bus n_begun = saturating_counter(net, 3, 0, WIRE_1, begins);
    wire has_a_sample =
        netlist_gate(net, IN_A | (IN_B & IN_C), n_begun.bits[1], n_begun.bits[0], begins);
    return give(c, netlist_mux(net, has_a_sample, y, select_on(c, 2)));
}

const element SIGNAL_ELEMENTS[] = {
    {{"sample_start", "1 in the first cycle of each of a signal's samples"},
     build_sample_start,
     .results = {PORT("y", STREAM, UNIPOLAR)},
     .formula = "0",
     .notes = "A run that is no signal is one sample. In Verilog it is an input port."},
    {{"sample_delay", "a signal's previous sample, by counting its ones and giving them again"},
     build_sample_delay,
     .ports = {STREAM("x"), PORT("tick", STREAM, UNIPOLAR), PORT("zero", SELECT, UNIPOLAR)},
     .results = {STREAM("y")},
     .formula = "x",
     .bipolar_formula = "x",
     .params = {WHOLE("depth", "16", 1, 16,
                      "bits of its two counters, which hold up to 2^depth - 1 ones")},
     .traits = DIFFERS_IF_BIPOLAR,
     .tolerance = 0.01,
     .range = "with a depth of at least 8, and samples of up to 2^depth cycles",
     .domain = "tick > 0 and tick < 1",
     .domain_in_words = "a tick that rises from time to time",
     .notes = "A sample begins where `tick` rises, which is usually `sample_start()`. "
              "The ones come first, so the result suits a multiplexer or a counter, but not a "
              "state machine. Until the second sample its value is 0, which if bipolar is the fair "
              "stream `zero`."},
    {.build = NULL}};
