/* The module: a continuous assignment for each wire, and one clocked block for the state. */
#include "sim/hardware/decision.h"
#include "sim/hardware/gate_form.h"
#include "sim/hardware/verilog.h"

#include <inttypes.h>

/* A gate with one reader is written inside that reader's expression, up to this depth. */
enum { DEEPEST_INLINE = 2 };

typedef struct {
    const verilog_export *d;
    const node *nodes;
    FILE *file;
    uint32_t *n_readers;
    bool *is_needed;
    uint8_t *depth; /* Of an inlined node's expression; otherwise 0. */
} writer;

static void need(writer *m, wire w, wire *pending, size_t *n_pending) {
    if (!m->is_needed[w] && !m->d->is_driven[w]) {
        m->is_needed[w] = true;
        pending[(*n_pending)++] = w;
    }
}

/* Every named wire is kept. What makes a fault's mask or a stream input is not, as a port gives
 * that. */
static void find_needed(writer *m, wire *pending) {
    const netlist *net = m->d->net;
    size_t n_pending = 0;
    for (wire w = 0; w < net->nodes.count; w++)
        if (m->d->node_names[w])
            need(m, w, pending, &n_pending);
    for (size_t o = 0; o < net->outputs.count; o++) {
        for (unsigned i = 0; i < net->outputs.items[o].n_bits; i++) {
            m->n_readers[net->outputs.items[o].bits[i]] += 2;
            need(m, net->outputs.items[o].bits[i], pending, &n_pending);
        }
    }
    while (n_pending) {
        wire w = pending[--n_pending];
        if (m->nodes[w].kind == NODE_STATE_BIT)
            need(m, m->nodes[w].index, pending, &n_pending);
        for (uint32_t i = 0; i < m->nodes[w].n_operands; i++) {
            m->n_readers[netlist_operands(net, w)[i]] += m->nodes[w].kind == NODE_GATE ? 1 : 2;
            need(m, netlist_operands(net, w)[i], pending, &n_pending);
        }
    }
}

static void choose_inlined(writer *m) {
    for (wire w = 0; w < m->d->net->nodes.count; w++) {
        const node *n = &m->nodes[w];
        if ((n->kind != NODE_GATE && n->kind != NODE_LESS) || m->n_readers[w] != 1 ||
            m->d->node_names[w])
            continue;
        int depth = 1;
        for (uint32_t i = 0; i < n->n_operands; i++)
            depth = MAX(depth, 1 + m->depth[netlist_operands(m->d->net, w)[i]]);
        m->depth[w] = (uint8_t)(depth <= DEEPEST_INLINE ? depth : 0);
    }
}

static void put_name(const writer *m, wire w) {
    if (m->d->node_names[w])
        fputs(m->d->node_names[w], m->file);
    else
        fprintf(m->file, "n%u", w);
}

/* For a bit of a port, number or state: sets the vector's width and the bit's place in it. */
static bool is_vector_bit(const writer *m, wire w, unsigned *width, unsigned *place) {
    const node *n = &m->nodes[w];
    *place = n->detail;
    if (n->kind == NODE_INPUT) {
        *width = input_code_bits(&m->d->circuit->inputs.items[n->index]);
    } else if (n->kind == NODE_SOURCE) {
        *width = m->d->net->sources.items[n->index].n_bits_used;
        *place = *width - 1 - n->detail;
    } else if (n->kind == NODE_STATE_BIT) {
        *width = node_state_bits(&m->nodes[n->index]);
    }
    return n->kind == NODE_INPUT || n->kind == NODE_SOURCE || n->kind == NODE_STATE_BIT;
}

/* NOLINTBEGIN(misc-no-recursion): at most DEEPEST_INLINE expressions deep. */
static void put_expression(const writer *m, wire w, bool is_operand);

/* One wire, or several in a row that are constant or a slice of one vector. */
static void put_run(const writer *m, const wire *wires, unsigned n_wires) {
    const node *n = &m->nodes[wires[0]];
    unsigned width = 0, place = 0;
    if (wires[0] <= WIRE_1) {
        fprintf(m->file, "%u'b", n_wires);
        for (unsigned i = n_wires; i-- > 0;)
            fputc(wires[i] == WIRE_1 ? '1' : '0', m->file);
    } else if (is_vector_bit(m, wires[0], &width, &place)) {
        if (n->kind == NODE_STATE_BIT)
            put_name(m, n->index);
        else
            fputs((n->kind == NODE_INPUT ? m->d->input_names : m->d->source_names)[n->index],
                  m->file);
        if (n_wires < width && n_wires > 1)
            fprintf(m->file, "[%u:%u]", place + n_wires - 1, place);
        else if (n_wires < width)
            fprintf(m->file, "[%u]", place);
    } else if (m->depth[wires[0]]) {
        put_expression(m, wires[0], true);
    } else {
        put_name(m, wires[0]);
    }
}

static void put_wire(const writer *m, wire w) {
    put_run(m, &w, 1);
}

static bool continues(const writer *m, wire low, wire high) {
    unsigned width = 0, low_place = 0, high_place = 0;
    if (low <= WIRE_1 || high <= WIRE_1)
        return low <= WIRE_1 && high <= WIRE_1;
    return m->nodes[low].kind == m->nodes[high].kind &&
           m->nodes[low].index == m->nodes[high].index &&
           is_vector_bit(m, low, &width, &low_place) &&
           is_vector_bit(m, high, &width, &high_place) && high_place == low_place + 1;
}

static void put_bus(const writer *m, const wire *wires, unsigned n_wires) {
    bool has_braces = false;
    for (unsigned end = n_wires, start = 0; end; end = start) {
        for (start = end - 1; start && continues(m, wires[start - 1], wires[start]);)
            start--;
        fputs(has_braces ? ", " : start ? "{" : "", m->file);
        has_braces |= start > 0;
        put_run(m, wires + start, end - start);
    }
    fputs(has_braces ? "}" : "", m->file);
}

static void put_form(const writer *m, const char *form, const wire *in) {
    for (; *form; form++) {
        if (*form == 'a' || *form == 'b' || *form == 'c')
            put_wire(m, in[*form - 'a']);
        else if (*form == '0' || *form == '1')
            fprintf(m->file, "1'b%c", *form);
        else
            fputc(*form, m->file);
    }
}

static void put_expression(const writer *m, wire w, bool is_operand) {
    const node *n = &m->nodes[w];
    const wire *in = netlist_operands(m->d->net, w);
    bool is_buffer = n->kind == NODE_GATE && n->index == IN_A;
    fputs(is_operand ? "(" : "", m->file);
    if (is_buffer && m->depth[in[0]]) {
        put_expression(m, in[0], false);
    } else if (n->kind == NODE_GATE) {
        put_form(m, form_of_gate(n->index, in).text, in);
    } else {
        put_bus(m, in, n->n_operands / 2);
        fputs(" < ", m->file);
        put_bus(m, in + n->n_operands / 2, n->n_operands / 2);
    }
    fputs(is_operand ? ")" : "", m->file);
}
/* NOLINTEND(misc-no-recursion) */

static void write_ports(const writer *m) {
    static const char *const KINDS[] = {"input  wire", "input  wire", "input  wire",
                                        "output wire", "output reg ", "output wire"};
    const verilog_export *d = m->d;
    fprintf(m->file,
            EXPORT_MARK
            "%s for streams of %u cycles.\n"
            "// Hold reset for one rising clock edge; each later edge ends a cycle.\n"
            "// A value is a probability as a binary fraction. But for a pixel's, its top bit "
            "means exactly 1.\n"
            "`default_nettype none\n\nmodule %s (\n    input  wire clock,\n    input  wire reset",
            STOCHSIM_VERSION, d->unit->run.length, d->module);
    EACH (p, d->pins)
        fprintf(m->file, ",\n    %s %s%s", KINDS[p->kind], range_of(p->n_bits).text, p->name);
    fputs("\n);\n", m->file);
}

static void write_logic(const writer *m) {
    const verilog_export *d = m->d;
    for (wire w = 0; w < d->net->nodes.count; w++) {
        if (m->is_needed[w] && node_has_state(&m->nodes[w])) {
            fprintf(m->file, "    reg %s", range_of(node_state_bits(&m->nodes[w])).text);
            put_name(m, w);
            fputs(";\n", m->file);
        }
    }
    const cell *next = d->circuit->cells.items, *end = next + d->circuit->cells.count;
    for (wire w = 0; w < d->net->nodes.count; w++) {
        for (; next != end && faulted_wire(d->faulted, next->first_node) <= w; next++)
            fprintf(m->file, "\n    // %s\n", next->element);
        if (!m->is_needed[w] || m->depth[w] ||
            (m->nodes[w].kind != NODE_GATE && m->nodes[w].kind != NODE_LESS))
            continue;
        fputs(d->is_output[w] ? "    assign " : "    wire ", m->file);
        put_name(m, w);
        fputs(" = ", m->file);
        put_expression(m, w, false);
        fputs(";\n", m->file);
    }
    EACH (p, d->pins) {
        const bus *stream = p->kind == PIN_STREAM ? &d->faulted->streams[p->index] : NULL;
        if (stream && d->node_names[stream->bits[0]] != p->name) {
            fprintf(m->file, "    assign %s = ", p->name);
            put_bus(m, stream->bits, stream->n_bits);
            fputs(";\n", m->file);
        }
    }
}

static void write_state(const writer *m, wire w) {
    const node *n = &m->nodes[w];
    const wire *in = netlist_operands(m->d->net, w);
    unsigned n_bits = node_state_bits(n);
    const char *name =
        m->d->node_names[w] ? m->d->node_names[w] : arena_printf(m->d->names.memory, "n%u", w);
    fprintf(m->file, "        if (reset) %s <= %u'd%u;\n        else ", name, n_bits, n->detail);
    if (n->kind == NODE_REGISTER) {
        fprintf(m->file, "%s <= ", name);
        put_bus(m, in, n_bits);
        fputs(";\n", m->file);
        return;
    }
    put_form(m, in[1] == WIRE_1 ? "if (a" : "if (b && a", in);
    fprintf(m->file, " && %s != %u'd%u) %s <= %s + %u'd1;\n        else ", name, n_bits,
            n->index - 1, name, name, n_bits);
    put_form(m, in[1] == WIRE_1 ? "if (!a" : "if (b && !a", in);
    fprintf(m->file, " && %s != %u'd0) %s <= %s - %u'd1;\n", name, n_bits, name, name, n_bits);
}

static void write_clocked(const writer *m) {
    const verilog_export *d = m->d;
    fputs("\n    always @(posedge clock) begin\n", m->file);
    for (wire w = 0; w < d->net->nodes.count; w++)
        if (m->is_needed[w] && node_has_state(&m->nodes[w]))
            write_state(m, w);
    EACH (p, d->pins) {
        if (p->kind != PIN_COUNT)
            continue;
        const bus *counted = &d->net->outputs.items[p->index];
        wire padded[2 * MAX_BUS_BITS] = {WIRE_0};
        for (unsigned i = 0; i < counted->n_bits; i++)
            padded[i] = counted->bits[i];
        fprintf(m->file, "        if (reset) %s <= %u'd0;\n        else %s <= %s + ", p->name,
                p->n_bits, p->name, p->name);
        put_bus(m, padded, p->n_bits);
        fputs(";\n", m->file);
    }
    fputs("    end\n", m->file);
}

static void write_decision(const verilog_export *d, const pin *count, const pin *above,
                           FILE *file) {
    decision rule =
        decision_of(&d->circuit->outputs.items[above->index], d->unit->run.length, count->n_bits);
    fprintf(file, "\n    assign %s = ", above->name);
    if (rule.turning_count)
        fprintf(file, "%s %s %u'd%" PRIu64 ";\n", count->name,
                rule.is_set_at_zero ? "<" : ">=", count->n_bits, rule.turning_count);
    else
        fprintf(file, "1'b%d;\n", rule.is_set_at_zero);
}

/* The masks' pins come after all the counts', and in the same order. */
static void write_decisions(const verilog_export *d, FILE *file) {
    const pin *count = d->pins.items;
    EACH (above, d->pins) {
        if (above->kind != PIN_ABOVE)
            continue;
        while (count->kind != PIN_COUNT || count->index != above->index)
            count++;
        write_decision(d, count, above, file);
    }
}

/* A circuit may leave a named wire, or some bits of a number, unread. Reading them into a wire
 * named `unused` is the usual way to tell a linter that this is meant. */
static void write_unused(const writer *m) {
    const verilog_export *d = m->d;
    fprintf(m->file, "\n    wire %s = &{1'b0", d->unused);
    for (size_t i = 0; i < d->net->n_inputs; i++)
        if (d->input_names[i])
            fprintf(m->file, ", %s", d->input_names[i]);
    for (size_t i = 0; i < d->net->sources.count; i++)
        if (d->net->sources.items[i].n_bits_used && d->source_names[i])
            fprintf(m->file, ", %s", d->source_names[i]);
    for (wire w = 0; w < d->net->nodes.count; w++) {
        if (m->is_needed[w] &&
            (m->nodes[w].kind == NODE_REGISTER || (d->node_names[w] && !m->n_readers[w]))) {
            fputs(",\n        ", m->file);
            put_name(m, w);
        }
    }
    fputs("};\n", m->file);
}

void write_module(verilog_export *d, arena *memory, FILE *file) {
    size_t n_nodes = d->net->nodes.count;
    writer m = {d,
                d->net->nodes.items,
                file,
                ARENA_ARRAY(memory, uint32_t, n_nodes),
                ARENA_ARRAY(memory, bool, n_nodes),
                ARENA_ARRAY(memory, uint8_t, n_nodes)};
    wire *pending = ARENA_ARRAY(memory, wire, n_nodes);
    if (memory->failed)
        return;
    find_needed(&m, pending);
    choose_inlined(&m);
    write_ports(&m);
    write_generators(d, file);
    write_logic(&m);
    write_clocked(&m);
    write_decisions(d, file);
    write_unused(&m);
    fputs("endmodule\n\n`default_nettype wire\n", file);
}
