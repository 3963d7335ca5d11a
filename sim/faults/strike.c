#include "sim/faults/strike.h"

#include "sim/netlist/arithmetic.h"

uint32_t stream_number(striker *s, const fault_site *at) {
    uint32_t share = (1U << SITE_KIND_SHIFT) / count_copies(s->sites->protect, s->sites->length);
    uint32_t instance = at->copy ? at->copy - 1U : is_stuck(s->values->fault_model) ? 0 : s->run;
    s->has_too_many |=
        (at->number & low_bits(SITE_KIND_SHIFT)) + (at->kind == SITE_SOURCE) >= share;
    return at->number + instance * share;
}

static wire chance(striker *s, node_kind kind, stream_purpose purpose, const fault_site *at,
                   uint32_t rate) {
    return netlist_add(s->net, kind, stream_id(purpose, stream_number(s, at)),
                       at->multiple * RATES_OF_A_MULTIPLE + rate, NULL, 0);
}

/* A two-state chain in each lane, whose first state is drawn from the steady state. */
static wire burst_mask(striker *s, const fault_site *at) {
    netlist *net = s->net;
    wire start = chance(s, NODE_HELD_CHANCE, PURPOSE_BURST_START, at, RATE_FAULT);
    wire enter = chance(s, NODE_CHANCE, PURPOSE_BURST_ENTER, at, RATE_BURST_ENTER);
    wire leave = chance(s, NODE_CHANCE, PURPOSE_BURST_LEAVE, at, RATE_BURST_LEAVE);
    /* The flip-flop holds the state XOR the first state, so that it can start at 0. */
    wire changed = netlist_state(net, NODE_REGISTER, 2, 0);
    wire has_changed = netlist_state_bits(net, changed).bits[0];
    wire in_burst = netlist_xor(net, has_changed, start);
    wire next = netlist_xor(net, has_changed, netlist_mux(net, in_burst, leave, enter));
    netlist_connect(net, changed, &next);
    return in_burst;
}

static wire mask_of(striker *s, const fault_site *at) {
    fault_model model = s->values->fault_model;
    if (s->is_target) {
        uint32_t n_runs = count_aimed_runs(s->sites, model);
        return netlist_and(s->net, s->is_target[at->ordinal * n_runs + s->run % n_runs], s->is_due);
    }
    if (model == FAULT_BURST)
        return burst_mask(s, at);
    if (!is_stuck(model))
        return chance(s, NODE_CHANCE, PURPOSE_FAULT, at, RATE_FAULT);
    bool is_one_chip = s->values->is_one_chip;
    wire mask =
        chance(s, NODE_HELD_CHANCE, is_one_chip ? PURPOSE_CHIP : PURPOSE_STUCK, at, RATE_FAULT);
    return is_one_chip ? netlist_add(s->net, NODE_SPREAD, 0, 0, &mask, 1) : mask;
}

wire strike(striker *s, wire w, const fault_site *at) {
    if (!at || !at->selected)
        return w;
    fault_model model = s->values->fault_model;
    wire mask = s->masks[at - s->sites->list.items] = mask_of(s, at);
    int table = IN_A ^ IN_B;
    if (model == FAULT_SET || model == FAULT_STUCK1)
        table = IN_A | IN_B;
    else if (model == FAULT_CLEAR || model == FAULT_STUCK0)
        table = IN_A & ~IN_B;
    /* Unfolded, so that the site keeps a node of its own. */
    return netlist_add(s->net, NODE_GATE, (uint32_t)table & TABLE_MASK, 0, (wire[3]){w, mask}, 3);
}

bool any_selected(const fault_site *sites, size_t n_sites) {
    for (size_t i = 0; i < n_sites; i++)
        if (sites[i].selected)
            return true;
    return false;
}

static bus add_input(netlist *net, const stochsim_input *input) {
    bus code = {.n_bits = input->n_bits};
    for (unsigned i = 0; i < code.n_bits; i++)
        code.bits[i] = netlist_add(net, NODE_INPUT, (uint32_t)net->n_inputs, i, NULL, 0);
    net->n_inputs++;
    return code;
}

/* A line for each value of the code. */
static const wire *decode(netlist *net, const bus *code) {
    wire *lines = ARENA_ARRAY(net->memory, wire, (size_t)1 << code->n_bits);
    if (!lines)
        return NULL;
    lines[0] = WIRE_1;
    for (size_t i = 0, n_lines = 1; i < code->n_bits; i++, n_lines *= 2) {
        for (size_t k = 0; k < n_lines; k++) {
            lines[n_lines + k] = netlist_and(net, lines[k], code->bits[i]);
            lines[k] = netlist_gate(net, IN_A & ~IN_B, lines[k], code->bits[i], WIRE_0);
        }
    }
    return lines;
}

/* Engines compare a shared number with a held one quickly, so this finds where that verdict turns.
 */
static wire is_in_cycle(netlist *net, const bus *cycle) {
    uint32_t clock = netlist_add_source(net, &(number_source){.kind = &CYCLE_SOURCE});
    bus now = {.n_bits = cycle->n_bits};
    for (unsigned i = 0; i < now.n_bits; i++)
        now.bits[i] = netlist_source_bit(net, clock, SOURCE_BITS - 1 - i);
    wire is_early = netlist_less(net, &now, cycle);
    return netlist_gate(net, IN_A & ~IN_B, netlist_delay(net, is_early, true), is_early, WIRE_0);
}

void aim_by_inputs(striker *s, const stochsim_input *target, const stochsim_input *cycle) {
    bus target_code = add_input(s->net, target), cycle_code = add_input(s->net, cycle);
    s->is_target = decode(s->net, &target_code);
    s->is_due = is_stuck(s->values->fault_model) ? WIRE_1 : is_in_cycle(s->net, &cycle_code);
}
