/* Each named net and each flip-flop becomes a site, in a cell of its own. That cell also has the
 * unnamed gates that this site is the first to need, so that they are named after it. */
#include "sce/modules/place.h"

#include "sim/support/digest.h"

#include <stdlib.h>

/* A net, and the place in the order of the site whose cell it belongs to. The logic that only feeds
 * flip-flops or outputs comes after all of those, in a cell for each. */
typedef struct {
    uint32_t owner, place;
} placing;

typedef struct {
    stochsim_builder *b;
    stochsim_circuit *circuit;
    const stochsim_module *m;
    const char *prefix;
    wire *wires, *states; /* By net. */
    uint32_t *owners;     /* By net. */
    bool *is_output;
    /* These two are set only if the reset loads flip-flops from an input. */
    wire *in_reset; /* By net: its level during the reset, where a loaded flip-flop needs that. */
    wire is_first_cycle;
} placer;

static stochsim_status check_input_names(const placer *p, stochsim_item inputs) {
    const char **known = ARENA_ARRAY(&p->b->scratch, const char *, p->m->ports.count + 1);
    size_t n_known = 0;
    if (!known)
        return NO_MEMORY(FAILURE(p->b));
    EACH (port, p->m->ports)
        if (!port->about.is_output)
            known[n_known++] = port->about.name;
    return check_params(p->b, inputs, p->m->summary.name, known);
}

static stochsim_status connect_input(const placer *p, const module_port *port,
                                     stochsim_item given) {
    stochsim_builder *b = p->b;
    const char *what =
        arena_printf(&b->scratch, "%s: the input %s", p->m->summary.name, port->about.name);
    size_t n_given = is_array(given) ? given.n_items : 1;
    if (given.kind == STOCHSIM_ITEM_NOTHING)
        return INVALID(FAILURE(b), "%s is missing", what);
    if (n_given != port->about.n_bits && given.kind != STOCHSIM_ITEM_INPUT)
        return INVALID(FAILURE(b), "%s has %zu bits, not %zu", what, port->about.n_bits, n_given);
    for (size_t i = 0; i < n_given; i++) {
        wire w = WIRE_0;
        TRY(read_stream(b, is_array(given) ? stochsim_item_at(given, i) : given, what, &w));
        if (p->m->nets.items[port->nets[i]].kind == BY_PORT)
            p->wires[port->nets[i]] = w;
    }
    return STOCHSIM_OK;
}

static bool is_site(const placer *p, net_id id) {
    const module_net *n = &p->m->nets.items[id];
    return n->kind != BY_PORT && (n->name || n->kind == BY_FLIP_FLOP || p->is_output[id]);
}

static void claim(const placer *p, net_id id, uint32_t owner) {
    if (!is_site(p, id))
        p->owners[id] = MIN(p->owners[id], owner);
}

static int by_owner(const void *left, const void *right) {
    const placing *a = left, *b = right;
    return a->owner != b->owner ? (a->owner > b->owner) - (a->owner < b->owner)
                                : (a->place > b->place) - (a->place < b->place);
}

static void sort_into_cells(const placer *p, placing *placings) {
    const stochsim_module *m = p->m;
    uint32_t n_nets = (uint32_t)m->order.count;
    for (uint32_t place = 0; place < n_nets; place++)
        p->owners[m->order.items[place]] = is_site(p, m->order.items[place]) ? place : UINT32_MAX;
    for (uint32_t place = 0; place < n_nets; place++)
        if (m->nets.items[m->order.items[place]].kind == BY_FLIP_FLOP)
            claim(p, m->nets.items[m->order.items[place]].in[NEXT], n_nets + place);
    for (uint32_t place = n_nets; place-- > 0;) {
        const module_net *n = &m->nets.items[m->order.items[place]];
        placings[place] = (placing){p->owners[m->order.items[place]], place};
        for (unsigned i = 0; i < count_direct_operands(n); i++)
            claim(p, n->in[i], placings[place].owner);
    }
    qsort(placings, n_nets, sizeof *placings, by_owner);
}

static void begin_cell(const placer *p, uint32_t owner) {
    size_t n_nets = p->m->order.count;
    const module_net *n = &p->m->nets.items[p->m->order.items[owner % n_nets]];
    const char *element = n->kind == BY_FLIP_FLOP ? "register" : "logic";
    if (owner >= n_nets)
        element = n->name ? arena_printf(&p->circuit->memory, "%s%s.next", p->prefix, n->name)
                          : arena_printf(&p->circuit->memory, "%sregister%zu.next", p->prefix,
                                         owner - n_nets);
    circuit_begin_cell(p->circuit, element, p->b->line);
}

/* A first state is a constant. So a flip-flop whose first state depends on the inputs gets a copy
 * of the logic that the reset leaves open, and shows the result in cycle 0 in place of its own
 * state. */
static stochsim_status place_reset_logic(placer *p) {
    const stochsim_module *m = p->m;
    const module_net *nets = m->nets.items;
    bool *is_needed = ARENA_ARRAY(&p->b->scratch, bool, m->nets.count), has_loading = false;
    if (!is_needed)
        return NO_MEMORY(FAILURE(p->b));
    EACH (id, m->order)
        if (nets[*id].is_loaded)
            has_loading = is_needed[nets[*id].in[NEXT]] = true;
    if (!has_loading)
        return STOCHSIM_OK;
    for (size_t place = m->order.count; place-- > 0;) {
        net_id id = m->order.items[place];
        bool is_open = is_needed[id] && nets[id].level_in_reset == LEVEL_UNKNOWN;
        for (size_t i = 0; is_open && i < count_direct_operands(&nets[id]); i++)
            is_needed[nets[id].in[i]] = true;
    }
    wire *wires = p->in_reset = ARENA_ARRAY(&p->b->scratch, wire, m->nets.count);
    if (!wires)
        return NO_MEMORY(FAILURE(p->b));
    netlist *net = &p->circuit->net;
    circuit_begin_cell(p->circuit,
                       arena_printf(&p->circuit->memory, "%s%s", p->prefix, m->summary.reset),
                       p->b->line);
    p->is_first_cycle = netlist_delay(net, WIRE_0, true);
    wires[NET_1] = WIRE_1;
    EACH (id, m->order) {
        const module_net *n = &nets[*id];
        if (n->level_in_reset != LEVEL_UNKNOWN)
            wires[*id] = n->level_in_reset ? WIRE_1 : WIRE_0;
        else if (n->kind == BY_PORT)
            wires[*id] = p->wires[*id];
        else if (n->kind == BY_FLIP_FLOP && is_needed[*id])
            wires[*id] = netlist_mux(net, wires[n->in[FORCED]], wires[n->in[FORCED_TO]],
                                     n->powers_up_high ? WIRE_1 : WIRE_0);
        else if (is_needed[*id])
            wires[*id] =
                netlist_gate(net, n->table, wires[n->in[0]], wires[n->in[1]], wires[n->in[2]]);
    }
    return STOCHSIM_OK;
}

static void place_net(const placer *p, net_id id) {
    const module_net *n = &p->m->nets.items[id];
    netlist *net = &p->circuit->net;
    wire *wires = p->wires;
    if (n->kind == BY_FLIP_FLOP) {
        p->states[id] = netlist_state(net, NODE_REGISTER, 2, n->start);
        wire held = netlist_state_bits(net, p->states[id]).bits[0];
        if (n->is_loaded && p->in_reset)
            held = netlist_mux(net, p->is_first_cycle, p->in_reset[n->in[NEXT]], held);
        wires[id] = netlist_mux(net, wires[n->in[FORCED]], wires[n->in[FORCED_TO]], held);
    } else {
        wires[id] = netlist_gate(net, n->table, wires[n->in[0]], wires[n->in[1]], wires[n->in[2]]);
    }
    if (is_site(p, id))
        wires[id] = circuit_add_site(p->circuit, wires[id], NULL, false);
}

static stochsim_status place_nets(const placer *p) {
    const stochsim_module *m = p->m;
    placing *placings = ARENA_ARRAY(&p->b->scratch, placing, m->order.count);
    if (!placings)
        return NO_MEMORY(FAILURE(p->b));
    sort_into_cells(p, placings);
    uint32_t owner = UINT32_MAX;
    for (size_t i = 0; i < m->order.count; i++) {
        net_id id = m->order.items[placings[i].place];
        if (m->nets.items[id].kind == BY_PORT)
            continue;
        if (placings[i].owner != owner)
            begin_cell(p, owner = placings[i].owner);
        place_net(p, id);
    }
    EACH (id, m->order)
        if (m->nets.items[*id].kind == BY_FLIP_FLOP)
            netlist_connect(&p->circuit->net, p->states[*id],
                            &p->wires[m->nets.items[*id].in[NEXT]]);
    return draft_status(&p->b->draft, FAILURE(p->b));
}

static stochsim_status name_nets(const placer *p) {
    stochsim_circuit *circuit = p->circuit;
    if (circuit->named.count + p->m->names.count > MAX_PRIMITIVES)
        return INVALID(FAILURE(p->b), "the circuit has more than %d names", MAX_PRIMITIVES);
    EACH (named, p->m->names) {
        site *found = circuit_site_of(circuit, p->wires[named->net]);
        const char *name = found && *p->prefix
                               ? arena_printf(&p->b->scratch, "%s%s", p->prefix, named->name)
                               : named->name;
        if (found && stochsim_find_wire(circuit, name) == SIZE_MAX)
            circuit_name_site(circuit, found, name, NAMED_IN_MODULE);
    }
    return STOCHSIM_OK;
}

static stochsim_status give_outputs(const placer *p, stochsim_item *outputs) {
    stochsim_builder *b = p->b;
    stochsim_item *items = ARENA_ARRAY(&b->memory, stochsim_item, p->m->ports.count);
    size_t n_items = 0;
    EACH (port, p->m->ports) {
        if (!port->about.is_output)
            continue;
        stochsim_item *bits = ARENA_ARRAY(&b->memory, stochsim_item, port->about.n_bits);
        if (!items || !bits)
            return NO_MEMORY(FAILURE(b));
        for (size_t i = 0; i < port->about.n_bits; i++)
            bits[i] = made_item(b, STOCHSIM_ITEM_STREAM, p->wires[port->nets[i]]);
        items[n_items++] = stochsim_named(
            arena_text(&b->memory, port->about.name),
            port->about.n_bits > 1 ? stochsim_list(bits, port->about.n_bits) : *bits);
    }
    *outputs = stochsim_list(items, n_items);
    return STOCHSIM_OK;
}

static void warn_once(stochsim_circuit *circuit, const char *warning) {
    EACH (given, circuit->warnings)
        if (same(*given, warning))
            return;
    circuit_warn(circuit, "%s", warning);
}

void record_module_files(stochsim_circuit *circuit, const stochsim_module *m) {
    EACH (file, m->files)
        circuit_record_file(circuit, file->path);
}

stochsim_status place_module(stochsim_builder *b, const stochsim_module *m, const char *prefix,
                             stochsim_item inputs, stochsim_item *outputs) {
    stochsim_circuit *circuit = b->draft.circuit;
    placer p = {.b = b,
                .circuit = circuit,
                .m = m,
                .prefix = prefix,
                .wires = ARENA_ARRAY(&b->scratch, wire, m->nets.count),
                .states = ARENA_ARRAY(&b->scratch, wire, m->nets.count),
                .owners = ARENA_ARRAY(&b->scratch, uint32_t, m->nets.count),
                .is_output = ARENA_ARRAY(&b->scratch, bool, m->nets.count)};
    TRY(check_is_open(b));
    if (!p.wires || !p.states || !p.owners || !p.is_output)
        return NO_MEMORY(FAILURE(b));
    TRY(check_input_names(&p, inputs));
    p.wires[NET_1] = WIRE_1;
    if (m->reset > NET_FLOATING)
        p.wires[m->reset] = m->summary.is_reset_low ? WIRE_1 : WIRE_0;
    EACH (port, m->ports) {
        if (!port->about.is_output)
            TRY(connect_input(&p, port, param_of(inputs, port->about.name)));
        for (size_t i = 0; port->about.is_output && i < port->about.n_bits; i++)
            p.is_output[port->nets[i]] = true;
    }
    TRY(place_reset_logic(&p));
    TRY(place_nets(&p));
    TRY(name_nets(&p));
    record_module_files(circuit, m);
    EACH (warning, m->warnings)
        warn_once(circuit, *warning);
    circuit->summary.modules_digest =
        digest_bytes(circuit->summary.modules_digest, &m->summary.source_digest,
                     sizeof m->summary.source_digest);
    if (m->summary.yosys_version && !circuit->summary.yosys_version)
        circuit->summary.yosys_version = arena_text(&circuit->memory, m->summary.yosys_version);
    return give_outputs(&p, outputs);
}

static stochsim_status add_instance(stochsim_builder *b, const stochsim_module *m,
                                    const char *instance, stochsim_item inputs,
                                    stochsim_item *outputs) {
    if (instance)
        TRY(check_name(b, instance, "an instance"));
    const char *name = instance ? instance : m->summary.name;
    for (size_t number = b->instance_names.names.count + 1;
         name_set_find(&b->instance_names, name) != SIZE_MAX && !b->scratch.failed; number++) {
        if (instance)
            return INVALID(FAILURE(b), "there is already an instance '%s'", instance);
        name = arena_printf(&b->scratch, "%s%zu", m->summary.name, number);
    }
    name_set_add(&b->instance_names, &b->memory, name);
    return place_module(b, m, arena_printf(&b->scratch, "%s.", name), inputs, outputs);
}

stochsim_item stochsim_add_module(stochsim_builder *b, const stochsim_module *module,
                                  const char *instance, stochsim_item inputs) {
    stochsim_item outputs = {0};
    ATTEMPT(b, add_instance(b, module, instance, inputs, &outputs));
    return builder_result(b, outputs);
}
