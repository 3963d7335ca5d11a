/* A drawing for Graphviz, with a box for each call of an element. */
#include "sim/circuit.h"

static void put_label(const char *text, FILE *file) {
    fputs("label=\"", file);
    for (; *text; text++)
        fprintf(file,
                *text == '"' || *text == '\\' ? "\\%c"
                : *text == '&'                ? "%camp;"
                                              : "%c",
                *text);
    fputc('"', file);
}

/* Follows a rewired source's bit back to the source. Anything else is a site, or in this cell. */
static wire origin_of(const stochsim_circuit *circuit, wire w, wire first_own) {
    const netlist *net = &circuit->net;
    while (w > WIRE_1 && w < first_own && net->nodes.items[w].kind != NODE_SOURCE &&
           !circuit_site_of(circuit, w))
        w = net->nodes.items[w].kind == NODE_STATE_BIT ? net->nodes.items[w].index
                                                       : netlist_operands(net, w)[0];
    return w;
}

/* The graph is strict, so Graphviz merges repeats, such as the wires of one bus. */
static void put_edge(const stochsim_circuit *circuit, wire from, char to_kind, size_t to,
                     FILE *file) {
    const node *n = &circuit->net.nodes.items[from];
    const site *s = circuit_site_of(circuit, from);
    if (n->kind == NODE_INPUT)
        fprintf(file, "    i%u -> c%zu;\n", n->index, to);
    else if (n->kind == NODE_SOURCE)
        fprintf(file, "    s%u -> c%zu [style=dashed];\n", n->index, to);
    if (!s || (to_kind == 'c' && s->cell == to && s->role))
        return;
    fprintf(file, "    c%u -> %c%zu [", s->cell, to_kind, to);
    const cell *maker = &circuit->cells.items[s->cell];
    size_t end = s->cell + 1 < circuit->cells.count ? maker[1].first_site : circuit->sites.count,
           n_results = 0;
    for (size_t i = maker->first_site; i < end; i++)
        n_results += !circuit->sites.items[i].role;
    if (n_results > 2)
        fprintf(file, "penwidth=2, label=\"%zu\"", n_results);
    else if (s->is_named && to_kind == 'c')
        put_label(s->name, file);
    fputs("];\n", file);
}

static void put_cell(const stochsim_circuit *circuit, size_t index, FILE *file) {
    const netlist *net = &circuit->net;
    const cell *c = &circuit->cells.items[index];
    fprintf(file, "    c%zu [", index);
    put_label(c->element, file);
    fputs("];\n", file);
    wire end = index + 1 < circuit->cells.count ? c[1].first_node : (wire)net->nodes.count;
    for (wire w = c->first_node; w < end; w++) {
        const node *n = &net->nodes.items[w];
        bool is_repeat = w > c->first_node && n[-1].kind == n->kind && n[-1].index == n->index;
        if ((n->kind == NODE_INPUT || n->kind == NODE_SOURCE) && !is_repeat)
            put_edge(circuit, w, 'c', index, file);
        for (uint32_t i = 0; i < n->n_operands; i++) {
            wire from = origin_of(circuit, netlist_operands(net, w)[i], c->first_node);
            if (from < c->first_node || circuit_site_of(circuit, from))
                put_edge(circuit, from, 'c', index, file);
        }
    }
}

void stochsim_write_dot(const stochsim_circuit *circuit, FILE *file) {
    fputs("strict digraph circuit {\n    rankdir=LR;\n    node [shape=box, "
          "fontname=\"sans-serif\", fontsize=11, height=0.3];\n"
          "    edge [fontname=\"sans-serif\", fontsize=10];\n",
          file);
    for (size_t i = 0; i < circuit->inputs.count; i++) {
        fprintf(file, "    i%zu [shape=plaintext, ", i);
        put_label(circuit->inputs.items[i].name, file);
        fputs("];\n", file);
    }
    for (size_t i = 0; i < circuit->net.sources.count; i++)
        if (circuit->net.sources.items[i].n_bits_used)
            fprintf(file, "    s%zu [shape=ellipse, style=dashed, label=\"%s %zu\"];\n", i,
                    source_name(&circuit->net.sources.items[i]), i + 1);
    for (size_t i = 0; i < circuit->cells.count; i++)
        put_cell(circuit, i, file);
    for (size_t o = 0; o < circuit->outputs.count; o++) {
        fprintf(file, "    o%zu [shape=plaintext, ", o);
        put_label(circuit->outputs.items[o].name, file);
        fputs("];\n", file);
        for (unsigned i = 0; i < circuit->net.outputs.items[o].n_bits; i++)
            put_edge(circuit, circuit->net.outputs.items[o].bits[i], 'o', o, file);
    }
    fputs("}\n", file);
}
