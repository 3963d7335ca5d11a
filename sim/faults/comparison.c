#include "sim/faults/comparison.h"

#include "sim/faults/feeds.h"
#include "sim/faults/outputs.h"
#include "sim/netlist/arithmetic.h"
#include "sim/netlist/rewrite.h"

/* The context gives the fault-free form of each source. */
static wire copy_node(netlist_rewrite *pass, wire old, const wire *operands) {
    const uint32_t *sources = pass->context;
    const node *n = &pass->from->nodes.items[old];
    if (n->kind == NODE_SOURCE)
        return netlist_add(pass->to, NODE_SOURCE, sources[n->index], n->detail, NULL, 0);
    return rewrite_copy(pass, old, operands);
}

/* The two circuits share a source, unless that takes faults. */
static void add_fault_free_sources(const site_map *sites, netlist *net, uint32_t *sources) {
    for (uint32_t i = 0; i < sites->circuit->net.sources.count; i++) {
        number_source again = sites->circuit->net.sources.items[i];
        again.original = i + 1;
        sources[i] = has_source_faults(sites, i) ? netlist_add_source(net, &again)
                                                 : follow_register(net, sources, i);
    }
}

stochsim_status add_comparison(const site_map *sites, const bus *streams, netlist *net,
                               stochsim_error *error) {
    const netlist *plain = &sites->circuit->net;
    uint32_t *sources = ARENA_ARRAY(net->memory, uint32_t, plain->sources.count);
    wire *map = ARENA_ARRAY(net->memory, wire, plain->nodes.count);
    if (!sources || !map)
        return NO_MEMORY(error);
    add_fault_free_sources(sites, net, sources);
    netlist_rewrite pass = {.from = plain,
                            .to = net,
                            .map = map,
                            .replace = copy_node,
                            .connect = rewrite_connect,
                            .context = sources};
    rewrite_nodes(&pass);
    /* A repeat in time takes a cycle for each run, and the copy needs only the first. */
    wire is_counted =
        repeats_in_time(sites->protect, sites->length) ? netlist_delay(net, WIRE_0, true) : WIRE_1;
    wire differs = WIRE_0;
    for (size_t o = 0; o < plain->outputs.count; o++) {
        bus right = rewrite_map_bus(&pass, &plain->outputs.items[o]);
        bool takes_last_cycle = sites->circuit->outputs.items[o].is_kept && sites->length > 1;
        wire is_read = takes_last_cycle ? add_last_cycle_wire(net, sites) : is_counted;
        for (unsigned i = 0; i < right.n_bits; i++) {
            right.bits[i] = netlist_and(net, right.bits[i], is_read);
            if (!sites->protect.n_repeats)
                differs = netlist_gate(net, IN_A | (IN_B ^ IN_C), differs, right.bits[i],
                                       netlist_and(net, streams[o].bits[i], is_read));
        }
        APPEND(net->memory, net->outputs, right);
    }
    APPEND(net->memory, net->outputs, bus_of_wire(differs));
    return netlist_status(net, error);
}
