/* The parallel counter, and the elements that turn its bus back into a stream. */
#include "sce/elements/element.h"

#include <math.h>

static stochsim_status build_parallel_counter(call *c) {
    c->n_counted = c->in[0].n_streams;
    return give_bus(c, bus_count_ones(c->net, c->in[0].streams, c->in[0].n_streams));
}

stochsim_status count_inputs(const call *c, uint32_t *n_inputs) {
    *n_inputs =
        setting_of(c, "inputs")->is_given ? whole(c, "inputs") : (uint32_t)c->in[0].n_streams;
    if (!*n_inputs)
        return INVALID(c->error,
                       "this bus is not from parallel_counter, so give the parameter inputs");
    if (c->in[0].number.n_bits > MAX_VALUE_BITS)
        return INVALID(c->error, "the count may have at most %d bits", MAX_VALUE_BITS);
    return STOCHSIM_OK;
}

static bus add_count(const call *c, wire state, bool doubled) {
    bus count = c->in[0].number, held = netlist_state_bits(c->net, state);
    if (doubled)
        count = bus_add(c->net, &count, &count, WIRE_0);
    return bus_add(c->net, &held, &count, WIRE_0);
}

/* The next state is a - b, held between 0 and the top state. Returns it. */
static bus keep_difference(netlist *net, wire state, uint32_t n_states, const bus *a,
                           const bus *b) {
    bus difference = bus_subtract(net, a, b), zero = bus_constant(0, 1);
    difference.n_bits--;
    bus floored = bus_mux(net, difference.bits[difference.n_bits], &zero, &difference);
    bus next = bus_clamp(net, &floored, n_states - 1);
    netlist_connect(net, state, next.bits);
    return next;
}

/* What a bipolar sum owes wanders by about `inputs` halves, and by more as the sum nears 1. */
static uint32_t depth_for(const call *c, uint32_t n_inputs) {
    enum { USUAL_DEPTH = 8, MOST_AT_USUAL_DEPTH = 16, SPARE_BITS = 5 };
    if (!c->bipolar || n_inputs <= MOST_AT_USUAL_DEPTH || setting_of(c, "depth")->is_given)
        return USUAL_DEPTH;
    c->draft->circuit->summary.has_sized_adder = true;
    return MIN(bits_for(n_inputs - 1) + SPARE_BITS, MAX_VALUE_BITS);
}

/* The state is what the output still owes. A bipolar sum is in halves, less (n - 1) / 2 a cycle,
 * and can be owed either way, so its state rests in the middle. */
stochsim_status give_owed_ones(call *c, uint32_t n_inputs, uint32_t depth) {
    uint32_t n_states = 1U << depth;
    c->is_outside_range = n_states < 16 * (c->bipolar ? n_inputs : 1);
    needs_length(c, c->bipolar ? n_inputs : 0, 16, 64.0 * n_inputs);
    uint32_t rest = c->bipolar ? n_states / 2 : 0, offset = c->bipolar ? n_inputs - 1 : 0;
    wire state = netlist_state(c->net, NODE_REGISTER, n_states, rest);
    bus total = add_count(c, state, c->bipolar);
    wire emits = bus_at_least(c->net, &total, rest + offset + 1);
    uint32_t paid = offset + (c->bipolar ? 2 : 1);
    bus with_one = bus_constant(paid, bits_for(paid)),
        without = bus_constant(offset, bits_for(paid));
    bus taken = bus_mux(c->net, emits, &with_one, &without);
    keep_difference(c->net, state, n_states, &total, &taken);
    return give(c, emits);
}

static stochsim_status build_nonscaled_add(call *c) {
    uint32_t n_inputs = 0;
    TRY(count_inputs(c, &n_inputs));
    return give_owed_ones(c, n_inputs, whole_or(c, "depth", depth_for(c, n_inputs)));
}

/* Kim and others' fit of the states that give tanh(gain sum), rounded to an even number. */
static stochsim_status states_for_gain(const call *c, double n_inputs, double gain,
                                       uint32_t *n_states) {
    double q = 1.835 * pow(2 * n_inputs, -0.5552);
    double states = fmax(2 * round(n_inputs + (gain - 1) * (n_inputs - 1) / (1 - q)), 2);
    if (states > MAX_STATES)
        return INVALID(c->error, "this gain needs %.0f states, and the limit is %d", states,
                       MAX_STATES);
    *n_states = (uint32_t)states;
    return STOCHSIM_OK;
}

/* The counter is a random walk with steps of deviation sqrt(n). Its steps overshoot each end by
 * 0.583 deviations (Siegmund), which acts like further states. */
static bool btanh_meets_formula(double n_inputs, double n_states, const setting *gain) {
    if (!gain->is_given)
        return n_states >= fmin(2 * n_inputs, 8 * sqrt(n_inputs));
    double reached = (n_states - 1 + 1.166 * sqrt(n_inputs)) / (2 * n_inputs);
    return reached >= 0.6 * gain->number && reached <= 1.25 * gain->number;
}

static stochsim_status build_btanh(call *c) {
    uint32_t n_inputs = 0, n_states = 32;
    const setting *gain = setting_of(c, "gain");
    TRY(count_inputs(c, &n_inputs));
    if (gain->is_given && setting_of(c, "states")->is_given)
        return INVALID(c->error, "give either states or gain, which chooses them");
    if (gain->is_given)
        TRY(states_for_gain(c, n_inputs, gain->number, &n_states));
    n_states = whole_or(c, "states", n_states);
    if (n_states % 2)
        return INVALID(c->error, "states must be even, not %u", n_states);
    c->is_outside_range = !btanh_meets_formula(n_inputs, n_states, gain);
    needs_length(c, n_states, (uint32_t)(64 * sqrt(n_inputs)),
                 (double)n_states * n_states / n_inputs);
    wire state = netlist_state(c->net, NODE_REGISTER, n_states, n_states / 2);
    bus total = add_count(c, state, true), taken = bus_constant(n_inputs, bits_for(n_inputs));
    bus next = keep_difference(c->net, state, n_states, &total, &taken);
    bus read = whole(c, "read_after") ? next : netlist_state_bits(c->net, state);
    return give(c, bus_at_least(c->net, &read, n_states / 2));
}

const element ACCUMULATOR_ELEMENTS[] = {
    {{"parallel_counter", "the number of ones among streams, as a bus"},
     build_parallel_counter,
     .ports = {PORT("x", STREAMS, UNIPOLAR)},
     .results = {PORT("y", COUNT, UNIPOLAR)},
     .formula = "sum(x)"},
    {{"nonscaled_add", "a parallel counter's sum as one stream, unscaled and clipped"},
     build_nonscaled_add,
     .ports = {PORT("x", COUNT, BY_PARAM)},
     .results = {STREAM("y")},
     .formula = "min(sum(x), 1)",
     .bipolar_formula = "clip(sum(x), -1, 1)",
     .params = {CHOSEN("depth", 2, 16,
                       "bits of the register that holds the ones still owed; by default 8, or for "
                       "more than 16 bipolar inputs, 5 more than log2(inputs)"),
                INPUTS},
     .traits = DIFFERS_IF_BIPOLAR,
     .tolerance = 0.02,
     .range = "with a depth of at least 4, or if bipolar, 4 more than log2(inputs)",
     .notes = "It emits a 1 whenever it owes one. A bipolar sum has a deviation of sqrt(inputs / "
              "length), and what that carries past 1 or -1 is clipped; the tolerance for many "
              "inputs is for sums within 3/4 of 0. Wu and others; recalled."},
    {{"btanh", "tanh of a parallel counter's bipolar sum"},
     build_btanh,
     .ports = {PORT("x", COUNT, BIPOLAR)},
     .results = {PORT("y", STREAM, BIPOLAR)},
     .formula = "tanh(gain and gain * sum(x) or states * sum(x) / (2 * #x))",
     .params = {CHOSEN("states", 2, MAX_STATES, "even; 32 unless `gain` is given"), INPUTS,
                PARAM("gain", NUMBER, NULL, 1e-6, 1e6,
                      "chooses the states that give tanh(gain * sum)"),
                SWITCH("read_after", "1 reads the state after its step, as other simulators do")},
     .traits = NEEDS_INDEPENDENT,
     .tolerance = 0.15,
     .range = "for gain = 1, for other gains from 1 / sqrt(inputs) to 4 with 16 inputs or more, "
              "and with at least min(2 inputs, 8 sqrt(inputs)) states",
     .domain = "largest(x) <= 0.5",
     .domain_in_words = "inputs within 1/2 of 0",
     .notes = "A saturating counter moves by 2 count - inputs. The formula takes each input's "
              "variance to be 1, so the curve is steeper when large inputs cancel. Kim and others; "
              "recalled."},
    {.build = NULL}};
