/* Estimates hardware by opening comparators and counters into gates. The unit is any gate of two
 * inputs, an inverter or a two-way multiplexer; another gate of three inputs counts as two. */
#include "sim/hardware/cost.h"

#include "sim/hardware/switching.h"
#include "sim/hardware/verilog.h"
#include "sim/netlist/arithmetic.h"
#include "sim/netlist/lower.h"
#include "sim/netlist/simplify.h"
#include "sim/sources/gates.h"
#include "sim/sources/wiring.h"

#include <string.h>

static unsigned gate_cost(const netlist *net, wire w) {
    return netlist_operands(net, w)[2] == WIRE_0 || is_multiplexer(net->nodes.items[w].index) ? 1
                                                                                              : 2;
}

static stochsim_status open_and_count(const netlist *closed, readout r, netlist *net, arena *memory,
                                      stochsim_cost *cost, stochsim_error *error) {
    netlist folded;
    TRY(netlist_fold(closed, &folded, memory, error));
    TRY(netlist_open(&folded, net, memory, error));
    if (r.length)
        add_readout(net, r);
    TRY(netlist_status(net, error));
    const uint32_t *n_readers = netlist_count_readers(net, memory);
    for (wire w = 0; n_readers && w < net->nodes.count; w++) {
        const node *n = &net->nodes.items[w];
        cost->gates += n_readers[w] && n->kind == NODE_GATE ? gate_cost(net, w) : 0;
        cost->flip_flops += n_readers[w] && n->kind == NODE_REGISTER ? node_state_bits(n) : 0;
    }
    return arena_status(memory, error);
}

stochsim_status add_logic_cost(const netlist *net, uint32_t length, stochsim_cost *cost,
                               stochsim_error *error) {
    arena memory = {0};
    stochsim_status status =
        open_and_count(net, (readout){.length = length}, &(netlist){0}, &memory, cost, error);
    arena_free(&memory);
    return status;
}

stochsim_status build_sources(const sequence *starts, size_t n_sources, uint32_t length,
                              netlist *net, arena *memory, stochsim_cost *cost,
                              stochsim_error *error) {
    netlist_start(net, memory, MAX_PRIMITIVES);
    source_gates maker = start_source_gates(net, length);
    bus *registers = ARENA_ARRAY(memory, bus, n_sources + 1);
    for (size_t i = 0; registers && i < n_sources; i++) {
        const number_source *source = starts[i].reader;
        if (!source->n_bits_used || source->is_outside)
            continue;
        maker.number = source->copy_of ? registers[source->copy_of - 1] : (bus){0};
        if (source->kind->make_gates)
            source->kind->make_gates(&starts[i], &maker);
        else
            cost->ideal_sources += !source->copy_of;
        registers[i] = maker.number;
        bool is_rewired = source->is_listed || is_wired(&source->wiring);
        APPEND(memory, net->outputs,
               is_rewired && maker.number.n_bits ? make_wiring_gates(net, source, &maker.number)
                                                 : maker.number);
    }
    return netlist_status(net, error);
}

static void charge_sources(const stochsim_cost *sources, stochsim_cost *cost) {
    cost->gates += sources->gates;
    cost->flip_flops += sources->flip_flops;
    cost->source_gates = sources->gates;
    cost->source_flip_flops = sources->flip_flops;
}

stochsim_status add_sources_cost(const sequence *starts, size_t n_sources, uint32_t length,
                                 stochsim_cost *cost, stochsim_error *error) {
    arena memory = {0};
    netlist net;
    stochsim_cost sources = {0};
    stochsim_status status = build_sources(starts, n_sources, length, &net, &memory, cost, error);
    if (status == STOCHSIM_OK)
        status = add_logic_cost(&net, 0, &sources, error);
    charge_sources(&sources, cost);
    arena_free(&memory);
    return status;
}

typedef struct {
    const stochsim_circuit *circuit;
    const settings *values;
    run_numbers run;
    size_t mask; /* An output that is made a mask even without `above`, or SIZE_MAX. */
    arena memory;
    stochsim_error *error;
} estimator;

/* Sets the gates, flip-flops and switching of logic that runs for n_cycles at a time. */
static stochsim_status measure(estimator *e, const netlist *net, uint32_t n_cycles, readout r,
                               stochsim_cost *cost) {
    faulted_circuit gates = {.circuit = e->circuit};
    run_numbers run = e->run;
    run.length = n_cycles;
    *cost = (stochsim_cost){0};
    TRY(open_and_count(net, r, &gates.net, &e->memory, cost, e->error));
    return count_toggles(&gates, &run, &cost->toggles_per_cycle, e->error);
}

/* A counter for each output bit. Its switching is that of a whole result. */
static stochsim_status measure_tallies(estimator *e, size_t output, stochsim_cost *voter) {
    netlist votes;
    uint32_t n_runs = e->values->protect.n_repeats;
    netlist_start(&votes, &e->memory, MAX_PRIMITIVES);
    for (; votes.n_fed_streams < e->circuit->outputs.items[output].n_bits; votes.n_fed_streams++)
        APPEND(&e->memory, votes.outputs,
               bus_of_wire(
                   netlist_add(&votes, NODE_STREAM, (uint32_t)votes.n_fed_streams, 0, NULL, 0)));
    TRY(measure(e, &votes, n_runs, (readout){.length = n_runs}, voter));
    voter->toggles_per_cycle *= n_runs;
    return STOCHSIM_OK;
}

/* The same for a register for each run's count, half of whose bits change, and their median. */
static stochsim_status measure_median(estimator *e, size_t output, stochsim_cost *voter) {
    gate_netlist median;
    TRY(voter_of_output(e->circuit, output, e->values->protect, e->run.length, &e->memory, &median,
                        e->error));
    TRY(measure(e, &median.net, 1, (readout){0}, voter));
    voter->flip_flops = median.net.n_fed_streams;
    voter->toggles_per_cycle += (double)voter->flip_flops / 2;
    return STOCHSIM_OK;
}

/* A circuit of one cycle stands still while it is repeated. */
static stochsim_status add_repeats(estimator *e, stochsim_cost *cost) {
    bool is_in_time = repeats_in_time(e->values->protect, e->run.length);
    stochsim_cost of_width[2][MAX_BUS_BITS + 1] = {{{0}}};
    cost->cycles *= e->values->protect.n_repeats;
    cost->toggles_per_cycle /= is_in_time ? (double)cost->cycles : 1;
    for (size_t o = 0; o < e->circuit->outputs.count; o++) {
        const stochsim_output *output = &e->circuit->outputs.items[o];
        stochsim_cost *voter = &of_width[output->is_kept][output->n_bits];
        if (!voter->flip_flops)
            TRY((is_in_time ? measure_tallies : measure_median)(e, o, voter));
        cost->gates += voter->gates;
        cost->flip_flops += voter->flip_flops;
        cost->toggles_per_cycle += voter->toggles_per_cycle / (double)cost->cycles;
    }
    return STOCHSIM_OK;
}

const stochsim_output *outputs_with_mask(const stochsim_circuit *circuit, size_t mask,
                                         arena *memory) {
    size_t n_outputs = circuit->outputs.count;
    stochsim_output *outputs = ARENA_ARRAY(memory, stochsim_output, n_outputs);
    if (!outputs)
        return NULL;
    memcpy(outputs, circuit->outputs.items, n_outputs * sizeof *outputs);
    if (mask < n_outputs && !outputs[mask].is_mask) {
        outputs[mask].is_mask = true;
        outputs[mask].above = stochsim_output_value(&outputs[mask], 1, 2);
    }
    return outputs;
}

/* Everything but the sources. */
static stochsim_status estimate_lane(estimator *e, stochsim_cost *cost) {
    const settings faultless = {.protect.is_tmr = e->values->protect.is_tmr,
                                .fault_sites = "default"};
    readout r = {.length = e->run.length,
                 .outputs = outputs_with_mask(e->circuit, e->mask, &e->memory)};
    TRY(arena_status(&e->memory, e->error));
    faulted_circuit protected;
    TRY(faults_insert(e->circuit, (fault_request){&faultless, e->run.length, .use = FOR_ONE_LANE},
                      &e->memory, &protected, e->error));
    TRY(measure(e, &protected.net, e->run.length, r, cost));
    cost->cycles = e->run.length;
    return e->values->protect.n_repeats ? add_repeats(e, cost) : STOCHSIM_OK;
}

static stochsim_shared_cost share_sources(const stochsim_cost *lane, const stochsim_cost *sources,
                                          uint64_t n_lanes) {
    double divisor = (double)n_lanes;
    return (stochsim_shared_cost){
        .lanes = n_lanes,
        .shared_gates = sources->gates,
        .shared_flip_flops = sources->flip_flops,
        .uncosted_sources = lane->ideal_sources,
        .shared_toggles_per_cycle = sources->toggles_per_cycle,
        .gates_per_lane = (double)lane->gates + (double)sources->gates / divisor,
        .flip_flops_per_lane = (double)lane->flip_flops + (double)sources->flip_flops / divisor,
        .toggles_per_lane_cycle = lane->toggles_per_cycle + sources->toggles_per_cycle / divisor};
}

static stochsim_status estimate(estimator *e, stochsim_cost *cost, stochsim_shared_cost *shared) {
    TRY(estimate_lane(e, cost));
    size_t n_sources = e->circuit->net.sources.count;
    sequence *starts = ARENA_ARRAY(&e->memory, sequence, n_sources);
    if (!starts)
        return NO_MEMORY(e->error);
    sequences_start(starts, e->circuit->net.sources.items, n_sources,
                    origin_of_block(&e->run, &(stochsim_block){0}, 0));
    /* Only the shared costs need the sources' switching, which takes most of the time. */
    if (!shared)
        return add_sources_cost(starts, n_sources, e->run.length, cost, e->error);
    netlist net;
    stochsim_cost sources;
    TRY(build_sources(starts, n_sources, e->run.length, &net, &e->memory, cost, e->error));
    TRY(measure(e, &net, e->run.length, (readout){0}, &sources));
    *shared = share_sources(cost, &sources, e->values->n_sharing_lanes);
    charge_sources(&sources, cost);
    return STOCHSIM_OK;
}

stochsim_status stochsim_estimate_mask_cost(const stochsim_circuit *circuit,
                                            const stochsim_options *options, size_t output,
                                            stochsim_cost *cost, stochsim_shared_cost *shared,
                                            stochsim_error *error) {
    estimator e = {
        .circuit = circuit,
        .values = &options->values,
        .run = {.seed = options->values.seed, .length = circuit_length(circuit, options)},
        .mask = output,
        .error = error};
    stochsim_status status = estimate(&e, cost, shared);
    arena_free(&e.memory);
    return status;
}

stochsim_status stochsim_estimate_shared_cost(const stochsim_circuit *circuit,
                                              const stochsim_options *options, stochsim_cost *cost,
                                              stochsim_shared_cost *shared, stochsim_error *error) {
    return stochsim_estimate_mask_cost(circuit, options, SIZE_MAX, cost, shared, error);
}

stochsim_status stochsim_estimate_cost(const stochsim_circuit *circuit,
                                       const stochsim_options *options, stochsim_cost *cost,
                                       stochsim_error *error) {
    return stochsim_estimate_shared_cost(circuit, options, cost, NULL, error);
}
