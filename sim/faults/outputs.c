#include "sim/faults/outputs.h"

#include "sim/netlist/registers.h"

typedef struct {
    striker *striker;
    netlist *net;
    const site_map *sites;
    size_t output;
    uint32_t n_counted_cycles;
    bool is_counted;
    const fault_site *counter, *counter_gates, *voter, *voter_gates; /* Each may be NULL. */
    arena scratch;
    stochsim_error *error;
} output_stage;

/* Gives the next of some sites, and moves on. */
static const fault_site *take_site(const fault_site **sites) {
    return *sites ? (*sites)++ : NULL;
}

static bus strike_bus(output_stage *o, bus wires, const fault_site **sites) {
    for (unsigned i = 0; i < wires.n_bits; i++)
        wires.bits[i] = strike(o->striker, wires.bits[i], take_site(sites));
    return wires;
}

/* The part's ports are the bits of `given`, one bus after another. */
static stochsim_status place_part(output_stage *o, const gate_netlist *part, const bus *given,
                                  const fault_site **gates, bus *result) {
    wire *map = ARENA_ARRAY(&o->scratch, wire, part->net.nodes.count);
    if (!map)
        return NO_MEMORY(o->error);
    map[WIRE_1] = WIRE_1;
    size_t n_placed = 0;
    unsigned bit = 0;
    for (wire w = WIRE_1 + 1; w < part->net.nodes.count; w++) {
        const node *n = &part->net.nodes.items[w];
        if (n->kind == NODE_STREAM) {
            map[w] = given->bits[bit];
            bit = bit + 1 < given->n_bits ? bit + 1 : 0;
            given += bit == 0;
        } else if (n_placed < part->gates.count && part->gates.items[n_placed] == w) {
            const wire *in = netlist_operands(&part->net, w);
            map[w] = strike(o->striker,
                            netlist_gate(o->net, (int)n->index, map[in[0]], map[in[1]], map[in[2]]),
                            take_site(gates));
            n_placed++;
        }
    }
    *result = part->net.outputs.items[0];
    for (unsigned i = 0; i < result->n_bits; i++)
        result->bits[i] = map[result->bits[i]];
    arena_release(&o->scratch, map);
    return STOCHSIM_OK;
}

/* Gives the count after each cycle's update and faults. */
static stochsim_status count(output_stage *o, const bus *added, uint32_t n_cycles, uint32_t start,
                             const fault_site **gates, const fault_site *bits, bus *sum) {
    held_number held = hold_number(o->net, n_cycles > 1 ? counter_bits(added, n_cycles) : 0, start);
    *sum = *added;
    if (n_cycles > 1) {
        gate_netlist adder;
        TRY(adder_part(held.bits.n_bits, added->n_bits, &o->scratch, &adder, o->error));
        TRY(place_part(o, &adder, (bus[]){held.bits, *added}, gates, sum));
    }
    *sum = strike_bus(o, strike_bus(o, *sum, gates), &bits);
    load_if(o->net, &held, WIRE_1, sum);
    return STOCHSIM_OK;
}

static bus clamp_total(const output_stage *o, const bus *total, const bus *stream) {
    return bus_clamp(o->net, total, o->n_counted_cycles * low_bits(stream->n_bits));
}

static stochsim_status count_one_run(output_stage *o, const bus *stream, bus *total) {
    const fault_site *gates = o->counter_gates;
    TRY(count(o, stream, o->n_counted_cycles, 0, &gates, o->counter, total));
    *total = clamp_total(o, total, stream);
    return STOCHSIM_OK;
}

/* Each bit's counter starts so that its top bit turns at the majority. */
static stochsim_status tally_bits(output_stage *o, bus *result) {
    uint32_t n_runs = o->sites->protect.n_repeats,
             start = (1U << (bits_for(n_runs) - 1)) - (n_runs + 1) / 2;
    for (unsigned i = 0; i < result->n_bits; i++) {
        bus vote = bus_of_wire(result->bits[i]), tally;
        TRY(count(o, &vote, n_runs, start, &o->voter_gates, NULL, &tally));
        result->bits[i] = tally.bits[tally.n_bits - 1];
    }
    return STOCHSIM_OK;
}

static stochsim_status vote(output_stage *o, const bus *candidates, bus *result) {
    gate_netlist voter;
    TRY(voter_of_output(o->sites->circuit, o->output, o->sites->protect, o->sites->length,
                        &o->scratch, &voter, o->error));
    return place_part(o, &voter, candidates, &o->voter_gates, result);
}

static stochsim_status vote_on_runs(output_stage *o, const bus *streams, bus *result) {
    uint32_t n_runs = count_copies(o->sites->protect, o->sites->length);
    bus *totals = ARENA_ARRAY(&o->scratch, bus, n_runs);
    if (!totals)
        return NO_MEMORY(o->error);
    for (uint32_t run = 0; run < n_runs; run++) {
        o->striker->run = run;
        TRY(count_one_run(o, &streams[run], &totals[run]));
    }
    *result = *totals;
    TRY(repeats_in_time(o->sites->protect, o->sites->length) ? tally_bits(o, result)
                                                             : vote(o, totals, result));
    *result = strike_bus(o, *result, &o->voter);
    *result = clamp_total(o, result, streams);
    return STOCHSIM_OK;
}

wire add_last_cycle_wire(netlist *net, const site_map *sites) {
    protection protect = sites->protect;
    uint32_t own_length = repeats_in_time(protect, sites->length) ? protect.n_repeats : 0;
    uint32_t clock =
        netlist_add_source(net, &(number_source){&LAST_CYCLE_SOURCE, .options = {own_length}});
    return netlist_source_bit(net, clock, 0);
}

static void show_at_end(const output_stage *o, bus *total) {
    wire is_last_cycle = add_last_cycle_wire(o->net, o->sites);
    for (unsigned i = 0; i < total->n_bits; i++)
        total->bits[i] = netlist_and(o->net, total->bits[i], is_last_cycle);
}

static stochsim_status finish(output_stage *o, const bus *copies, bus *stream, bus *counted) {
    const site_map *sites = o->sites;
    size_t output = o->output, n_bits = 0, n_gates = 0, n_unused = 0;
    o->counter = sites_of(sites, SITE_COUNTER, output, &n_bits);
    o->counter_gates = sites_of(sites, SITE_COUNTER_GATE, output, &n_gates);
    o->voter = sites_of(sites, SITE_VOTER, output, &n_unused);
    o->voter_gates = sites_of(sites, SITE_VOTER_GATE, output, &n_unused);
    *stream = *copies;
    if (sites->protect.is_tmr) {
        TRY(vote(o, copies, stream));
        *stream = strike_bus(o, *stream, &o->voter);
    }
    *counted = *stream;
    bool has_faulty_gates = any_selected(o->counter_gates, n_gates);
    bool takes_last_cycle = sites->circuit->outputs.items[output].is_kept && o->is_counted;
    if (!takes_last_cycle && !sites->protect.n_repeats && !has_faulty_gates &&
        !any_selected(o->counter, n_bits))
        return STOCHSIM_OK;
    if (counter_bits(stream, o->n_counted_cycles) > MAX_BUS_BITS)
        return INVALID(o->error, "%s a counter of at most %d bits, but %s has %u%s",
                       sites->protect.n_repeats ? "repeat needs" : "counter faults need",
                       MAX_BUS_BITS, sites->circuit->outputs.items[output].name,
                       counter_bits(stream, sites->length),
                       has_faulty_gates ? "; gate+*.count.gate*@0 leaves the counters out" : "");
    TRY(sites->protect.n_repeats ? vote_on_runs(o, copies, counted)
                                 : count_one_run(o, stream, counted));
    show_at_end(o, counted);
    return netlist_status(o->net, o->error);
}

stochsim_status finish_output(striker *s, size_t output, bool is_counted, const bus *copies,
                              bus *stream, bus *counted, stochsim_error *error) {
    output_stage o = {.striker = s,
                      .net = s->net,
                      .sites = s->sites,
                      .output = output,
                      .n_counted_cycles = counted_cycles(&s->sites->circuit->outputs.items[output],
                                                         s->sites->length),
                      .is_counted = is_counted,
                      .error = error};
    stochsim_status status = finish(&o, copies, stream, counted);
    arena_free(&o.scratch);
    return status;
}
