#include "sce/mapping/part.h"

#include "sim/circuit.h"
#include "sim/hardware/gate_form.h"
#include "sim/netlist/arithmetic.h"
#include "sim/netlist/lower.h"
#include "sim/netlist/simplify.h"

#include <stdlib.h>

enum { N_COPIES = 3 };

static wire add_first_cycle_port(netlist *net) {
    return netlist_add(net, NODE_STREAM, 0, PORT_FIRST_CYCLE, NULL, 0);
}

typedef struct {
    const netlist *from;
    netlist *to;
    bool holds_streams;
    wire is_first_cycle;
    wire *map;
    wire *flip_flops; /* By state bit. */
} part_copier;

static wire copy_node(part_copier *c, wire w) {
    const node *n = &c->from->nodes.items[w];
    wire in[2 * MAX_BUS_BITS] = {WIRE_0};
    if (n->kind == NODE_CONSTANT || n->kind == NODE_REGISTER)
        return n->kind == NODE_CONSTANT ? w : WIRE_0;
    if (n->kind == NODE_STATE_BIT) {
        bool starts_high = c->from->nodes.items[n->index].detail >> n->detail & 1U;
        c->flip_flops[w] = netlist_state(c->to, NODE_REGISTER, 2, 0);
        return netlist_mux(c->to, c->is_first_cycle, starts_high ? WIRE_1 : WIRE_0,
                           netlist_state_bits(c->to, c->flip_flops[w]).bits[0]);
    }
    for (uint32_t i = 0; i < n->n_operands; i++)
        in[i] = c->map[netlist_operands(c->from, w)[i]];
    if (n->kind == NODE_GATE)
        return netlist_gate(c->to, (int)n->index, in[0], in[1], in[2]);
    if (n->kind == NODE_STREAM && c->holds_streams)
        return netlist_delay(c->to, netlist_add(c->to, NODE_STREAM, n->index, PORT_HELD, NULL, 0),
                             false);
    return netlist_add(c->to, n->kind, n->index, n->detail, in, n->n_operands);
}

/* A copy has ports of its own, or synthesis would merge it with the others. */
static void copy_logic(part_copier *c) {
    c->is_first_cycle = add_first_cycle_port(c->to);
    for (wire w = 0; w < c->from->nodes.count; w++)
        c->map[w] = copy_node(c, w);
    for (wire w = 0; w < c->from->nodes.count; w++) {
        const node *n = &c->from->nodes.items[w];
        if (n->kind == NODE_STATE_BIT)
            netlist_connect(c->to, c->flip_flops[w],
                            &c->map[netlist_operands(c->from, n->index)[n->detail]]);
    }
}

stochsim_status make_part(const netlist *logic, part_shape shape, arena *memory,
                          hardware_part *part, stochsim_error *error) {
    netlist folded, opened, *net = &part->net;
    TRY(netlist_fold(logic, &folded, memory, error));
    TRY(netlist_open(&folded, &opened, memory, error));
    size_t n_nodes = opened.nodes.count, n_copies = shape.is_triplicated ? N_COPIES : 1;
    wire *maps = ARENA_ARRAY(memory, wire, (n_copies + 1) * n_nodes);
    if (!maps)
        return NO_MEMORY(error);
    part->n_cycles = shape.n_cycles;
    netlist_start(net, memory, MAX_PRIMITIVES);
    net->n_inputs = opened.n_inputs;
    EACH (source, opened.sources)
        APPEND(memory, net->sources, *source);
    part_copier copier = {.from = &opened,
                          .to = net,
                          .holds_streams = shape.holds_streams,
                          .flip_flops = maps + n_copies * n_nodes};
    for (size_t copy = 0; copy < n_copies; copy++) {
        copier.map = maps + copy * n_nodes;
        copy_logic(&copier);
    }
    EACH (output, opened.outputs) {
        bus own = *output;
        for (wire *w = own.bits; w < own.bits + own.n_bits; w++)
            *w = n_copies == 1 ? maps[*w]
                               : netlist_gate(net, TABLE_MAJORITY, maps[*w], maps[n_nodes + *w],
                                              maps[2 * n_nodes + *w]);
        APPEND(memory, net->outputs, own);
    }
    shape.counters.starts_result = copier.is_first_cycle;
    if (shape.counters.length)
        add_readout(net, shape.counters);
    return netlist_status(net, error);
}

typedef struct {
    char text[48];
} port_name;

/* Such as value0_3_n17, for bit 3 of input 0. Each copy of a triplicated part has its own ports. */
static port_name name_of_port(const netlist *net, wire w) {
    const node *n = &net->nodes.items[w];
    port_name name;
    if (n->kind == NODE_INPUT || n->kind == NODE_SOURCE)
        snprintf(name.text, sizeof name.text, "%s%u_%u_n%u",
                 n->kind == NODE_INPUT ? "value" : "number", n->index, n->detail, w);
    else
        snprintf(name.text, sizeof name.text, "%s_n%u",
                 n->kind == NODE_STREAM && n->detail == PORT_FIRST_CYCLE ? "first" : "stream", w);
    return name;
}

static void write_gate(const netlist *net, wire w, FILE *file) {
    const wire *in = netlist_operands(net, w);
    gate_form form = form_of_gate(net->nodes.items[w].index, in);
    fprintf(file, "assign n%u = ", w);
    for (const char *c = form.text; *c; c++)
        if (*c >= 'a' && *c <= 'c')
            fprintf(file, "n%u", in[*c - 'a']);
        else
            fprintf(file, *c == '0' || *c == '1' ? "n%c" : "%c", *c);
    fputs(";\n", file);
}

/* Marks the nodes that the outputs need, as far back as the ports. */
static void mark_needed(const netlist *net, bool *is_needed, wire *pending) {
    size_t n_pending = 0;
    EACH (output, net->outputs)
        for (unsigned i = 0; i < output->n_bits; i++)
            if (!is_needed[output->bits[i]])
                is_needed[pending[n_pending++] = output->bits[i]] = true;
    while (n_pending) {
        wire w = pending[--n_pending];
        const node *n = &net->nodes.items[w];
        const wire *in = netlist_operands(net, n->kind == NODE_STATE_BIT ? n->index : w);
        for (uint32_t i = 0; i < (n->kind == NODE_STATE_BIT ? 1
                                  : is_port(n)              ? 0
                                                            : n->n_operands);
             i++)
            if (!is_needed[in[i]])
                is_needed[pending[n_pending++] = in[i]] = true;
    }
}

static void write_ports(const netlist *net, const bool *is_needed, FILE *file) {
    fputs("module part(input clock", file);
    for (wire w = 0; w < net->nodes.count; w++)
        if (is_needed[w] && is_port(&net->nodes.items[w]))
            fprintf(file, ",\ninput %s", name_of_port(net, w).text);
    for (size_t o = 0; o < net->outputs.count; o++)
        if (net->outputs.items[o].n_bits)
            fprintf(file, ",\noutput [%u:0] out%zu", net->outputs.items[o].n_bits - 1, o);
    fputs(");\nwire n0 = 1'b0, n1 = 1'b1;\n", file);
}

static void write_logic(const netlist *net, const bool *is_needed, FILE *file) {
    for (wire w = WIRE_1 + 1; w < net->nodes.count; w++)
        if (is_needed[w])
            fprintf(file, "%s n%u;\n", net->nodes.items[w].kind == NODE_STATE_BIT ? "reg" : "wire",
                    w);
    for (wire w = WIRE_1 + 1; w < net->nodes.count; w++) {
        const node *n = &net->nodes.items[w];
        if (is_needed[w] && n->kind == NODE_GATE)
            write_gate(net, w, file);
        else if (is_needed[w] && n->kind == NODE_STATE_BIT)
            fprintf(file, "always @(posedge clock) n%u <= n%u;\n", w,
                    *netlist_operands(net, n->index));
        else if (is_needed[w])
            fprintf(file, "assign n%u = %s;\n", w, name_of_port(net, w).text);
    }
    for (size_t o = 0; o < net->outputs.count; o++)
        for (unsigned i = 0; i < net->outputs.items[o].n_bits; i++)
            fprintf(file, "assign out%zu[%u] = n%u;\n", o, i, net->outputs.items[o].bits[i]);
    fputs("endmodule\n", file);
}

stochsim_status write_part(const hardware_part *part, FILE *file, stochsim_error *error) {
    const netlist *net = &part->net;
    bool *is_needed = calloc(net->nodes.count, sizeof *is_needed);
    wire *pending = calloc(net->nodes.count, sizeof *pending);
    bool has_memory = is_needed && pending;
    if (has_memory) {
        mark_needed(net, is_needed, pending);
        write_ports(net, is_needed, file);
        write_logic(net, is_needed, file);
    }
    free(is_needed);
    free(pending);
    return has_memory ? STOCHSIM_OK : NO_MEMORY(error);
}
