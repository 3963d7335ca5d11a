/* Parts a circuit into its sources, its lane and its voters, and adds up what they take. Each is
 * charged only for the cycles in which it works. */
#include "sce/mapping/cost.h"

#include "sce/mapping/timer.h"
#include "sim/engines/team.h"
#include "sim/faults/sites.h"
#include "sim/hardware/cost.h"
#include "sim/netlist/arithmetic.h"
#include "sim/sources/sequence.h"
#include "sim/support/digest.h"

typedef struct {
    stochsim_cell_library *library;
    const stochsim_options *options;
    part_stimulus stimulus;
    double number_delay_ns;
    arena memory;
    stochsim_error *error;
} cost_mapper;

stochsim_status stochsim_add_mapped_cost(stochsim_mapped_cost *total,
                                         const stochsim_mapped_cost *added, double n_copies,
                                         const stochsim_options *options, stochsim_error *error) {
    double asked = options->values.period_ns;
    total->area_um2 += n_copies * added->area_um2;
    total->source_area_um2 += n_copies * added->source_area_um2;
    total->dynamic_pj += n_copies * added->dynamic_pj;
    total->leakage_pj_per_ns += n_copies * added->leakage_pj_per_ns;
    total->delay_ns = MAX(total->delay_ns, added->delay_ns);
    total->period_ns = asked > 0 ? asked : total->delay_ns;
    total->energy_pj = total->dynamic_pj + total->period_ns * total->leakage_pj_per_ns;
    if (!total->n_simulated_results)
        total->n_simulated_results = added->n_simulated_results;
    if (total->period_ns < total->delay_ns)
        return INVALID(error, "the period is %g ns, but this design needs at least %g", asked,
                       total->delay_ns);
    return STOCHSIM_OK;
}

static uint64_t key_of(const cost_mapper *c, const hardware_part *part, const mapped_part *mapped) {
    const stochsim_mapping *inputs = c->stimulus.inputs;
    const double figures[] = {part->n_cycles, c->stimulus.length, c->number_delay_ns,
                              (double)inputs->n_results};
    size_t n_bytes = inputs->n_results * part->net.n_inputs * sizeof *inputs->codes;
    uint64_t key = digest_bytes(mapped->digest + c->stimulus.seed, figures, sizeof figures);
    if (n_bytes)
        key = digest_bytes(digest_bytes(key, inputs->codes, n_bytes), inputs->next_codes, n_bytes);
    EACH (source, part->net.sources) {
        key = digest_bytes(digest_text(key, source->kind->topic.name), source->options,
                           sizeof source->options);
        key =
            digest_bytes(key + source->copy_of, &source->wiring.order, sizeof source->wiring.order);
        key = digest_bytes(key + source->wiring.delay, &source->wiring.inverted,
                           sizeof source->wiring.inverted);
        if (source->n_numbers)
            key = digest_bytes(key, source->numbers, source->n_numbers * sizeof *source->numbers);
    }
    EACH (n, part->net.nodes)
        key = is_port(n) ? digest_bytes(key, n, sizeof *n) : key;
    return key;
}

static void write_switching(const mapped_part *mapped, const part_activity *activity, FILE *file) {
    fputs("cell,type,pin,toggles_per_cycle,share_of_ones\n", file);
    EACH (cell, mapped->cells) {
        EACH (pin, cell->pins) {
            if (!pin->is_output)
                continue;
            fprintf(file, "%s,%s,%s,%s,", cell->name,
                    is_plain_identifier(cell->type, SIZE_MAX) ? cell->type : "", pin->name,
                    text_of_number(activity->nets[pin->net].toggles).text);
            fprintf(file, "%s\n", text_of_number(activity->nets[pin->net].ones).text);
        }
    }
}

/* It writes the files that the stimulus's inputs name. */
static stochsim_status measure(cost_mapper *c, const netlist *logic, part_shape shape,
                               known_cost *found) {
    const stochsim_mapping *inputs = c->stimulus.inputs;
    hardware_part part;
    const mapped_part *mapped = NULL;
    TRY(make_part(logic, shape, &c->memory, &part, c->error));
    TRY(map_part(c->library, &part, &mapped, c->error));
    *found = (known_cost){.key = key_of(c, &part, mapped)};
    if (inputs->netlist)
        fprintf(inputs->netlist, "// Written by stochsim " STOCHSIM_VERSION ".\n%s",
                mapped->verilog);
    EACH (known, c->library->costs) {
        if (known->key == found->key && !inputs->switching) {
            *found = *known;
            return STOCHSIM_OK;
        }
    }
    part_activity activity;
    part_timing timing = {0};
    TRY(simulate_part(&part, mapped, &c->stimulus, &c->memory, &activity, c->error));
    if (inputs->switching)
        write_switching(mapped, &activity, inputs->switching);
    if (mapped->cells.count)
        TRY(time_part(c->library, mapped, &activity, c->number_delay_ns, &timing, c->error));
    found->output_delay_ns = timing.output_delay_ns;
    found->cost = (stochsim_mapped_cost){.area_um2 = mapped->area,
                                         .delay_ns = timing.delay_ns,
                                         .dynamic_pj = timing.cycle_pj * part.n_cycles,
                                         .leakage_pj_per_ns = timing.leakage_mw * part.n_cycles,
                                         .n_simulated_results = activity.n_results};
    APPEND(&c->library->memory, c->library->costs, *found);
    return take_arena_status(&c->library->memory, c->error);
}

static const stochsim_mapping RANDOM_INPUTS = {0};

static cost_mapper start_mapper(stochsim_cell_library *library, const stochsim_options *options,
                                uint32_t length, stochsim_error *error) {
    const settings *values = &options->values;
    return (cost_mapper){
        .library = library,
        .options = options,
        .stimulus = {.inputs = &RANDOM_INPUTS,
                     .seed = values->seed,
                     .length = length,
                     .n_threads = values->n_threads ? values->n_threads : default_threads()},
        .error = error};
}

static void finish_mapper(cost_mapper *c) {
    close_work_folder(c->library);
    arena_free(&c->memory);
}

static bool has_outputs(const netlist *logic) {
    EACH (output, logic->outputs)
        if (output->n_bits)
            return true;
    return false;
}

stochsim_status add_mapped_logic(stochsim_cell_library *library, const netlist *logic,
                                 part_shape shape, double n_copies, const stochsim_options *options,
                                 stochsim_mapped_cost *total, stochsim_error *error) {
    if (!has_outputs(logic) || n_copies == 0)
        return STOCHSIM_OK;
    cost_mapper c = start_mapper(library, options, shape.n_cycles, error);
    known_cost one;
    stochsim_status status = measure(&c, logic, shape, &one);
    finish_mapper(&c);
    TRY(status);
    return stochsim_add_mapped_cost(total, &one.cost, n_copies, options, error);
}

/* Every lane has the same numbers, so one result shows all their switching. */
static stochsim_status measure_sources(cost_mapper *c, const stochsim_circuit *circuit,
                                       known_cost *found) {
    size_t n_sources = circuit->net.sources.count;
    uint32_t length = c->stimulus.length;
    sequence *starts = ARENA_ARRAY(&c->memory, sequence, n_sources + 1);
    netlist net;
    if (!starts)
        return NO_MEMORY(c->error);
    sequences_start(starts, circuit->net.sources.items, n_sources,
                    (sequence_origin){.key.seed = c->stimulus.seed, .length = length});
    TRY(build_sources(starts, n_sources, length, &net, &c->memory, &(stochsim_cost){0}, c->error));
    *found = (known_cost){0};
    c->stimulus.inputs = &(stochsim_mapping){.n_results = 1};
    stochsim_status status =
        has_outputs(&net) ? measure(c, &net, (part_shape){.n_cycles = length}, found) : STOCHSIM_OK;
    c->stimulus.inputs = &RANDOM_INPUTS;
    found->cost.source_area_um2 = found->cost.area_um2;
    found->cost.n_simulated_results = 0;
    return status;
}

/* A circuit of one cycle stands still while it is repeated, and each bit of its outputs is tallied
 * and decided by itself. */
static part_shape shape_for_tallies(cost_mapper *c, netlist *logic, uint32_t n_runs) {
    LIST(stochsim_output) votes = {0};
    netlist by_bit = *logic;
    by_bit.outputs = (__typeof__(by_bit.outputs)){0};
    EACH (output, logic->outputs) {
        for (unsigned i = 0; i < output->n_bits; i++) {
            APPEND(&c->memory, by_bit.outputs, bus_of_wire(output->bits[i]));
            APPEND(&c->memory, votes,
                   (stochsim_output){.n_bits = 1, .scale = 1, .is_mask = true, .above = 0.5});
        }
    }
    *logic = by_bit;
    return (part_shape){.n_cycles = n_runs, .counters = {.length = n_runs, .outputs = votes.items}};
}

/* A register for each run's count, and their median, work once for each result. */
static stochsim_status add_medians(cost_mapper *c, const stochsim_circuit *circuit,
                                   stochsim_mapped_cost *total) {
    for (size_t o = 0; o < circuit->outputs.count; o++) {
        gate_netlist median;
        TRY(voter_of_output(circuit, o, c->options->values.protect, c->stimulus.length, &c->memory,
                            &median, c->error));
        TRY(add_mapped_logic(c->library, &median.net,
                             (part_shape){.n_cycles = 1, .holds_streams = true}, 1, c->options,
                             total, c->error));
    }
    return STOCHSIM_OK;
}

static stochsim_status add_runs(cost_mapper *c, stochsim_mapped_cost one, uint32_t n_runs,
                                double n_copies, stochsim_mapped_cost *total) {
    one.dynamic_pj *= n_runs;
    one.leakage_pj_per_ns *= n_runs;
    return stochsim_add_mapped_cost(total, &one, n_copies, c->options, c->error);
}

static stochsim_status map_circuit(cost_mapper *c, const stochsim_circuit *circuit,
                                   const stochsim_mapping *mapping, stochsim_mapped_cost *total) {
    const settings *values = &c->options->values;
    uint32_t length = c->stimulus.length;
    bool is_in_time = repeats_in_time(values->protect, length);
    uint32_t n_runs = is_in_time ? 1 : MAX(values->protect.n_repeats, 1);
    known_cost sources, lane;
    TRY(measure_sources(c, circuit, &sources));
    netlist logic = circuit->net;
    size_t mask = mapping->makes_mask ? mapping->mask_output : SIZE_MAX;
    part_shape shape = {
        .n_cycles = length,
        .counters = {.length = length, .outputs = outputs_with_mask(circuit, mask, &c->memory)},
        .is_triplicated = values->protect.is_tmr};
    shape = is_in_time ? shape_for_tallies(c, &logic, values->protect.n_repeats) : shape;
    TRY(arena_status(&c->memory, c->error));
    c->number_delay_ns = sources.output_delay_ns;
    c->stimulus.circuit = circuit;
    c->stimulus.inputs = mapping;
    TRY(measure(c, &logic, shape, &lane));
    TRY(add_runs(c, lane.cost, n_runs, 1, total));
    TRY(add_runs(c, sources.cost, n_runs, 1.0 / values->n_sharing_lanes, total));
    return n_runs > 1 ? add_medians(c, circuit, total) : STOCHSIM_OK;
}

stochsim_status stochsim_map_circuit(stochsim_cell_library *library,
                                     const stochsim_circuit *circuit,
                                     const stochsim_options *options,
                                     const stochsim_mapping *mapping, stochsim_mapped_cost *cost,
                                     stochsim_error *error) {
    *cost = (stochsim_mapped_cost){0};
    for (size_t r = 0; r < mapping->n_results && circuit->inputs.count; r++) {
        TRY(circuit_check_codes(circuit, mapping->codes + r * circuit->inputs.count, error));
        TRY(circuit_check_codes(circuit, mapping->next_codes + r * circuit->inputs.count, error));
    }
    cost_mapper c = start_mapper(library, options, circuit_length(circuit, options), error);
    stochsim_status status = map_circuit(&c, circuit, mapping, cost);
    finish_mapper(&c);
    return status;
}
