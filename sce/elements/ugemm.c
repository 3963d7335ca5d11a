/* The units of uGEMM (Wu and others, ISCA 2020), which give the same count at any correlation of
 * their inputs. */
#include "sce/elements/element.h"
#include "sce/elements/stepped.h"

/* Whether the weight exceeds the Sobol number that `enable` has reached. */
static stochsim_status exceeds_next_number(call *c, const circuit_value *weight, wire enable,
                                           wire *exceeds) {
    number_source sobol = {.kind = &SOBOL_SOURCE};
    number_view *view = NULL;
    TRY(source_set_option(&sobol, "start", text_of_whole(whole(c, "start")).text, c->error));
    TRY(draft_add_stepped(c->draft, sobol, enable, 1U << whole(c, "bits"), &view, c->error));
    *exceeds =
        circuit_add_site(c->draft->circuit,
                         comparator_stream(c->net, weight, view, whole(c, "bits")), "weight", true);
    return STOCHSIM_OK;
}

static stochsim_status build_umul(call *c) {
    circuit_value weight;
    wire x = c->in[0].stream, on_a_one = WIRE_0, on_a_zero = WIRE_1;
    TRY(value_on(c, 1, whole(c, "bits"), &weight));
    TRY(exceeds_next_number(c, &weight, x, &on_a_one));
    if (c->bipolar)
        TRY(exceeds_next_number(c, &weight, netlist_not(c->net, x), &on_a_zero));
    return give(c, netlist_mux(c->net, x, on_a_one, netlist_not(c->net, on_a_zero)));
}

static stochsim_status build_usadd(call *c) {
    uint32_t n_inputs = 0;
    TRY(count_inputs(c, &n_inputs));
    wire state = netlist_state(c->net, NODE_REGISTER, 1U << MAX(bits_for(n_inputs - 1), 1), 0);
    bus held = netlist_state_bits(c->net, state),
        total = bus_add(c->net, &held, &c->in[0].number, WIRE_0);
    bus all = bus_constant(n_inputs, bits_for(n_inputs)), rest = bus_subtract(c->net, &total, &all);
    wire is_short = rest.bits[rest.n_bits - 1];
    netlist_connect(c->net, state, bus_mux(c->net, is_short, &total, &rest).bits);
    return give(c, netlist_not(c->net, is_short));
}

static stochsim_status build_unsadd(call *c) {
    uint32_t n_inputs = 0;
    TRY(count_inputs(c, &n_inputs));
    return give_owed_ones(c, n_inputs, whole(c, "depth"));
}

/* 1 from the cycle after the nth in which `enable` was. */
static wire has_counted(netlist *net, wire enable, uint32_t n) {
    bus count = saturating_counter(net, n + 1, 0, WIRE_1, enable);
    return bus_at_least(net, &count, n);
}

static stochsim_status build_urelu(call *c) {
    netlist *net = c->net;
    uint32_t half = 1U << (whole(c, "depth") - 1);
    wire x = c->in[0].stream;
    if (whole(c, "temporal")) {
        wire is_late = has_counted(net, WIRE_1, half), is_positive = has_counted(net, x, half);
        return give(c, netlist_gate(net, ~IN_A | (IN_B & IN_C), is_late, is_positive, x));
    }
    c->is_outside_range = half < 8;
    wire counter = netlist_state(net, NODE_COUNTER, 2 * half, half);
    bus state = netlist_state_bits(net, counter);
    wire y = netlist_gate(net, ~IN_A | IN_B, state.bits[state.n_bits - 1], x, WIRE_0);
    netlist_connect(net, counter, (wire[]){y, WIRE_1});
    return give(c, y);
}

const element UGEMM_ELEMENTS[] = {
    {{"umul", "multiply a stream by a stored value, at any correlation (uMUL)"},
     build_umul,
     .ports = {STREAM("x"), PORT("w", VALUE, BY_PARAM)},
     .results = {STREAM("y")},
     .formula = "x * w",
     .bipolar_formula = "x * w",
     .params =
         {WHOLE("bits", "16", 1, MAX_VALUE_BITS,
                "of the Sobol numbers, which start over after 2^bits; a constant rounds to this"),
          WHOLE("start", "0", 0, STOCHSIM_MAX_LENGTH - 1, "the index of the first Sobol number")},
     .traits = DIFFERS_IF_BIPOLAR,
     .notes =
         "Each 1 of x compares w with the next number of Sobol's first dimension. If bipolar, the "
         "0s "
         "go through the same numbers on their own, and give the opposite bit. Wu and others."},
    {{"usadd", "a parallel counter's mean as one stream (uSADD)"},
     build_usadd,
     .ports = {PORT("x", COUNT, BY_PARAM)},
     .results = {STREAM("y")},
     .formula = "sum(x) / #x",
     .bipolar_formula = "sum(x) / #x",
     .params = {INPUTS},
     .notes = "It emits a 1 for every `inputs` ones that have come in. Wu and others."},
    {{"unsadd", "a parallel counter's sum as one stream, unscaled and clipped (uNSADD)"},
     build_unsadd,
     .ports = {PORT("x", COUNT, BY_PARAM)},
     .results = {STREAM("y")},
     .formula = "min(sum(x), 1)",
     .bipolar_formula = "clip(sum(x), -1, 1)",
     .params = {WHOLE("depth", "24", 2, 29, "bits of the register that holds the ones still owed"),
                INPUTS},
     .traits = DIFFERS_IF_BIPOLAR,
     .tolerance = 0.02,
     .range = "with a depth of at least 4, or if bipolar, 4 more than log2(inputs)",
     .notes = "This is `nonscaled_add` with a deep register. The paper's is unbounded, and gives "
              "the same "
              "bits while inputs times length is below 2^(depth - 1). Wu and others."},
    {{"urelu", "uGEMM's rectifier"},
     build_urelu,
     .ports = {PORT("x", STREAM, BIPOLAR)},
     .results = {PORT("y", STREAM, BIPOLAR)},
     .formula = "max(x, 0)",
     .params = {WHOLE("depth", "8", 1, 16, "bits of the counter; the paper's network has 4"),
                SWITCH("temporal", "1 for a stream of 2^depth cycles whose ones come first")},
     .tolerance = 0.06,
     .range = "with a depth of at least 4",
     .domain = "temporal ~= 1",
     .domain_in_words = "rate coding, or with `temporal` for a ramp and a length of 2^depth",
     .notes = "A counter follows the output, which is 1 while that is below its middle, and "
              "otherwise x. On "
              "independent bits the error is largest at 0, where it is 1 / (2^depth + 1). Wu and "
              "others."},
    {.build = NULL}};
