/* Gates, constants and delays. The formulas hold for independent inputs. */
#include "sce/elements/element.h"

static stochsim_status give_gate(call *c, int table) {
    return give(c, netlist_gate(c->net, table, c->in[0].stream, c->in[1].stream, c->in[2].stream));
}

#define SHARED_GATE(name, table)            \
    stochsim_status build_##name(call *c) { \
        return give_gate(c, table);         \
    }
#define GATE(name, table) static SHARED_GATE(name, table)

SHARED_GATE(and, IN_A &IN_B)
SHARED_GATE(or, IN_A | IN_B)
SHARED_GATE(xor, IN_A ^ IN_B)
GATE(not, ~IN_A)
GATE(nand, ~(IN_A &IN_B))
GATE(nor, ~(IN_A | IN_B))
GATE(xnor, ~(IN_A ^ IN_B))
GATE(majority, (IN_A & IN_B) | (IN_C & (IN_A | IN_B)))
GATE(mux, (IN_C & IN_A) | (~IN_C & IN_B))
GATE(any_gate, (int)whole(c, "table"))

static stochsim_status build_constant(call *c) {
    return give(c, whole(c, "bit") ? WIRE_1 : WIRE_0);
}

static stochsim_status build_delay(call *c) {
    wire delayed = c->in[0].stream;
    needs_length_to_hold(c, whole(c, "cycles"));
    for (uint32_t i = 0; i < whole(c, "cycles"); i++)
        delayed = netlist_delay(c->net, delayed, whole(c, "start"));
    return give(c, delayed);
}

#define A_AND_B .ports = {STREAM("a"), STREAM("b")}, .results = {STREAM("y")}
#define DELAY                                                                               \
    .build = build_delay, .ports = {STREAM("x")}, .results = {STREAM("y")}, .formula = "x", \
    .bipolar_formula = "x", .traits = DELAYS,                                               \
    .params = {WHOLE("cycles", "1", 0, 65536, "flip-flops in a row"),                       \
               WHOLE("start", "0", 0, 1, "their first value")}

const element GATE_ELEMENTS[] = {
    {{"and_gate", "AND; also written a & b"}, build_and, A_AND_B, .formula = "a * b"},
    {{"or_gate", "OR; also written a | b"}, build_or, A_AND_B, .formula = "a + b - a * b"},
    {{"xor_gate", "XOR; also written a ~ b"},
     build_xor,
     A_AND_B,
     .formula = "a + b - 2 * a * b",
     .bipolar_formula = "-a * b"},
    {{"not_gate", "NOT; also written ~x"},
     build_not,
     .ports = {STREAM("x")},
     .results = {STREAM("y")},
     .formula = "1 - x",
     .bipolar_formula = "-x"},
    {{"nand", "NAND"}, build_nand, A_AND_B, .formula = "1 - a * b"},
    {{"nor", "NOR"}, build_nor, A_AND_B, .formula = "(1 - a) * (1 - b)"},
    {{"xnor", "XNOR"},
     build_xnor,
     A_AND_B,
     .formula = "1 - a - b + 2 * a * b",
     .bipolar_formula = "a * b"},
    {{"majority", "1 where at least two of three inputs are"},
     build_majority,
     .ports = {STREAM("a"), STREAM("b"), STREAM("c")},
     .results = {STREAM("y")},
     .formula = "a * b + a * c + b * c - 2 * a * b * c"},
    {{"mux", "multiplexer: a where sel is 1, else b"},
     build_mux,
     .ports = {STREAM("a"), STREAM("b"), PORT("sel", STREAM, UNIPOLAR)},
     .results = {STREAM("y")},
     .formula = "sel * a + (1 - sel) * b",
     .bipolar_formula = "sel * a + (1 - sel) * b"},
    {{"gate", "any gate of three inputs"},
     build_any_gate,
     .ports = {STREAM("a"), STREAM("b"), STREAM("c")},
     .results = {STREAM("y")},
     .formula = "truth(table, a, b, c)",
     .params = {WHOLE("table", "150", 0, 255, "the output is bit a + 2b + 4c of this")}},
    {{"constant", "a wire that is always 0 or always 1"},
     build_constant,
     .results = {STREAM("y")},
     .formula = "bit",
     .params = {WHOLE("bit", "1", 0, 1, "its value")},
     .notes = "For any other constant probability, use `sng(0.3)`."},
    {{"delay", "a stream, or a source's number, some cycles later"},
     DELAY,
     .notes = "To feed a signal back, use `register`. A delayed source gives 0 until its first "
              "number arrives."},
    {{"isolator", "a delay, used to decorrelate a stream from its copies"}, DELAY},
    {.build = NULL}};
