/* Estimates hardware by opening comparators and counters into gates. The unit is any gate of two
 * inputs, an inverter or a two-way multiplexer; another gate of three inputs counts as two. */
#include "sim/hardware/cost.h"

#include "sim/hardware/verilog.h"
#include "sim/netlist/arithmetic.h"
#include "sim/netlist/lower.h"
#include "sim/netlist/simplify.h"

#include <string.h>

enum {
    LANES = STOCHSIM_UNIT_LANES,
    SAMPLE_CYCLES = 256,
    MOST_SAMPLE_UNITS = 8,
    SAMPLE_NODES = 1 << 14
};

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

static void restart_on_random_inputs(reference_unit *unit, uint32_t run) {
    const stochsim_circuit *circuit = unit->faulted->circuit;
    unit_generator g = unit_generator_start((stream_key){unit->run.seed, 0, run}, 0,
                                            stream_id(PURPOSE_COST_INPUTS, 0));
    reference_restart(unit, (stochsim_block){.frame = run, .n_lanes = LANES});
    for (size_t i = 0; i < circuit->inputs.count; i++)
        for (size_t lane = 0; lane < LANES; lane++)
            unit->codes[i][lane] = unit_draw(&g) >> (32 - circuit->inputs.items[i].n_bits);
}

/* New inputs follow each other without a pause, which is all that switches a one-cycle design. */
static double count_toggles(reference_unit *unit, const uint32_t *n_readers, lane_bits *before) {
    const netlist *net = &unit->faulted->net;
    uint32_t n_cycles =
        SAMPLE_CYCLES * (uint32_t)MAX(MIN(SAMPLE_NODES / net->nodes.count, MOST_SAMPLE_UNITS), 1);
    uint32_t run_cycles = MIN(unit->run.length, SAMPLE_CYCLES);
    uint64_t n_toggles = 0;
    for (uint32_t cycle = 0; cycle <= n_cycles; cycle++) {
        if (cycle % run_cycles == 0)
            restart_on_random_inputs(unit, cycle / run_cycles);
        reference_step(unit);
        for (wire w = 0; cycle && w < net->nodes.count; w++)
            if (n_readers[w] && (net->nodes.items[w].kind == NODE_GATE ||
                                 net->nodes.items[w].kind == NODE_STATE_BIT))
                for (size_t lane = 0; lane < LANES; lane++)
                    n_toggles += before[w][lane] != unit->bits[w][lane];
        memcpy(before, unit->bits, net->nodes.count * sizeof *before);
    }
    return (double)n_toggles / LANES / n_cycles;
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

static stochsim_status estimate(faulted_circuit *gates, const run_numbers *run, arena *memory,
                                stochsim_cost *cost, stochsim_error *error) {
    netlist *net = &gates->net;
    TRY(open_and_count(&gates->circuit->net, run->length, net, memory, cost, error));
    const uint32_t *n_readers = netlist_count_readers(net, memory);
    lane_bits *before = ARENA_ARRAY(memory, lane_bits, net->nodes.count);
    reference_unit unit = reference_new(gates, run, memory);
    if (!n_readers || memory->failed)
        return NO_MEMORY(error);
    restart_on_random_inputs(&unit, 0);
    add_sources_cost(unit.sequences, net->sources.count, run->length, cost);
    cost->toggles_per_cycle = count_toggles(&unit, n_readers, before);
    return STOCHSIM_OK;
}

stochsim_status stochsim_estimate_cost(const stochsim_circuit *circuit,
                                       const stochsim_options *options, stochsim_cost *cost,
                                       stochsim_error *error) {
    arena memory = {0};
    faulted_circuit gates = {.circuit = circuit};
    run_numbers run = {options->values.seed, options->values.lfsr_starts,
                       .length = circuit_length(circuit, options)};
    *cost = (stochsim_cost){.cycles = run.length};
    stochsim_status status = estimate(&gates, &run, &memory, cost, error);
    arena_free(&memory);
    return status;
}
