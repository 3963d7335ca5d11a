#include "sim/faults/feeds.h"

#include "sim/netlist/arithmetic.h"
#include "sim/sources/faults.h"

static wire is_loaded_anew(netlist *net, const bus *code, value_loading loading) {
    wire is_loaded = WIRE_0;
    if (loading == LOADED_EACH_SAMPLE)
        is_loaded = netlist_source_bit(
            net, netlist_add_source(net, &(number_source){.kind = &FIRST_CYCLE_SOURCE}), 0);
    for (unsigned i = 0; loading != LOADED_ONCE && i < code->n_bits; i++)
        is_loaded = netlist_gate(net, IN_A | (IN_B ^ IN_C), is_loaded, code->bits[i],
                                 netlist_delay(net, code->bits[i], false));
    return is_loaded;
}

/* A flip-flop holds how the stored bit differs from the given one, so that it can start at 0. */
static wire strike_stored_bit(striker *s, wire given, wire is_loaded, const fault_site *at) {
    netlist *net = s->net;
    wire flip_flop = WIRE_0, differs = bus_of_flip_flops(net, 1, &flip_flop).bits[0];
    wire seen = strike(s, netlist_gate(net, IN_A ^ (IN_B & ~IN_C), given, differs, is_loaded), at);
    netlist_connect(net, flip_flop, (wire[]){netlist_xor(net, seen, given)});
    return seen;
}

bus strike_value(striker *s, uint32_t input, value_loading loading) {
    size_t n_bits = 0;
    const fault_site *bits = sites_of(s->sites, SITE_VALUE, input, &n_bits);
    bus code = {.n_bits = any_selected(bits, n_bits) ? (unsigned)n_bits : 0};
    for (unsigned i = 0; i < code.n_bits; i++)
        code.bits[i] = netlist_add(s->net, NODE_INPUT, input, i, NULL, 0);
    bool has_memory =
        code.n_bits && loading != LOADED_EACH_CYCLE && !is_stuck(s->values->fault_model);
    wire is_loaded = has_memory ? is_loaded_anew(s->net, &code, loading) : WIRE_0;
    for (unsigned i = 0; i < code.n_bits; i++)
        code.bits[i] = has_memory && bits[i].selected
                           ? strike_stored_bit(s, code.bits[i], is_loaded, &bits[i])
                           : strike(s, code.bits[i], &bits[i]);
    return code;
}

bool has_source_faults(const site_map *sites, uint32_t source) {
    size_t n_bits = 0;
    const fault_site *bits = sites_of(sites, SITE_SOURCE, source, &n_bits);
    return any_selected(bits, n_bits);
}

uint32_t follow_register(netlist *net, const uint32_t *sources, uint32_t source) {
    number_source copy = net->sources.items[source];
    if (!copy.copy_of || sources[copy.copy_of - 1] == copy.copy_of - 1)
        return source;
    copy.copy_of = sources[copy.copy_of - 1] + 1;
    copy.original = source + 1;
    return netlist_add_source(net, &copy);
}

void strike_source(striker *s, uint32_t original, number_source *source) {
    size_t n_bits = 0;
    const fault_site *bits = sites_of(s->sites, SITE_SOURCE, original, &n_bits);
    source_faults *faults = ARENA_ARRAY(s->net->memory, source_faults, 1);
    if (!faults)
        return;
    fault_model model = s->values->fault_model;
    *faults = (source_faults){is_stuck(model),        model == FAULT_BURST,
                              s->is_target != NULL,   bits_cleared_by(model),
                              bits_toggled_by(model), .number = stream_number(s, bits)};
    for (const fault_site *at = bits; at < bits + n_bits; at++) {
        faults->bits[at->multiple][at->bit / SOURCE_BITS] |= (uint32_t)at->selected
                                                             << at->bit % SOURCE_BITS;
        if (at->selected && at->bit / SOURCE_BITS == SOURCE_INDEX)
            faults->index = index_of_source(source, s->sites->length);
    }
    source->faults = faults;
}
