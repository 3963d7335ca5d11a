/* State machines. Each starts at states / 2, and its output reads the state before the update. */
#include "sce/elements/element.h"

#include <math.h>

static stochsim_status states_in_steps_of(const call *c, uint32_t step, uint32_t *n_states) {
    *n_states = whole(c, "states");
    if (*n_states % step)
        return INVALID(c->error, "states must be a multiple of %u, not %u", step, *n_states);
    return STOCHSIM_OK;
}

/* The walk must cross the counter many times before its start is forgotten. */
static void needs_crossings(call *c, uint32_t n_states) {
    needs_length(c, n_states, 64, (double)n_states * n_states);
}

static stochsim_status give_upper_half(call *c, wire x, uint32_t fewest_states) {
    uint32_t n_states = 0;
    TRY(states_in_steps_of(c, 2, &n_states));
    c->is_outside_range = n_states < fewest_states;
    needs_crossings(c, n_states);
    bus state = saturating_counter(c->net, n_states, n_states / 2, x, WIRE_1);
    return give(c, bus_at_least(c->net, &state, n_states / 2));
}

static stochsim_status build_stanh(call *c) {
    return give_upper_half(c, c->in[0].stream, 6);
}

static stochsim_status build_compare(call *c) {
    wire select = select_on(c, 2);
    return give_upper_half(
        c, netlist_mux(c->net, select, c->in[0].stream, netlist_not(c->net, c->in[1].stream)), 4);
}

static stochsim_status build_abs(call *c) {
    uint32_t n_states = 0;
    TRY(states_in_steps_of(c, 4, &n_states));
    c->is_outside_range = n_states < 12;
    needs_length(c, n_states, 64, 32.0 * n_states);
    bus state = saturating_counter(c->net, n_states, n_states / 2, c->in[0].stream, WIRE_1);
    wire upper = bus_at_least(c->net, &state, n_states / 2);
    return give(c, netlist_gate(c->net, ~(IN_A ^ IN_B), upper, state.bits[0], WIRE_0));
}

static stochsim_status give_exponential(call *c, bool two_sided) {
    uint32_t n_states = whole(c, "states"), gain = whole(c, "gain");
    if (gain * (two_sided ? 2 : 1) >= n_states)
        return INVALID(c->error, "gain %u is too large for %u states", gain, n_states);
    c->is_outside_range = gain < 2 || n_states < 16 * gain;
    needs_length(c, n_states, 64, 32.0 * n_states * gain);
    bus state = saturating_counter(c->net, n_states, n_states / 2, c->in[0].stream, WIRE_1);
    wire above_bottom = bus_at_least(c->net, &state, two_sided ? gain : 0);
    wire at_top = bus_at_least(c->net, &state, n_states - gain);
    return give(c, netlist_gate(c->net, IN_A & ~IN_B, above_bottom, at_top, WIRE_0));
}

static stochsim_status build_sexp(call *c) {
    return give_exponential(c, false);
}

static stochsim_status build_two_sided_exp(call *c) {
    return give_exponential(c, true);
}

static stochsim_status build_linear_gain(call *c) {
    uint32_t n_states = 0;
    TRY(states_in_steps_of(c, 2, &n_states));
    c->is_outside_range = n_states < 32;
    needs_crossings(c, n_states);
    wire counter = netlist_state(c->net, NODE_COUNTER, n_states, n_states / 2), x = c->in[0].stream;
    bus state = netlist_state_bits(c->net, counter);
    wire upper = bus_at_least(c->net, &state, n_states / 2);
    wire moves = netlist_gate(c->net, (IN_A ^ IN_B) | IN_C, upper, x, c->in[1].stream);
    netlist_connect(c->net, counter, (wire[]){x, moves});
    return give(c, upper);
}

static stochsim_status look_up(call *c, const char *name, const bus *address, uint32_t limit,
                               bus *result) {
    const setting *table = setting_of(c, name);
    uint32_t *values = ARENA_ARRAY(c->net->memory, uint32_t, table->n_items);
    if (!values)
        return NO_MEMORY(c->error);
    for (size_t i = 0; i < table->n_items; i++) {
        if (table->list[i] >= limit || table->list[i] != floor(table->list[i]))
            return INVALID(c->error, "%s must hold whole numbers below %u, not %s", name, limit,
                           text_of_number(table->list[i]).text);
        values[i] = (uint32_t)table->list[i];
    }
    *result = bus_lookup(c->net, address, values, table->n_items, bits_for(limit - 1));
    return STOCHSIM_OK;
}

static bool is_saturating_counter(const setting *next, uint32_t n_states) {
    bool counts = next->n_items == 2 * (size_t)n_states;
    for (size_t state = 0; counts && state < n_states; state++)
        counts = next->list[2 * state] == (double)step_within(state, -1, n_states) &&
                 next->list[2 * state + 1] == (double)step_within(state, 1, n_states);
    return counts;
}

static stochsim_status build_state_machine(call *c) {
    const argument *x = &c->in[0];
    size_t n_rows = setting_of(c, "next")->n_items, n_outputs = setting_of(c, "output")->n_items;
    uint32_t n_states = x->n_streams < MAX_VALUE_BITS ? (uint32_t)(n_rows >> x->n_streams) : 0;
    if (n_states < 2 || (size_t)n_states << x->n_streams != n_rows)
        return INVALID(c->error,
                       "next needs 2^%zu numbers for each of at least 2 states, but has %zu",
                       x->n_streams, n_rows);
    c->gives_bus = whole(c, "state");
    if (!c->gives_bus && n_outputs != n_states && n_outputs != n_rows)
        return INVALID(c->error,
                       "output needs %u bits, one for each state, or %zu, one for each step",
                       n_states, n_rows);
    uint32_t start = setting_of(c, "start")->is_given ? whole(c, "start") : n_states / 2;
    if (start >= n_states)
        return INVALID(c->error, "start must be below %u", n_states);
    if (c->gives_bus && is_saturating_counter(setting_of(c, "next"), n_states)) {
        needs_crossings(c, n_states);
        return give_bus(c, saturating_counter(c->net, n_states, start, x->streams[0], WIRE_1));
    }

    wire machine = netlist_state(c->net, NODE_REGISTER, n_states, start);
    bus state = netlist_state_bits(c->net, machine), step = {.n_bits = 0}, next, output;
    for (size_t i = 0; i < x->n_streams + state.n_bits; i++)
        step.bits[step.n_bits++] = i < x->n_streams ? x->streams[i] : state.bits[i - x->n_streams];
    TRY(look_up(c, "next", &step, n_states, &next));
    output = state;
    if (!c->gives_bus)
        TRY(look_up(c, "output", n_outputs == n_states ? &state : &step, 2, &output));
    netlist_connect(c->net, machine, next.bits);
    return give_bus(c, output);
}

#define STATES(min, help) WHOLE("states", "32", min, MAX_STATES, help)
#define GAIN WHOLE("gain", "2", 1, MAX_STATES, "the states at an end that give 0")
#define EXPONENTIAL_RANGE .range = "with a gain of at least 2, and 16 times as many states"
#define BIPOLAR_X PORT("x", STREAM, BIPOLAR)
#define BIPOLAR_Y .results = {PORT("y", STREAM, BIPOLAR)}, .traits = NEEDS_INDEPENDENT
#define PLAIN_Y .results = {PORT("y", STREAM, UNIPOLAR)}, .traits = NEEDS_INDEPENDENT

const element MACHINE_ELEMENTS[] = {
    {{"stanh", "tanh: 1 in the upper half of a saturating counter"},
     build_stanh,
     .ports = {BIPOLAR_X},
     BIPOLAR_Y,
     .formula = "tanh(states * x / 2)",
     .params = {STATES(2, "even")},
     .tolerance = 0.001,
     .range = "with at least 6 states",
     .notes = "The steady state is tanh((states / 2) atanh x). Brown and Card; restated."},
    {{"abs", "absolute value: 1 in the even lower and odd upper states"},
     build_abs,
     .ports = {BIPOLAR_X},
     BIPOLAR_Y,
     .formula = "abs(x)",
     .params = {STATES(4, "a multiple of 4")},
     .tolerance = 0.018,
     .range = "with at least 12 states",
     .notes = "The steady state is x tanh((states / 2) atanh x). Li and Lilja; restated."},
    {{"sexp", "exponential: 0 in a counter's top states"},
     build_sexp,
     .ports = {BIPOLAR_X},
     PLAIN_Y,
     .formula = "min(1, exp(-2 * gain * x))",
     .params = {STATES(2, "of the counter"), GAIN},
     .tolerance = 0.063,
     EXPONENTIAL_RANGE,
     .notes = "Brown and Card; restated."},
    {{"two_sided_exp", "exponential of the absolute value: 0 at both ends of a counter"},
     build_two_sided_exp,
     .ports = {BIPOLAR_X},
     PLAIN_Y,
     .formula = "exp(-2 * gain * abs(x))",
     .params = {STATES(3, "of the counter"), GAIN},
     .tolerance = 0.125,
     EXPONENTIAL_RANGE,
     .notes = "Li and Lilja; recalled."},
    {{"linear_gain", "gain with saturation: a step away from the centre needs a 1 on k"},
     build_linear_gain,
     .ports = {BIPOLAR_X, PORT("k", STREAM, UNIPOLAR)},
     BIPOLAR_Y,
     .formula = "quotient(x * (1 + k), 1 - k, -1)",
     .params = {STATES(2, "even")},
     .tolerance = 0.2,
     .range = "with at least 32 states",
     .domain = "k <= 0.75",
     .domain_in_words = "k up to 3/4",
     .notes = "Brown and Card; restated."},
    {{"compare", "1 where a exceeds b: stanh of their scaled difference"},
     build_compare,
     .ports = {STREAM("a"), STREAM("b"), PORT("sel", SELECT, UNIPOLAR)},
     PLAIN_Y,
     .formula = "(1 + tanh(states * (a - b) / 2)) / 2",
     .bipolar_formula = "(1 + tanh(states * (a - b) / 4)) / 2",
     .params = {STATES(2, "even")},
     .tolerance = 0.001,
     .range = "with at least 4 states",
     .notes = "Li and Lilja; restated."},
    {{"state_machine", "any state machine, given as tables"},
     build_state_machine,
     .ports = {PORT("x", STREAMS, UNIPOLAR)},
     PLAIN_Y,
     .formula = "steady_state(next, output, start, x, state)",
     .params = {PARAM("next", LIST, "0+1+0+2+1+3+2+3", 0, MAX_STATES,
                      "for each state from 0, the next state for each input"),
                PARAM("output", LIST, "0+0+1+1", 0, 1,
                      "a bit for each state, or one for each entry of `next`"),
                WHOLE("start", NULL, 0, MAX_STATES, "the first state; by default states / 2"),
                SWITCH("state", "1 gives the state as a bus in place of y, and needs no `output`")},
     .notes = "x is one stream, or an array whose first is the input's lowest bit. Tables may be "
              "nested, a row for each state."},
    {.build = NULL}};
