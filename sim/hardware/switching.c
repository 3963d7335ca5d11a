#include "sim/hardware/switching.h"

#include "sim/engines/reference/reference.h"

#include <string.h>

enum {
    LANES = STOCHSIM_UNIT_LANES,
    SAMPLE_CYCLES = 256,
    MOST_SAMPLE_UNITS = 8,
    SAMPLE_NODES = 1 << 14
};

static void restart_on_random_inputs(reference_unit *unit, uint32_t run) {
    const stochsim_circuit *circuit = unit->faulted->circuit;
    unit_generator g = unit_generator_start((stream_key){unit->run.seed, 0, run}, 0,
                                            stream_id(PURPOSE_COST_INPUTS, 0));
    reference_restart(unit, (stochsim_block){.frame = run, .n_lanes = LANES});
    for (size_t i = 0; i < unit->faulted->net.n_inputs; i++)
        for (size_t lane = 0; lane < LANES; lane++)
            unit->codes[i][lane] = unit_draw(&g) >> (32 - circuit->inputs.items[i].n_bits);
    for (size_t i = 0; i < unit->faulted->net.n_fed_streams; i++)
        for (size_t lane = 0; lane < LANES; lane++)
            unit->fed[i][lane] = (uint8_t)(unit_draw(&g) >> 31);
}

/* New inputs follow each other without a pause, which is all that switches a one-cycle design. */
static double sample_toggles(reference_unit *unit, const uint32_t *n_readers, lane_bits *before) {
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

stochsim_status count_toggles(const faulted_circuit *gates, const run_numbers *run, double *toggles,
                              stochsim_error *error) {
    arena memory = {0};
    const uint32_t *n_readers = netlist_count_readers(&gates->net, &memory);
    lane_bits *before = ARENA_ARRAY(&memory, lane_bits, gates->net.nodes.count);
    reference_unit unit = reference_new(gates, run, &memory);
    bool has_memory = n_readers && before && !memory.failed;
    if (has_memory)
        *toggles = sample_toggles(&unit, n_readers, before);
    arena_free(&memory);
    return has_memory ? STOCHSIM_OK : NO_MEMORY(error);
}
