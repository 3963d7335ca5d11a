#include "sce/mapping/graft.h"

#include "sim/circuit.h"
#include "sim/netlist/simplify.h"

#include <stdlib.h>
#include <string.h>

static void copy_netlist(const netlist *from, netlist *to, arena *memory) {
    *to = (netlist){
        .memory = memory, .max_nodes = 4 * (size_t)MAX_PRIMITIVES, .n_inputs = from->n_inputs};
    EACH (n, from->nodes)
        APPEND(memory, to->nodes, *n);
    EACH (operand, from->operands)
        APPEND(memory, to->operands, *operand);
    EACH (source, from->sources)
        APPEND(memory, to->sources, *source);
    EACH (output, from->outputs)
        APPEND(memory, to->outputs, *output);
}

/* A port's name ends in the number of its node. The clock is left at 0. */
static void connect_inputs(const stochsim_module *m, wire *wires) {
    wires[NET_1] = WIRE_1;
    EACH (port, m->ports) {
        const char *ending = strrchr(port->about.name, 'n');
        if (!port->about.is_output && ending)
            wires[port->nets[0]] = (wire)strtoul(ending + 1, NULL, 10);
    }
}

static void add_logic(const stochsim_module *m, netlist *net, wire *wires, wire *flip_flops) {
    EACH (id, m->order) {
        const module_net *n = &m->nets.items[*id];
        if (n->kind == BY_GATE)
            wires[*id] =
                netlist_gate(net, n->table, wires[n->in[0]], wires[n->in[1]], wires[n->in[2]]);
        if (n->kind != BY_FLIP_FLOP)
            continue;
        flip_flops[*id] = netlist_state(net, NODE_REGISTER, 2, 0);
        wires[*id] = netlist_mux(net, wires[n->in[FORCED]], wires[n->in[FORCED_TO]],
                                 netlist_state_bits(net, flip_flops[*id]).bits[0]);
    }
    EACH (id, m->order)
        if (m->nets.items[*id].kind == BY_FLIP_FLOP)
            netlist_connect(net, flip_flops[*id], &wires[m->nets.items[*id].in[NEXT]]);
}

static void add_outputs(const stochsim_module *m, netlist *net, const wire *wires) {
    size_t n_own = net->outputs.count;
    for (size_t o = 0; o < n_own; o++)
        APPEND(net->memory, net->outputs, (bus){0});
    EACH (port, m->ports) {
        if (!port->about.is_output || net->memory->failed || !n_own)
            continue;
        bus *own = &net->outputs.items[n_own + strtoul(port->about.name + strlen("out"), NULL, 10)];
        for (; own->n_bits < port->about.n_bits; own->n_bits++)
            own->bits[own->n_bits] = wires[port->nets[own->n_bits]];
    }
}

stochsim_status graft(const hardware_part *part, const mapped_part *mapped, arena *memory,
                      grafted_part *both, stochsim_error *error) {
    const stochsim_module *m = mapped->module;
    netlist joined;
    wire *wires = ARENA_ARRAY(memory, wire, 2 * m->nets.count);
    bool *is_probed = ARENA_ARRAY(memory, bool, m->nets.count);
    *both = (grafted_part){0};
    copy_netlist(&part->net, &joined, memory);
    if (!wires || !is_probed || memory->failed)
        return NO_MEMORY(error);
    connect_inputs(m, wires);
    add_logic(m, &joined, wires, wires + m->nets.count);
    add_outputs(m, &joined, wires);
    EACH (cell, mapped->cells) {
        EACH (pin, cell->pins) {
            if (is_probed[pin->net])
                continue;
            is_probed[pin->net] = true;
            APPEND(memory, both->probed_nets, pin->net);
            APPEND(memory, joined.probes, wires[pin->net]);
        }
    }
    TRY(netlist_status(&joined, error));
    return netlist_merge_gates(&joined, &both->net, memory, error);
}
