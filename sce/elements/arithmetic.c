/* Multiplication, scaled addition, and what correlated inputs give for one gate. */
#include "sce/elements/element.h"

#include <math.h>

static wire product(const call *c, wire a, wire b) {
    return netlist_gate(c->net, c->bipolar ? ~(IN_A ^ IN_B) : IN_A & IN_B, a, b, WIRE_0);
}

static stochsim_status build_mul(call *c) {
    return give(c, product(c, c->in[0].stream, c->in[1].stream));
}

static stochsim_status build_square(call *c) {
    return give(c, product(c, c->in[0].stream, netlist_delay(c->net, c->in[0].stream, false)));
}

static stochsim_status build_add(call *c) {
    return give(c, netlist_mux(c->net, select_on(c, 2), c->in[0].stream, c->in[1].stream));
}

static stochsim_status build_sub(call *c) {
    wire select = select_on(c, 2);
    return give(c,
                netlist_mux(c->net, select, c->in[0].stream, netlist_not(c->net, c->in[1].stream)));
}

/* One number, against the running totals of the weights, picks the input. NULL weights are equal.
 */
static wire pick_by_weight(call *c, const double *weights, double total) {
    const argument *x = &c->in[0];
    number_view *source = source_on(c, 1);
    wire picked = WIRE_0;
    double share = 1;
    for (size_t i = x->n_streams; i-- > 0;) {
        double weight = weights ? weights[i] : 1;
        wire stream = weight < 0 ? netlist_not(c->net, x->streams[i]) : x->streams[i];
        circuit_value below = constant_value(fmax(share, 0), MAX_VALUE_BITS);
        bool is_last = i + 1 == x->n_streams;
        picked = is_last ? stream
                         : netlist_mux(c->net, inner_stream(c, &below, source, "select"), stream,
                                       picked);
        share -= fabs(weight) / total;
    }
    return picked;
}

static stochsim_status build_mux_n(call *c) {
    size_t n_streams = c->in[0].n_streams;
    if (n_streams & (n_streams - 1))
        return give(c, pick_by_weight(c, NULL, (double)n_streams));
    number_view *source = source_on(c, 1);
    bus address = {.n_bits = bits_for(n_streams - 1)};
    for (unsigned i = 0; i < address.n_bits; i++)
        address.bits[i] = circuit_add_site(
            c->draft->circuit, view_bit(c->net, source, address.n_bits - 1 - i), "select", true);
    return give(c, bus_select(c->net, &address, c->in[0].streams, n_streams));
}

static stochsim_status build_weighted_mux(call *c) {
    const setting *weights = setting_of(c, "weights");
    if (weights->n_items != c->in[0].n_streams)
        return INVALID(c->error, "%zu streams need as many weights, not %zu", c->in[0].n_streams,
                       weights->n_items);
    double total = 0;
    for (size_t i = 0; i < weights->n_items; i++) {
        if (weights->list[i] < 0 && !c->bipolar)
            return INVALID(c->error, "negative weights need coding = \"bipolar\"");
        total += fabs(weights->list[i]);
    }
    if (total == 0)
        return INVALID(c->error, "the weights are all 0");
    return give(c, pick_by_weight(c, weights->list, total));
}

static stochsim_status build_toggle_add(call *c) {
    wire differ = netlist_xor(c->net, c->in[0].stream, c->in[1].stream);
    wire toggle = netlist_state(c->net, NODE_REGISTER, 2, 0);
    wire q = netlist_state_bits(c->net, toggle).bits[0];
    netlist_connect(c->net, toggle, (wire[]){netlist_xor(c->net, q, differ)});
    return give(c, netlist_mux(c->net, differ, q, c->in[0].stream));
}

#define Y .results = {STREAM("y")}
#define A_AND_B .ports = {STREAM("a"), STREAM("b")}, Y
#define WITH_SELECT .ports = {STREAM("a"), STREAM("b"), PORT("sel", SELECT, UNIPOLAR)}, Y
#define MANY .ports = {PORT("x", STREAMS, BY_PARAM), PORT("source", SOURCE, UNIPOLAR)}, Y
#define IN_BOTH_CODINGS(text) .formula = (text), .bipolar_formula = (text)

const element ARITHMETIC_ELEMENTS[] = {
    {{"mul", "multiply: AND, or XNOR if bipolar"},
     build_mul,
     A_AND_B,
     IN_BOTH_CODINGS("a * b"),
     .traits = DIFFERS_IF_BIPOLAR | MULTIPLIES},
    {{"square", "multiply a stream by its previous bit"},
     build_square,
     .ports = {STREAM("x")},
     Y,
     IN_BOTH_CODINGS("x * x"),
     .traits = DIFFERS_IF_BIPOLAR | DELAYS},
    {{"add", "scaled add: a multiplexer on a fair select"},
     build_add,
     WITH_SELECT,
     IN_BOTH_CODINGS("(a + b) / 2")},
    {{"sub", "scaled subtract: a multiplexer between a and NOT b"},
     build_sub,
     WITH_SELECT,
     .formula = "(1 + a - b) / 2",
     .bipolar_formula = "(a - b) / 2"},
    {{"mux_n", "the mean of any number of streams"},
     build_mux_n,
     MANY,
     IN_BOTH_CODINGS("sum(x) / #x"),
     .notes = "For a power of two, the source's top bits are the address. Otherwise this is "
              "`weighted_mux` with equal weights."},
    {{"weighted_mux", "a weighted mean of streams"},
     build_weighted_mux,
     MANY,
     IN_BOTH_CODINGS("weighted_mean(weights, x)"),
     .params = {PARAM("weights", LIST, "1+2+3+2", -1e15, 1e15,
                      "one for each stream; a negative one inverts a bipolar stream")},
     .notes = "The sum is divided by the sum of the weights' magnitudes. Their running shares "
              "round to 16 bits."},
    {{"or_add", "saturating add: OR, near a + b for small inputs"},
     build_or,
     A_AND_B,
     .formula = "a + b - a * b"},
    {{"toggle_add", "scaled add with a toggle flip-flop in place of a select"},
     build_toggle_add,
     A_AND_B,
     IN_BOTH_CODINGS("(a + b) / 2"),
     .notes =
         "The count is exactly floor((na + nb) / 2), whatever the correlation. Lee and others."},
    {{"xor_diff", "absolute difference of correlated streams: XOR"},
     build_xor,
     A_AND_B,
     .formula = "abs(a - b)",
     .traits = CORRELATED},
    {{"min", "minimum of correlated streams: AND"},
     build_and,
     A_AND_B,
     IN_BOTH_CODINGS("min(a, b)"),
     .traits = CORRELATED},
    {{"max", "maximum of correlated streams: OR"},
     build_or,
     A_AND_B,
     IN_BOTH_CODINGS("max(a, b)"),
     .traits = CORRELATED},
    {.build = NULL}};
