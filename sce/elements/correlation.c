/* Elements that change how two streams are correlated, and keep their values. */
#include "sce/elements/element.h"

enum { MAX_SHUFFLED = 256 };

/* Above its middle the counter holds ones of a, and below it ones of b. A lone 1 goes out with a
 * held 1 of the other stream, or else is held, or else passes. */
static stochsim_status build_synchronizer(call *c) {
    netlist *net = c->net;
    uint32_t depth = whole(c, "depth");
    needs_length_to_hold(c, depth);
    wire a = c->in[0].stream, b = c->in[1].stream, differ = netlist_xor(net, a, b);
    bus held = saturating_counter(net, 2 * depth + 1, depth, a, differ);
    wire holds_a = bus_at_least(net, &held, depth + 1);
    wire holds_b = netlist_not(net, bus_at_least(net, &held, depth));
    wire full_of_a = bus_at_least(net, &held, 2 * depth);
    wire full_of_b = netlist_not(net, bus_at_least(net, &held, 1));
    wire pairs = netlist_mux(net, a, holds_b, holds_a);
    wire lone_a = netlist_gate(net, IN_A | (IN_B & IN_C), pairs, a, full_of_a);
    wire lone_b = netlist_gate(net, IN_A | (IN_B & IN_C), pairs, b, full_of_b);
    give(c, netlist_mux(net, differ, lone_a, a));
    return give(c, netlist_mux(net, differ, lone_b, b));
}

wire moved_ones(call *c, wire a, uint32_t most_held, wire acts) {
    needs_length_to_hold(c, most_held);
    bus held = saturating_counter(c->net, most_held + 1, 0, a, acts);
    wire is_full = bus_at_least(c->net, &held, most_held), has_one = bus_at_least(c->net, &held, 1);
    return netlist_mux(c->net, acts, netlist_mux(c->net, a, is_full, has_one), a);
}

static stochsim_status give_with_a_moved(call *c, uint32_t most_held, wire acts) {
    give(c, moved_ones(c, c->in[0].stream, most_held, acts));
    return give(c, c->in[1].stream);
}

static stochsim_status build_skewed_synchronizer(call *c) {
    return give_with_a_moved(c, low_bits(whole(c, "depth")),
                             netlist_xor(c->net, c->in[0].stream, c->in[1].stream));
}

/* The streams take turns: the other one's ones are held each time that the last is released. */
static stochsim_status give_with_turns(call *c, uint32_t most_held, wire equal) {
    netlist *net = c->net;
    wire a = c->in[0].stream, b = c->in[1].stream;
    needs_length_to_hold(c, most_held);
    bus held = saturating_counter(net, most_held + 1, 0, a, equal);
    wire turn = netlist_state(net, NODE_REGISTER, 2, 0);
    wire holds_b = netlist_state_bits(net, turn).bits[0], has_one = bus_at_least(net, &held, 1);
    wire releases = netlist_gate(net, IN_A & ~IN_B & IN_C, equal, a, has_one);
    wire empties = netlist_gate(net, IN_A & ~IN_B, releases, bus_at_least(net, &held, 2), WIRE_0);
    netlist_connect(net, turn, (wire[]){netlist_xor(net, holds_b, empties)});
    wire moved = netlist_mux(net, a, bus_at_least(net, &held, most_held), has_one);
    give(c, netlist_mux(net, netlist_gate(net, IN_A & ~IN_B, equal, holds_b, WIRE_0), moved, a));
    return give(c, netlist_mux(net, netlist_and(net, equal, holds_b), moved, b));
}

static stochsim_status build_desynchronizer(call *c) {
    wire equal = netlist_gate(c->net, ~(IN_A ^ IN_B), c->in[0].stream, c->in[1].stream, WIRE_0);
    return (whole(c, "alternate") ? give_with_turns : give_with_a_moved)(c, whole(c, "depth"),
                                                                         equal);
}

/* Each cycle swaps the incoming bit with a stored one, chosen by a source. With
 * `pass_through`, the last address lets it pass instead. */
static wire shuffle(call *c, wire x, uint32_t depth) {
    netlist *net = c->net;
    number_view *source = draft_run_source(c->draft);
    bus address = {.n_bits = bits_for(depth - 1)};
    for (unsigned i = 0; i < address.n_bits; i++)
        address.bits[i] = circuit_add_site(
            c->draft->circuit, view_bit(net, source, address.n_bits - 1 - i), "select", true);
    wire stored[MAX_SHUFFLED];
    stored[depth - 1] = x;
    for (uint32_t entry = 0; entry < depth - whole(c, "pass_through"); entry++) {
        wire chosen = WIRE_1, flip_flop = netlist_state(net, NODE_REGISTER, 2, entry % 2);
        stored[entry] = netlist_state_bits(net, flip_flop).bits[0];
        for (unsigned i = 0; i < address.n_bits; i++)
            chosen =
                netlist_gate(net, IN_A & ~(IN_B ^ IN_C), chosen, address.bits[i], entry >> i & 1U);
        netlist_connect(net, flip_flop, (wire[]){netlist_mux(net, chosen, x, stored[entry])});
    }
    return bus_select(net, &address, stored, depth);
}

static stochsim_status build_decorrelator(call *c) {
    uint32_t depth = whole(c, "depth");
    if (depth & (depth - 1))
        return INVALID(c->error, "depth must be a power of two, not %u", depth);
    needs_length_to_hold(c, depth);
    give(c, shuffle(c, c->in[0].stream, depth));
    return give(c, shuffle(c, c->in[1].stream, depth));
}

/* Each result is that of the state after this cycle's step, so the last cycle counts too. */
static stochsim_status build_count_compare(call *c) {
    netlist *net = c->net;
    uint32_t level = whole(c, "depth");
    wire a = c->in[0].stream, differ = netlist_xor(net, a, c->in[1].stream);
    bus lead = saturating_counter(net, 2 * level + 1, level, a, differ);
    wire reaches[4]; /* Whether the state is at least level - 1, level, level + 1 and level + 2. */
    for (uint32_t i = 0; i < COUNT_OF(reaches); i++)
        reaches[i] = bus_at_least(net, &lead, level - 1 + i);
    wire is_ahead =
        netlist_mux(net, differ, netlist_mux(net, a, reaches[1], reaches[3]), reaches[2]);
    wire keeps_up =
        netlist_mux(net, differ, netlist_mux(net, a, reaches[0], reaches[2]), reaches[1]);
    give(c, is_ahead);
    return give(c, netlist_not(net, keeps_up));
}

#define PAIR                                                                            \
    .ports = {STREAM("a"), STREAM("b")}, .results = {STREAM("out_a"), STREAM("out_b")}, \
    .formula = "a, b", .bipolar_formula = "a, b"

const element CORRELATION_ELEMENTS[] = {
    {{"synchronizer", "pairs up the ones of two streams"},
     build_synchronizer,
     PAIR,
     .params = {WHOLE("depth", "1", 1, 32767, "ones held, from either stream")},
     .notes = "Ones still held at the end are lost. Lee and others."},
    {{"skewed_synchronizer", "moves the ones of a onto those of b"},
     build_skewed_synchronizer,
     PAIR,
     .params = {WHOLE("depth", "2", 1, 16, "bits of the counter of held ones")},
     .notes = "b passes unchanged. As in UnarySim."},
    {{"desynchronizer", "moves the ones of a away from those of b"},
     build_desynchronizer,
     PAIR,
     .params = {WHOLE("depth", "1", 1, 65535, "ones held"),
                SWITCH("alternate", "1 holds ones of a and of b in turns, as napl does")},
     .notes =
         "It holds a 1 of a from a (1, 1), and releases it on a (0, 0). Lee and others; recalled."},
    {{"decorrelator", "passes each of two streams through a shuffle buffer"},
     build_decorrelator,
     PAIR,
     .traits = CORRELATED,
     .params = {WHOLE("depth", "4", 2, MAX_SHUFFLED,
                      "bits in each buffer, a power of two; half start as 1"),
                SWITCH("pass_through",
                       "1 makes the last place a wire, leaving depth - 1 cells, as in napl")},
     .notes = "Lee and others; recalled."},
    {{"count_compare", "whether a has had more ones than b so far, and whether it has had fewer"},
     build_count_compare,
     .ports = {PORT("a", STREAM, UNIPOLAR), PORT("b", STREAM, UNIPOLAR)},
     .results = {PORT("more", STREAM, UNIPOLAR), PORT("fewer", STREAM, UNIPOLAR)},
     .formula = "a > b and 1 or 0, a < b and 1 or 0",
     .traits = CORRELATED,
     .params = {WHOLE("depth", "3", 1, 32767, "the largest lead that is remembered")},
     .notes = "A saturating counter holds the lead. The results include this cycle's bits, so in a "
              "run's last cycle they can decide a kept value."},
    {.build = NULL}};
