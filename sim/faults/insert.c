#include "sim/faults/insert.h"

#include "sim/netlist/arithmetic.h"
#include "sim/netlist/rewrite.h"
#include "sim/sources/generator.h"

#include <string.h>

typedef struct {
    faulted_circuit *result;
    fault_model model;
    uint32_t length;
    wire *site_masks;
    uint32_t *stream_at; /* For each of the circuit's nodes, 1 + the stream that feeds it, or 0. */
    uint32_t *site_at;   /* For each of the circuit's nodes, 1 + its selected site, or 0. */
} inserter;

static wire chance(netlist *net, node_kind kind, stream_purpose purpose, uint32_t site_number,
                   uint32_t rate) {
    return netlist_add(net, kind, stream_id(purpose, site_number), rate, NULL, 0);
}

/* A two-state chain in each lane, whose first state is drawn from the steady state. */
static wire burst_mask(netlist *net, uint32_t number) {
    wire start = chance(net, NODE_HELD_CHANCE, PURPOSE_BURST_START, number, RATE_FAULT);
    wire enter = chance(net, NODE_CHANCE, PURPOSE_BURST_ENTER, number, RATE_BURST_ENTER);
    wire leave = chance(net, NODE_CHANCE, PURPOSE_BURST_LEAVE, number, RATE_BURST_LEAVE);
    /* The flip-flop holds the state XOR the first state, so that it can start at 0. */
    wire changed = netlist_state(net, NODE_REGISTER, 2, 0);
    wire has_changed = netlist_state_bits(net, changed).bits[0];
    wire in_burst = netlist_xor(net, has_changed, start);
    wire next = netlist_xor(net, has_changed, netlist_mux(net, in_burst, leave, enter));
    netlist_connect(net, changed, &next);
    return in_burst;
}

static wire apply_fault(inserter *in, wire w, size_t site_index) {
    netlist *net = &in->result->net;
    uint32_t number = in->result->sites.items[site_index].number;
    wire mask;
    if (in->model == FAULT_BURST)
        mask = burst_mask(net, number);
    else if (in->model == FAULT_STUCK0 || in->model == FAULT_STUCK1)
        mask = chance(net, NODE_HELD_CHANCE, PURPOSE_STUCK, number, RATE_FAULT);
    else
        mask = chance(net, NODE_CHANCE, PURPOSE_FAULT, number, RATE_FAULT);
    in->site_masks[site_index] = mask;
    int table = IN_A ^ IN_B;
    if (in->model == FAULT_SET || in->model == FAULT_STUCK1)
        table = IN_A | IN_B;
    else if (in->model == FAULT_CLEAR || in->model == FAULT_STUCK0)
        table = IN_A & ~IN_B;
    /* Unfolded, so that the site keeps a node of its own. */
    return netlist_add(net, NODE_GATE, (uint32_t)table & TABLE_MASK, 0, (wire[3]){w, mask}, 3);
}

static bool state_is_faulty(const netlist_rewrite *pass, wire state) {
    const inserter *in = pass->context;
    for (unsigned i = 0; i < node_state_bits(&pass->from->nodes.items[state]); i++)
        if (in->site_at[state + 1 + i])
            return true;
    return false;
}

static wire replace_node(netlist_rewrite *pass, wire old, const wire *operands) {
    inserter *in = pass->context;
    const node *n = &pass->from->nodes.items[old];
    wire fed[3] = {WIRE_0};
    if (in->stream_at[old]) {
        fed[0] = netlist_add(pass->to, NODE_STREAM, in->stream_at[old] - 1, 0, NULL, 0);
        operands = fed;
    }
    if (n->kind == NODE_GATE && in->site_at[old])
        return apply_fault(in, operands[0], in->site_at[old] - 1);
    if (node_has_state(n) && state_is_faulty(pass, old))
        return netlist_state(pass->to, NODE_REGISTER, n->index, n->detail);
    return rewrite_copy(pass, old, operands);
}

/* A faulty state is plain binary: updated, then faulted, then clamped to the top state. */
static void connect_state(netlist_rewrite *pass, wire old, const wire *operands) {
    inserter *in = pass->context;
    const node *n = &pass->from->nodes.items[old];
    if (!state_is_faulty(pass, old)) {
        rewrite_connect(pass, old, operands);
        return;
    }
    bus next = netlist_state_bits(pass->to, pass->map[old]);
    if (n->kind == NODE_COUNTER)
        next = bus_counter_step(pass->to, &next, n->index - 1, operands[0], operands[1]);
    else
        memcpy(next.bits, operands, next.n_bits * sizeof *operands);
    for (unsigned i = 0; i < next.n_bits; i++)
        if (in->site_at[old + 1 + i])
            next.bits[i] = apply_fault(in, next.bits[i], in->site_at[old + 1 + i] - 1);
    netlist_connect(pass->to, pass->map[old], bus_clamp(pass->to, &next, n->index - 1).bits);
}

/* Builds an output's ones counter from flip-flops, which take faults. The output then shows the
 * clamped total in the last cycle and 0 before, so counting it gives that total. */
static stochsim_status fault_counter(inserter *in, size_t first_site, stochsim_error *error) {
    faulted_circuit *result = in->result;
    netlist *net = &result->net;
    const fault_site *sites = &result->sites.items[first_site];
    bus *output = &net->outputs.items[sites->output];
    bus count = {.n_bits = counter_bits(output, in->length)};
    bool any_selected = false;
    for (unsigned i = 0; i < count.n_bits; i++)
        any_selected |= sites[i].selected;
    if (!any_selected)
        return STOCHSIM_OK;
    if (count.n_bits > MAX_BUS_BITS)
        return INVALID(error, "counter faults need a counter of at most %d bits, but %s has %u",
                       MAX_BUS_BITS, result->circuit->outputs.items[sites->output].name,
                       count.n_bits);
    result->has_faulty_counter = true;
    wire flip_flops[MAX_BUS_BITS];
    count = bus_of_flip_flops(net, count.n_bits, flip_flops);
    bus sum = bus_add(net, &count, output, WIRE_0);
    for (unsigned i = 0; i < count.n_bits; i++) {
        count.bits[i] =
            sites[i].selected ? apply_fault(in, sum.bits[i], first_site + i) : sum.bits[i];
        netlist_connect(net, flip_flops[i], &count.bits[i]);
    }
    uint32_t clock = netlist_add_source(net, &(number_source){.kind = &LAST_CYCLE_SOURCE});
    wire is_last_cycle = netlist_source_bit(net, clock, 0);
    *output = bus_clamp(net, &count, in->length * low_bits(output->n_bits));
    for (unsigned i = 0; i < output->n_bits; i++)
        output->bits[i] = netlist_and(net, output->bits[i], is_last_cycle);
    return netlist_status(net, error);
}

static stochsim_status rewrite_circuit(inserter *in, const stream_taps *taps, arena *memory,
                                       stochsim_error *error) {
    faulted_circuit *result = in->result;
    const stochsim_circuit *circuit = result->circuit;
    result->site_masks = in->site_masks = ARENA_ARRAY(memory, wire, result->sites.count);
    in->site_at = ARENA_ARRAY(memory, uint32_t, circuit->net.nodes.count);
    in->stream_at = ARENA_ARRAY(memory, uint32_t, circuit->net.nodes.count);
    bus *streams = ARENA_ARRAY(memory, bus, circuit->outputs.count);
    if (memory->failed)
        return NO_MEMORY(error);
    for (uint32_t i = 0; i < result->sites.count; i++)
        if (result->sites.items[i].selected && result->sites.items[i].kind != SITE_COUNTER)
            in->site_at[result->sites.items[i].node] = i + 1;
    for (uint32_t i = 0; i < taps->fed.count; i++)
        in->stream_at[circuit->sites.items[taps->fed.items[i]].node] = i + 1;

    netlist_rewrite pass = {&circuit->net, &result->net,  NULL,
                            replace_node,  connect_state, .context = in};
    TRY(rewrite_run(&pass, memory, error));
    arena_release(memory, in->site_at);
    arena_release(memory, in->stream_at);
    result->map = pass.map;
    result->net.n_fed_streams = taps->fed.count;
    result->streams =
        memcpy(streams, result->net.outputs.items, circuit->outputs.count * sizeof(bus));
    for (size_t i = 0; i < result->sites.count; i++)
        if (result->sites.items[i].kind == SITE_COUNTER && result->sites.items[i].bit == 0)
            TRY(fault_counter(in, i, error));
    return STOCHSIM_OK;
}

stochsim_status faults_insert(const stochsim_circuit *circuit, const settings *values,
                              uint32_t length, const stream_taps *taps, arena *memory,
                              faulted_circuit *result, stochsim_error *error) {
    const stream_taps none = {0};
    taps = taps ? taps : &none;
    *result = (faulted_circuit){circuit, circuit->net, .streams = circuit->net.outputs.items};
    if (values->fault_rate > 0)
        TRY(sites_select(circuit, values, length, memory, &result->sites, error));
    else
        TRY(sites_check(circuit, values, length, error));
    if (result->sites.count || taps->fed.count)
        TRY(rewrite_circuit(&(inserter){result, values->fault_model, .length = length}, taps,
                            memory, error));
    EACH (watched, taps->watched)
        APPEND(memory, result->net.probes,
               faulted_wire(result, circuit->sites.items[*watched].node));
    EACH (source, result->net.sources)
        result->depends_on_length |= source_depends_on_length(source);
    return arena_status(memory, error);
}

stochsim_status stochsim_check(const stochsim_circuit *circuit, const stochsim_options *options,
                               stochsim_error *error) {
    uint32_t length = circuit_length(circuit, options);
    TRY(run_numbers_from(&options->values, length, &(run_numbers){0}, error));
    arena memory = {0};
    faulted_circuit faulted;
    stochsim_status status =
        faults_insert(circuit, &options->values, length, NULL, &memory, &faulted, error);
    arena_free(&memory);
    return status;
}
