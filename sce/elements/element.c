#include "sce/elements/element.h"

#include <assert.h>
#include <string.h>

const element *element_at(size_t index) {
    static const element *const FAMILIES[] = {GATE_ELEMENTS,
                                              GENERATOR_ELEMENTS,
                                              ARITHMETIC_ELEMENTS,
                                              ACCUMULATOR_ELEMENTS,
                                              DIVIDER_ELEMENTS,
                                              MACHINE_ELEMENTS,
                                              CORRELATION_ELEMENTS,
                                              BINARY_ELEMENTS,
                                              UGEMM_ELEMENTS,
                                              SIGNAL_ELEMENTS,
                                              NULL};
    for (size_t family = 0; FAMILIES[family]; family++)
        for (const element *e = FAMILIES[family]; e->build; e++)
            if (index-- == 0)
                return e;
    return NULL;
}

const element *element_named(const char *name) {
    const element *e = NULL;
    for (size_t i = 0; (e = element_at(i)) && strcmp(e->topic.name, name) != 0;)
        i++;
    return e;
}

const stochsim_topic *stochsim_element_at(size_t index) {
    const element *e = element_at(index);
    return e ? &e->topic : NULL;
}

size_t count_ports(const port *ports, size_t most) {
    size_t n_ports = 0;
    while (n_ports < most && ports[n_ports].name)
        n_ports++;
    return n_ports;
}

size_t count_needed_ports(const element *e) {
    size_t n_needed = 0;
    while (n_needed < count_ports(e->ports, MAX_PORTS) && e->ports[n_needed].kind < PORT_SELECT)
        n_needed++;
    return n_needed;
}

stochsim_status refuse_unknown_element(const char *name, stochsim_error *error) {
    name_search search = {.typed = name};
    for (size_t i = 0; element_at(i); i++)
        offer_name(&search, element_at(i)->topic.name);
    describe_error(error, "unknown element '%s'", name);
    suggest_name(error, &search);
    return STOCHSIM_INVALID;
}

static void warn_of_range(const call *c) {
    stochsim_circuit *circuit = c->draft->circuit;
    const element *e = c->element;
    if (c->settling_cycles > circuit->settling_cycles) {
        circuit->settling_cycles = c->settling_cycles;
        circuit->slowest_cell = circuit->cells.count - 1;
    }
    if (c->longest_sample &&
        (!circuit->longest_sample || c->longest_sample < circuit->longest_sample)) {
        circuit->longest_sample = c->longest_sample;
        circuit->smallest_cell = circuit->cells.count - 1;
    }
    if (!c->is_outside_range)
        return;
    EACH (warned, c->draft->outside_range)
        if (*warned == e->topic.name)
            return;
    APPEND(&circuit->memory, c->draft->outside_range, e->topic.name);
    circuit_warn(circuit, "%s: %s is far from its formula here; that holds %s",
                 circuit_place(circuit, c->line).message, e->topic.name, e->range);
}

static void warn_of_product(draft *d, const cell *owner, const char *streams, const char *advice) {
    d->has_product_warning = true;
    circuit_warn(d->circuit, "%s: %s of %s is not a product; %s, or a gate if that is meant",
                 circuit_place(d->circuit, owner->line).message, owner->element, streams, advice);
}

/* One stream or one source on both sides is plain to see. Other products are measured when the
 * circuit is finished. */
static void note_product(const call *c, wire result) {
    draft *d = c->draft;
    stochsim_circuit *circuit = d->circuit;
    const cell *owner = &circuit->cells.items[circuit->cells.count - 1];
    const site *a = circuit_site_of(circuit, c->in[0].stream),
               *b = circuit_site_of(circuit, c->in[1].stream);
    if (d->has_product_warning)
        return;
    if (a && a == b)
        warn_of_product(d, owner, "a stream with itself", "use square()");
    else if (a && b && a->source && a->source == b->source)
        warn_of_product(d, owner, "two streams from one source", "use a source for each");
    else
        APPEND(&circuit->memory, d->products,
               (product_gate){c->in[0].stream, c->in[1].stream, result, c->bipolar});
}

stochsim_status warn_of_dependent_products(draft *d, stochsim_error *error) {
    const product_gate *found = NULL;
    if (!d->has_product_warning)
        TRY(find_dependent_product(d->circuit, d->products.items, d->products.count, &found,
                                   error));
    if (found)
        warn_of_product(d, circuit_cell_of(d->circuit, found->result),
                        "two streams from one source", "use a source for each");
    return STOCHSIM_OK;
}

stochsim_status element_build(call *c) {
    stochsim_circuit *circuit = c->draft->circuit;
    const element *e = c->element;
    circuit_begin_cell(circuit, e->topic.name, c->line);
    TRY(draft_status(c->draft, c->error));
    circuit->cells.items[circuit->cells.count - 1].needs_independent_bits =
        e->traits & NEEDS_INDEPENDENT;
    TRY(e->build(c));
    for (size_t r = 0; r < MAX_RESULTS; r++)
        for (unsigned i = 0; i < c->out[r].n_bits; i++)
            c->out[r].bits[i] =
                circuit_add_site(circuit, c->out[r].bits[i], NULL, e->traits & GENERATES);
    TRY(draft_status(c->draft, c->error));
    if (e->traits & GENERATES && c->in[1].source)
        circuit->sites.items[circuit->sites.count - 1].source = c->in[1].source->identity;
    if (e->traits & MULTIPLIES)
        note_product(c, c->out[0].bits[0]);
    follow_coding(c);
    warn_of_range(c);
    return STOCHSIM_OK;
}

const setting *setting_of(const call *c, const char *name) {
    size_t i = 0;
    while (strcmp(c->element->params[i].name, name) != 0)
        i++;
    assert(i < MAX_PARAMS);
    return &c->settings[i];
}

uint32_t whole(const call *c, const char *name) {
    return setting_of(c, name)->whole;
}

uint32_t whole_or(call *c, const char *name, uint32_t otherwise) {
    setting *s = &c->settings[setting_of(c, name) - c->settings];
    s->whole = s->is_given ? s->whole : otherwise;
    return s->whole;
}

void needs_length(call *c, uint32_t size, uint32_t usual, double n_cycles) {
    c->settling_cycles = size > usual ? MIN(n_cycles, STOCHSIM_MAX_LENGTH) : 0;
}

void needs_length_to_hold(call *c, uint32_t n_bits) {
    needs_length(c, n_bits, 16, 40.0 * n_bits);
}

stochsim_status give(call *c, wire stream) {
    return give_bus(c, bus_of_wire(stream));
}

stochsim_status give_bus(call *c, bus number) {
    c->out[c->out[0].n_bits ? 1 : 0] = number;
    return STOCHSIM_OK;
}

number_view *source_on(call *c, size_t port_index) {
    return c->in[port_index].is_given ? c->in[port_index].source : draft_run_source(c->draft);
}

stochsim_status value_on(call *c, size_t port_index, unsigned constant_bits, circuit_value *value) {
    *value = c->in[port_index].value;
    if (value->kind == VALUE_INPUT)
        *value = input_value(c->draft->circuit, value->input);
    if (value->kind != VALUE_NUMBER)
        return STOCHSIM_OK;
    double number = value->number;
    if (!(number >= (c->bipolar ? -1 : 0) && number <= 1))
        return INVALID(c->error, "the constant must be from %d to 1, not %s", -c->bipolar,
                       text_of_number(number).text);
    *value = constant_value(c->bipolar ? (number + 1) / 2 : number, constant_bits);
    return STOCHSIM_OK;
}

wire inner_stream(call *c, const circuit_value *value, number_view *source, const char *role) {
    wire stream = comparator_stream(c->net, value, source, SOURCE_BITS);
    return circuit_add_site(c->draft->circuit, stream, role, true);
}

wire select_on(call *c, size_t port_index) {
    if (c->in[port_index].is_given)
        return c->in[port_index].stream;
    circuit_value half = constant_value(0.5, 1);
    return inner_stream(c, &half, draft_run_source(c->draft), "select");
}

bus saturating_counter(netlist *net, uint32_t n_states, uint32_t start, wire up, wire enable) {
    wire counter = netlist_state(net, NODE_COUNTER, n_states, start);
    netlist_connect(net, counter, (wire[]){up, enable});
    return netlist_state_bits(net, counter);
}
