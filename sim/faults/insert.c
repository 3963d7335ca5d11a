#include "sim/faults/insert.h"

#include "sim/faults/comparison.h"
#include "sim/faults/feeds.h"
#include "sim/faults/outputs.h"
#include "sim/netlist/arithmetic.h"
#include "sim/netlist/rewrite.h"

#include <string.h>

enum { MOST_REPEATED_NODES = 1 << 23 };

typedef struct {
    faulted_circuit *result;
    const stochsim_circuit *circuit;
    fault_request request;
    striker striker;
    arena scratch;
    uint32_t n_copies, copy;
    bool is_in_time;
    wire is_first_cycle; /* Of a repeat in time. */

    /* What is copied: the circuit's netlist, or its lowered form if some gate takes faults. */
    const netlist *body;
    const wire *body_wires; /* NULL, or the place there of each of the circuit's wires. */
    /* By the body's nodes: 1 + a selected site of this copy, 1 + the stream that feeds it, or 0. */
    uint32_t *site_at, *gate_at, *stream_at;
    wire *first_copy;
    bus *values;
    uint32_t *sources;
} inserter;

static wire in_body(const inserter *in, wire w) {
    return in->body_wires ? in->body_wires[w] : w;
}

static const fault_site *site_in(const inserter *in, const uint32_t *places, wire w) {
    return places[w] ? &in->result->sites.list.items[places[w] - 1] : NULL;
}

static bool state_is_faulty(const netlist_rewrite *pass, wire state) {
    const inserter *in = pass->context;
    for (unsigned i = 0; i < node_state_bits(&pass->from->nodes.items[state]); i++)
        if (in->site_at[state + 1 + i])
            return true;
    return false;
}

/* Each run of a repeat in time has the number of the first. */
static wire source_bit(inserter *in, const node *n) {
    netlist *net = &in->result->net;
    wire bit = netlist_add(net, NODE_SOURCE, in->sources[n->index], n->detail, NULL, 0),
         flip_flop = WIRE_0;
    if (!in->is_in_time)
        return bit;
    bit = netlist_mux(net, in->is_first_cycle, bit, bus_of_flip_flops(net, 1, &flip_flop).bits[0]);
    netlist_connect(net, flip_flop, &bit);
    return bit;
}

static wire copy_node(netlist_rewrite *pass, wire old, const wire *operands) {
    inserter *in = pass->context;
    const node *nodes = pass->from->nodes.items, *n = &nodes[old];
    if (n->kind == NODE_INPUT && in->values[n->index].n_bits)
        return in->values[n->index].bits[n->detail];
    if (n->kind == NODE_SOURCE)
        return source_bit(in, n);
    if (n->kind == NODE_STATE_BIT && in->is_in_time)
        return nodes[n->index].detail >> n->detail & 1U ? WIRE_1 : WIRE_0;
    if (node_has_state(n) && state_is_faulty(pass, old))
        return netlist_state(pass->to, NODE_REGISTER, n->index, n->detail);
    if (n->kind == NODE_GATE && in->site_at[old])
        return strike(&in->striker, operands[0], site_in(in, in->site_at, old));
    return rewrite_copy(pass, old, operands);
}

static wire replace_node(netlist_rewrite *pass, wire old, const wire *operands) {
    inserter *in = pass->context;
    wire fed[3] = {WIRE_0};
    if (in->copy && in->first_copy[old])
        return in->first_copy[old];
    if (in->stream_at[old]) {
        fed[0] = netlist_add(pass->to, NODE_STREAM, in->stream_at[old] - 1, 0, NULL, 0);
        operands = fed;
    }
    return strike(&in->striker, copy_node(pass, old, operands), site_in(in, in->gate_at, old));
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
        next.bits[i] = strike(&in->striker, next.bits[i], site_in(in, in->site_at, old + 1 + i));
    netlist_connect(pass->to, pass->map[old], bus_clamp(pass->to, &next, n->index - 1).bits);
}

static void choose_body(inserter *in) {
    const site_map *sites = &in->result->sites;
    in->body = &in->circuit->net;
    EACH (s, sites->list) {
        if (s->selected && s->kind == SITE_GATE) {
            in->body = &sites->lowered.net;
            in->body_wires = sites->lowered.map;
        }
    }
}

static void place_sites(inserter *in) {
    const site_map *sites = &in->result->sites;
    memset(in->site_at, 0, in->body->nodes.count * sizeof *in->site_at);
    memset(in->gate_at, 0, in->body->nodes.count * sizeof *in->gate_at);
    for (uint32_t i = 0; i < sites->list.count; i++) {
        const fault_site *s = &sites->list.items[i];
        if (!s->selected || (s->copy && s->copy != in->copy + 1))
            continue;
        if (s->kind == SITE_GATE)
            in->gate_at[s->node] = i + 1;
        else if (s->kind == SITE_WIRE || s->kind == SITE_STATE)
            in->site_at[in_body(in, s->node)] = i + 1;
    }
}

static value_loading loading_of(fault_request request) {
    if (request.use == FOR_SIGNAL)
        return LOADED_EACH_SAMPLE;
    if (request.use == FOR_SIMULATION)
        return LOADED_ON_CHANGE;
    return request.length == 1 ? LOADED_EACH_CYCLE : LOADED_ONCE;
}

/* The copies of TMR share these, and each run of a repeat has its own. */
static void make_feeds(inserter *in, uint32_t *sources) {
    netlist *net = &in->result->net;
    for (uint32_t i = 0; i < in->circuit->inputs.count; i++)
        in->values[i] = strike_value(&in->striker, i, loading_of(in->request));
    in->sources = sources;
    for (uint32_t i = 0; i < in->circuit->net.sources.count && !netlist_failed(net); i++) {
        sources[i] = follow_register(net, sources, i);
        if (!has_source_faults(&in->result->sites, i))
            continue;
        if (in->copy && !is_stuck(in->request.values->fault_model)) {
            number_source again = net->sources.items[i];
            again.original = i + 1;
            sources[i] = netlist_add_source(net, &again);
        }
        if (!netlist_failed(net))
            strike_source(&in->striker, i, &net->sources.items[sources[i]]);
    }
}

/* `wires` go by output, then copy. */
static void make_copies(inserter *in, netlist_rewrite *pass, uint32_t *sources, wire *map,
                        bus *wires) {
    const stochsim_circuit *circuit = in->circuit;
    bool is_tmr = in->request.values->protect.is_tmr;
    for (in->copy = 0; in->copy < in->n_copies && !netlist_failed(pass->to); in->copy++) {
        in->striker.run = is_tmr ? 0 : in->copy;
        if (!in->copy || is_tmr)
            place_sites(in);
        if (!in->copy || !is_tmr)
            make_feeds(in, sources + in->copy * circuit->net.sources.count);
        rewrite_nodes(pass);
        for (size_t o = 0; o < circuit->outputs.count; o++)
            wires[o * in->n_copies + in->copy] = rewrite_map_bus(pass, &in->body->outputs.items[o]);
        for (wire w = 0; !in->copy && w < circuit->net.nodes.count; w++)
            map[w] = pass->map[in_body(in, w)];
        EACH (input, circuit->inputs)
            if (input->is_stream && is_tmr)
                in->first_copy[in_body(in, circuit->sites.items[input->wire].node)] =
                    map[circuit->sites.items[input->wire].node];
    }
}

static stochsim_status finish_outputs(inserter *in, const bus *wires, wire *map,
                                      stochsim_error *error) {
    faulted_circuit *result = in->result;
    arena *memory = result->net.memory;
    bus *streams = ARENA_ARRAY(memory, bus, in->circuit->outputs.count);
    if (!streams)
        return NO_MEMORY(error);
    for (size_t o = 0; o < in->circuit->outputs.count; o++) {
        bus counted;
        const bus *own = &in->circuit->net.outputs.items[o];
        TRY(finish_output(&in->striker, o, in->request.use != FOR_ONE_LANE,
                          wires + o * in->n_copies, &streams[o], &counted, error));
        APPEND(memory, result->net.outputs, counted);
        result->has_faulty_counter |= memcmp(&counted, &streams[o], sizeof counted) != 0;
        for (unsigned i = 0; i < own->n_bits; i++)
            map[own->bits[i]] = own->bits[i] > WIRE_1 ? streams[o].bits[i] : own->bits[i];
    }
    result->streams = streams;
    if (in->striker.has_too_many)
        return INVALID(
            error,
            "%s has too many sites for %u copies or runs; the limit is 2^24 of a kind in all",
            in->circuit->name, in->n_copies);
    return netlist_status(&result->net, error);
}

static stochsim_status add_aiming_inputs(inserter *in, stochsim_error *error) {
    faulted_circuit *result = in->result;
    arena *memory = result->net.memory;
    uint64_t n_targets = (uint64_t)result->sites.n_selected *
                         count_aimed_runs(&result->sites, in->request.values->fault_model);
    if (n_targets > 1U << SITE_KIND_SHIFT)
        return INVALID(error, "upsets take up to 2^24 sites, counting each run of a repeat");
    stochsim_input target = {"target", .n_bits = MAX(bits_for(n_targets - (n_targets > 0)), 1)};
    stochsim_input cycle = {
        "cycle", .n_bits = MAX(bits_for(MAX(result->own_cycles, in->request.length) - 1), 1)};
    stochsim_circuit *extended = ARENA_ARRAY(memory, stochsim_circuit, 1);
    if (!extended)
        return NO_MEMORY(error);
    extended->name = in->circuit->name;
    EACH (input, in->circuit->inputs)
        APPEND(memory, extended->inputs, *input);
    APPEND(memory, extended->inputs, target);
    APPEND(memory, extended->inputs, cycle);
    result->circuit = extended;
    aim_by_inputs(&in->striker, &target, &cycle);
    return netlist_status(&result->net, error);
}

static stochsim_status rewrite_circuit(inserter *in, arena *memory, stochsim_error *error) {
    faulted_circuit *result = in->result;
    const stochsim_circuit *circuit = in->circuit;
    choose_body(in);
    size_t n_nodes = in->body->nodes.count;
    if (in->n_copies > TMR_COPIES && n_nodes > MOST_REPEATED_NODES / in->n_copies)
        return INVALID(error,
                       "repeat:%u of %s needs more than 2^23 primitives, as each run of more than "
                       "one cycle has its own",
                       in->n_copies, circuit->name);
    wire *map = ARENA_ARRAY(memory, wire, circuit->net.nodes.count);
    uint32_t *sources = ARENA_ARRAY(memory, uint32_t, in->n_copies * circuit->net.sources.count);
    bus *wires = ARENA_ARRAY(&in->scratch, bus, in->n_copies * circuit->outputs.count);
    result->site_masks = in->striker.masks = ARENA_ARRAY(memory, wire, result->sites.list.count);
    in->site_at = ARENA_ARRAY(&in->scratch, uint32_t, n_nodes);
    in->gate_at = ARENA_ARRAY(&in->scratch, uint32_t, n_nodes);
    in->stream_at = ARENA_ARRAY(&in->scratch, uint32_t, n_nodes);
    in->first_copy = ARENA_ARRAY(&in->scratch, wire, n_nodes);
    in->values = ARENA_ARRAY(&in->scratch, bus, circuit->inputs.count);
    netlist_rewrite pass = {in->body,     &result->net,  NULL,
                            replace_node, connect_state, .context = in};
    rewrite_start(&pass, memory);
    if (memory->failed || in->scratch.failed)
        return NO_MEMORY(error);
    const stream_taps *taps = in->request.taps;
    result->net.n_fed_streams = taps->fed.count;
    for (uint32_t i = 0; i < taps->fed.count; i++)
        in->stream_at[in_body(in, circuit->sites.items[taps->fed.items[i]].node)] = i + 1;
    if (has_upsets(in->request))
        TRY(add_aiming_inputs(in, error));
    if (in->is_in_time)
        in->is_first_cycle = netlist_delay(&result->net, WIRE_0, true);
    make_copies(in, &pass, sources, map, wires);
    arena_release(memory, pass.map);
    TRY(netlist_status(&result->net, error));
    result->map = map;
    result->sources_of_runs = sources;
    TRY(finish_outputs(in, wires, map, error));
    if (in->request.use != FOR_COMPARED_UPSETS)
        return STOCHSIM_OK;
    return add_comparison(&result->sites, result->streams, &result->net, error);
}

static stochsim_status check_request(fault_request request, stochsim_error *error) {
    const settings *values = request.values;
    if (values->is_one_chip && values->tries_both_stucks)
        return INVALID(error, "stuck-at tries one fault at a time, and fault-scope chip is for "
                              "faults at a rate; leave out fault-scope");
    if (values->is_one_chip && !is_stuck(values->fault_model))
        return INVALID(
            error, "fault-scope chip is for faults that stay; use fault-model stuck0 or stuck1");
    if (values->protect.n_repeats && request.use != FOR_RUN && request.use != FOR_VARIANTS &&
        !has_upsets(request))
        return INVALID(error, "protect repeat votes on the counts of whole runs, so it has no "
                              "single stream to trace, export or advance; tmr has");
    return STOCHSIM_OK;
}

stochsim_status faults_insert(const stochsim_circuit *circuit, fault_request request, arena *memory,
                              faulted_circuit *result, stochsim_error *error) {
    const stream_taps none = {0};
    protection protect = request.values->protect;
    request.taps = request.taps ? request.taps : &none;
    *result = (faulted_circuit){circuit, circuit->net,
                                .sites = {circuit, protect, request.length, .memory = memory},
                                .streams = circuit->net.outputs.items};
    TRY(check_request(request, error));
    TRY(has_faults(request)
            ? sites_select(circuit, request.values, request.length, memory, &result->sites, error)
            : sites_check(circuit, request.values, request.length, error));
    inserter in = {result,
                   circuit,
                   request,
                   {&result->net, &result->sites, .values = request.values},
                   .n_copies = count_copies(protect, request.length),
                   .is_in_time = repeats_in_time(protect, request.length)};
    result->own_cycles = in.is_in_time ? protect.n_repeats : 0;
    bool is_changed = has_faults(request) || request.taps->fed.count || protect.is_tmr ||
                      protect.n_repeats || circuit->summary.n_kept;
    stochsim_status status = is_changed ? rewrite_circuit(&in, memory, error) : STOCHSIM_OK;
    arena_free(&in.scratch);
    TRY(status);
    EACH (watched, request.taps->watched)
        APPEND(memory, result->net.probes,
               faulted_wire(result, circuit->sites.items[*watched].node));
    EACH (source, result->net.sources)
        result->depends_on_length |= source_depends_on_length(source);
    return arena_status(memory, error);
}

stochsim_status stochsim_check(const stochsim_circuit *circuit, const stochsim_options *options,
                               stochsim_error *error) {
    fault_request request = {&options->values, .length = circuit_length(circuit, options)};
    arena memory = {0};
    faulted_circuit faulted;
    stochsim_status status = faults_insert(circuit, request, &memory, &faulted, error);
    if (status == STOCHSIM_OK)
        status = run_numbers_from(request.values, &faulted.sites.multiples, request.length,
                                  &(run_numbers){0}, error);
    arena_free(&memory);
    return status;
}
