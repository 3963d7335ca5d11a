/* Estimates hardware by opening comparators and counters into gates. The unit is any gate of two
 * inputs, an inverter or a two-way multiplexer; another gate of three inputs counts as two. */
#include "sim/hardware/cost.h"

#include "sim/hardware/switching.h"
#include "sim/hardware/verilog.h"
#include "sim/netlist/arithmetic.h"
#include "sim/netlist/lower.h"
#include "sim/netlist/simplify.h"
#include "sim/sources/gates.h"

/* Each output becomes its ones counter. A run of one cycle needs only a register. */
static void add_counters(netlist *net, uint32_t length) {
    for (size_t o = 0; o < net->outputs.count; o++) {
        bus *output = &net->outputs.items[o];
        wire flip_flops[MAX_BUS_BITS];
        bus count =
            bus_of_flip_flops(net, MIN(counter_bits(output, length), MAX_BUS_BITS), flip_flops);
        bus sum = length > 1 ? bus_add(net, &count, output, WIRE_0) : *output;
        for (unsigned i = 0; i < count.n_bits; i++)
            netlist_connect(net, flip_flops[i], &sum.bits[i]);
        *output = count;
    }
}

static unsigned gate_cost(const netlist *net, wire w) {
    return netlist_operands(net, w)[2] == WIRE_0 || is_multiplexer(net->nodes.items[w].index) ? 1
                                                                                              : 2;
}

void add_sources_cost(const sequence *starts, size_t n_sources, uint32_t length,
                      stochsim_cost *cost) {
    unsigned cycle_bits = bits_for(length - 1);
    bool has_cycle = false;
    for (size_t i = 0; i < n_sources; i++) {
        const number_source *source = starts[i].source;
        if (source->n_bits_used && !source->is_outside)
            cost->ideal_sources +=
                !source->kind->add_cost || !source->kind->add_cost(&starts[i], cycle_bits, cost);
        has_cycle |= source_reads_cycle(source);
    }
    cost->source_flip_flops += has_cycle ? cycle_bits : 0;
    cost->source_gates += has_cycle ? 2 * cycle_bits : 0;
    cost->gates += cost->source_gates;
    cost->flip_flops += cost->source_flip_flops;
}

static stochsim_status open_and_count(const netlist *closed, uint32_t length, netlist *net,
                                      arena *memory, stochsim_cost *cost, stochsim_error *error) {
    netlist folded;
    TRY(netlist_fold(closed, &folded, memory, error));
    TRY(netlist_open(&folded, net, memory, error));
    if (length)
        add_counters(net, length);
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
    stochsim_status status = open_and_count(net, length, &(netlist){0}, &memory, cost, error);
    arena_free(&memory);
    return status;
}

typedef struct {
    const stochsim_circuit *circuit;
    const settings *values;
    run_numbers run;
    sequence *starts;
    arena memory;
    stochsim_error *error;
} estimator;

/* Sets the gates, flip-flops and switching of logic that runs for n_cycles at a time. */
static stochsim_status measure(estimator *e, const netlist *net, uint32_t n_cycles, bool is_counted,
                               stochsim_cost *cost) {
    faulted_circuit gates = {.circuit = e->circuit};
    run_numbers run = e->run;
    run.length = n_cycles;
    *cost = (stochsim_cost){0};
    TRY(open_and_count(net, is_counted ? n_cycles : 0, &gates.net, &e->memory, cost, e->error));
    return count_toggles(&gates, &run, &cost->toggles_per_cycle, e->error);
}

/* A counter for each output bit. Its switching is that of a whole result. */
static stochsim_status measure_tallies(estimator *e, const bus *output, stochsim_cost *voter) {
    netlist votes;
    uint32_t n_runs = e->values->protect.n_repeats;
    netlist_start(&votes, &e->memory, MAX_PRIMITIVES);
    for (; votes.n_fed_streams < output->n_bits; votes.n_fed_streams++)
        APPEND(&e->memory, votes.outputs,
               bus_of_wire(
                   netlist_add(&votes, NODE_STREAM, (uint32_t)votes.n_fed_streams, 0, NULL, 0)));
    TRY(measure(e, &votes, n_runs, true, voter));
    voter->toggles_per_cycle *= n_runs;
    return STOCHSIM_OK;
}

/* The same for a register for each run's count, half of whose bits change, and their median. */
static stochsim_status measure_median(estimator *e, const bus *output, stochsim_cost *voter) {
    gate_netlist median;
    TRY(voter_of_output(output, e->values->protect, e->run.length, &e->memory, &median, e->error));
    TRY(measure(e, &median.net, 1, false, voter));
    voter->flip_flops = median.net.n_fed_streams;
    voter->toggles_per_cycle += (double)voter->flip_flops / 2;
    return STOCHSIM_OK;
}

/* A circuit of one cycle stands still while it is repeated. */
static stochsim_status add_repeats(estimator *e, stochsim_cost *cost) {
    bool is_in_time = repeats_in_time(e->values->protect, e->run.length);
    stochsim_cost of_width[MAX_BUS_BITS + 1] = {{0}};
    cost->cycles *= e->values->protect.n_repeats;
    cost->toggles_per_cycle /= is_in_time ? (double)cost->cycles : 1;
    EACH (output, e->circuit->net.outputs) {
        stochsim_cost *voter = &of_width[output->n_bits];
        if (!voter->flip_flops)
            TRY((is_in_time ? measure_tallies : measure_median)(e, output, voter));
        cost->gates += voter->gates;
        cost->flip_flops += voter->flip_flops;
        cost->toggles_per_cycle += voter->toggles_per_cycle / (double)cost->cycles;
    }
    return STOCHSIM_OK;
}

static stochsim_status estimate_lane(estimator *e, stochsim_cost *cost) {
    const netlist *own = &e->circuit->net;
    const settings faultless = {.protect.is_tmr = e->values->protect.is_tmr,
                                .fault_sites = "default"};
    faulted_circuit protected;
    TRY(faults_insert(e->circuit, (fault_request){&faultless, .length = e->run.length}, &e->memory,
                      &protected, e->error));
    TRY(measure(e, &protected.net, e->run.length, true, cost));
    cost->cycles = e->run.length;
    if (e->values->protect.n_repeats)
        TRY(add_repeats(e, cost));
    e->starts = ARENA_ARRAY(&e->memory, sequence, own->sources.count);
    if (!e->starts)
        return NO_MEMORY(e->error);
    sequences_start(e->starts, own->sources.items, own->sources.count,
                    origin_of_block(&e->run, &(stochsim_block){0}, 0));
    add_sources_cost(e->starts, own->sources.count, e->run.length, cost);
    return STOCHSIM_OK;
}

static stochsim_status share_sources(estimator *e, const stochsim_cost *lane,
                                     stochsim_shared_cost *shared) {
    netlist net;
    netlist_start(&net, &e->memory, MAX_PRIMITIVES);
    source_gates maker = start_source_gates(&net, e->run.length);
    *shared = (stochsim_shared_cost){.lanes = e->values->n_sharing_lanes};
    for (size_t i = 0; i < e->circuit->net.sources.count; i++) {
        const number_source *source = e->starts[i].source;
        if (!source->n_bits_used || source->is_outside)
            continue;
        maker.number = (bus){0};
        if (source->kind->make_gates)
            source->kind->make_gates(&e->starts[i], &maker);
        shared->uncosted_sources += !maker.number.n_bits;
        APPEND(&e->memory, net.outputs, maker.number);
    }
    stochsim_cost sources;
    TRY(netlist_status(&net, e->error));
    TRY(measure(e, &net, e->run.length, false, &sources));
    double n_lanes = (double)shared->lanes;
    shared->shared_gates = sources.gates;
    shared->shared_flip_flops = sources.flip_flops;
    shared->shared_toggles_per_cycle = sources.toggles_per_cycle;
    shared->gates_per_lane =
        (double)(lane->gates - lane->source_gates) + (double)sources.gates / n_lanes;
    shared->flip_flops_per_lane =
        (double)(lane->flip_flops - lane->source_flip_flops) + (double)sources.flip_flops / n_lanes;
    shared->toggles_per_lane_cycle = lane->toggles_per_cycle + sources.toggles_per_cycle / n_lanes;
    return STOCHSIM_OK;
}

stochsim_status stochsim_estimate_shared_cost(const stochsim_circuit *circuit,
                                              const stochsim_options *options, stochsim_cost *cost,
                                              stochsim_shared_cost *shared, stochsim_error *error) {
    const settings *values = &options->values;
    estimator e = {circuit,
                   values,
                   {.seed = values->seed, .length = circuit_length(circuit, options)},
                   .error = error};
    stochsim_status status = estimate_lane(&e, cost);
    if (status == STOCHSIM_OK && shared)
        status = share_sources(&e, cost, shared);
    arena_free(&e.memory);
    return status;
}

stochsim_status stochsim_estimate_cost(const stochsim_circuit *circuit,
                                       const stochsim_options *options, stochsim_cost *cost,
                                       stochsim_error *error) {
    return stochsim_estimate_shared_cost(circuit, options, cost, NULL, error);
}
