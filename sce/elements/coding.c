/* Warns where a stream that the author called bipolar is read as unipolar by default. */
#include "sce/elements/element.h"

bool is_bipolar_wire(const stochsim_circuit *circuit, wire w) {
    const site *s = circuit_site_of(circuit, w);
    return s && s->is_bipolar;
}

static bool is_bipolar_argument(const stochsim_circuit *circuit, port_kind kind,
                                const argument *in) {
    switch (kind) {
    case PORT_STREAM:
        return is_bipolar_wire(circuit, in->stream);
    case PORT_STREAMS:
        return is_bipolar_wire(circuit, in->streams[0]);
    case PORT_COUNT:
        return is_bipolar_wire(circuit, in->number.bits[0]);
    case PORT_VALUE:
        return in->value.kind == VALUE_INPUT && circuit->inputs.items[in->value.input].bipolar;
    default:
        return false;
    }
}

void warn_of_coding(stochsim_circuit *circuit, int line, const char *reader) {
    if (!circuit->has_coding_warning)
        circuit_warn(circuit,
                     "%s: %s reads a bipolar stream as unipolar; add {coding = \"bipolar\"}, or "
                     "\"unipolar\" if that is meant",
                     circuit_place(circuit, line).message, reader);
    circuit->has_coding_warning = true;
}

void follow_coding(const call *c) {
    stochsim_circuit *circuit = c->draft->circuit;
    const element *e = c->element;
    bool is_bipolar = c->bipolar;
    for (size_t i = 0; i < count_ports(e->ports, MAX_PORTS) && !c->has_coding; i++)
        is_bipolar |= is_bipolar_argument(circuit, e->ports[i].kind, &c->in[i]);
    if (is_bipolar && !c->has_coding && e->traits & DIFFERS_IF_BIPOLAR)
        warn_of_coding(circuit, c->line, e->topic.name);
    for (size_t r = 0; r < count_ports(e->results, MAX_RESULTS); r++) {
        const port *p = &e->results[r];
        site *s = circuit_site_of(circuit, c->out[r].bits[0]);
        if (s)
            s->is_bipolar = is_bipolar && (p->kind == PORT_COUNT || p->coding == BIPOLAR ||
                                           (p->coding == BY_PARAM && e->bipolar_formula));
    }
}
