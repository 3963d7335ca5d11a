/* Checks a call of an element against its row, and builds it. */
#include "sce/builder/builder.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    char text[80];
} argument_name;

static argument_name name_within(const element *e, const char *part) {
    argument_name name;
    snprintf(name.text, sizeof name.text, "%s: %s", e->topic.name, part);
    return name;
}

static stochsim_status read_value(stochsim_builder *b, stochsim_item item, const char *what,
                                  circuit_value *value) {
    if (is_own(b, item, STOCHSIM_ITEM_INPUT))
        *value = (circuit_value){.kind = VALUE_INPUT, .input = item.index};
    else if (item.kind == STOCHSIM_ITEM_NUMBER)
        *value = (circuit_value){.kind = VALUE_NUMBER, .number = item.as.number};
    else if (is_array(item))
        return read_bus(b, item, what, &value->fraction);
    else if (item.kind == STOCHSIM_ITEM_INPUT)
        return INVALID(FAILURE(b), "%s is an input of another circuit", what);
    else
        return INVALID(FAILURE(b), "%s must be an input, a number or a bus, not %s", what,
                       describe_item(item).message);
    return STOCHSIM_OK;
}

static stochsim_status read_argument(stochsim_builder *b, const element *e, const port *p,
                                     stochsim_item item, argument *in) {
    in->is_given = true;
    /* The usual case, which is worth sparing the text. */
    if (p->kind == PORT_STREAM && is_own(b, item, STOCHSIM_ITEM_STREAM))
        return read_stream(b, item, "", &in->stream);
    argument_name what = name_within(e, p->name);
    wire *streams = NULL;
    switch (p->kind) {
    case PORT_STREAMS:
        in->streams = streams = ARENA_ARRAY(&b->scratch, wire, MIN(item.n_items, MAX_STREAMS) + 1);
        return streams ? read_streams(b, item, what.text, MAX_STREAMS, streams, &in->n_streams)
                       : NO_MEMORY(FAILURE(b));
    case PORT_BUS:
    case PORT_COUNT:
        in->n_streams = item.n_counted <= MAX_STREAMS ? item.n_counted : 0;
        return read_bus(b, item, what.text, &in->number);
    case PORT_VALUE:
        return read_value(b, item, what.text, &in->value);
    case PORT_SOURCE:
        if (!is_own(b, item, STOCHSIM_ITEM_SOURCE))
            return INVALID(FAILURE(b), "%s must come from source(), not be %s", what.text,
                           describe_item(item).message);
        in->source = b->sources.items[item.index];
        return STOCHSIM_OK;
    default:
        return read_stream(b, item, what.text, &in->stream);
    }
}

static stochsim_status read_numbers(stochsim_builder *b, const parameter *p, stochsim_item item,
                                    const char *what, setting *s) {
    TRY(read_list(b, item, what, &s->list, &s->n_items));
    TRY(draft_charge(&b->draft, s->n_items * sizeof(uint32_t)));
    for (size_t i = 0; i < s->n_items; i++)
        if (s->list[i] < p->min || s->list[i] > p->max)
            return INVALID(FAILURE(b), "%s must be from %s to %s, not %s", what,
                           text_of_number(p->min).text, text_of_number(p->max).text,
                           text_of_number(s->list[i]).text);
    return STOCHSIM_OK;
}

static stochsim_status read_curve(stochsim_builder *b, stochsim_item item, const char *what,
                                  setting *s) {
    if (item.kind != STOCHSIM_ITEM_CURVE)
        return INVALID(FAILURE(b), "%s must be a function, not %s", what,
                       describe_item(item).message);
    s->list = item.as.numbers;
    return STOCHSIM_OK;
}

static stochsim_status read_setting(stochsim_builder *b, const element *e, const parameter *p,
                                    stochsim_item params, setting *s) {
    stochsim_item item = param_of(params, p->name);
    s->is_given = item.kind != STOCHSIM_ITEM_NOTHING;
    if (!s->is_given) {
        bool has_stand_in =
            param_of(params, "fit").kind != STOCHSIM_ITEM_NOTHING ||
            (same(p->name, "output") && param_of(params, "state").kind != STOCHSIM_ITEM_NOTHING);
        if (p->kind == PARAM_LIST && p->preset && !has_stand_in)
            return INVALID(FAILURE(b), "%s needs the parameter %s: %s", e->topic.name, p->name,
                           p->help);
        s->whole = p->kind == PARAM_WHOLE && p->preset ? (uint32_t)strtoul(p->preset, NULL, 10) : 0;
        return STOCHSIM_OK;
    }
    argument_name what = name_within(e, p->name);
    if (p->kind == PARAM_WHOLE && p->max == 1 && item.kind == STOCHSIM_ITEM_FLAG)
        item = stochsim_number(item.as.number);
    if (p->kind == PARAM_WHOLE)
        return read_optional(b, item, what.text, (uint32_t)p->min, (uint32_t)p->max, &s->whole);
    if (p->kind == PARAM_NUMBER)
        return read_real(item, what.text, p->min, p->max, &s->number, FAILURE(b));
    return p->kind == PARAM_FUNCTION ? read_curve(b, item, what.text, s)
                                     : read_numbers(b, p, item, what.text, s);
}

static stochsim_status check_port_count(const element *e, size_t n_given, stochsim_error *error) {
    size_t n_ports = count_ports(e->ports, MAX_PORTS), n_needed = count_needed_ports(e);
    if (n_given >= n_needed && n_given <= n_ports)
        return STOCHSIM_OK;
    describe_error(error, "%s needs %zu input%s (", e->topic.name, n_needed,
                   n_needed == 1 ? "" : "s");
    for (size_t i = 0; i < n_ports; i++)
        extend_error(error, "%s%s%s%s", i ? ", " : "", i < n_needed ? "" : "optional ",
                     e->ports[i].kind == PORT_STREAMS ? "an array " : "", e->ports[i].name);
    extend_error(error, "), got %zu", n_given);
    return STOCHSIM_INVALID;
}

static stochsim_status read_call(stochsim_builder *b, stochsim_item ports, stochsim_item params,
                                 call *c) {
    const element *e = c->element;
    if (ports.kind != STOCHSIM_ITEM_NOTHING && ports.kind != STOCHSIM_ITEM_LIST)
        return INVALID(FAILURE(b), "%s takes its inputs in a list, not as %s", e->topic.name,
                       describe_item(ports).message);
    TRY(check_port_count(e, ports.n_items, FAILURE(b)));
    const char *known[MAX_PARAMS + 3] = {NULL};
    size_t n_params = 0;
    for (; n_params < MAX_PARAMS && e->params[n_params].name; n_params++)
        known[n_params] = e->params[n_params].name;
    known[n_params] = e->bipolar_formula ? "coding" : NULL;
    if (param_of(params, "sources").kind != STOCHSIM_ITEM_NOTHING)
        known[n_params + (e->bipolar_formula != NULL)] = "sources";
    TRY(check_params(b, params, e->topic.name, known));
    TRY(read_coding(b, params, &c->bipolar));
    c->has_coding = param_of(params, "coding").kind != STOCHSIM_ITEM_NOTHING;
    for (size_t i = 0; i < ports.n_items; i++)
        TRY(read_argument(b, e, &e->ports[i], ports.as.items[i], &c->in[i]));
    for (size_t i = 0; i < n_params; i++)
        TRY(read_setting(b, e, &e->params[i], params, &c->settings[i]));
    return STOCHSIM_OK;
}

static stochsim_status read_sources(stochsim_builder *b, const element *e, stochsim_item listed) {
    const port each = {.name = "each of sources", .kind = PORT_SOURCE};
    size_t n_sources = listed.kind == STOCHSIM_ITEM_LIST ? listed.n_items : 1;
    b->draft.given_sources = ARENA_ARRAY(&b->scratch, number_view *, n_sources + 1);
    if (!b->draft.given_sources)
        return NO_MEMORY(FAILURE(b));
    for (size_t i = 0; i < n_sources; i++) {
        argument in;
        TRY(read_argument(b, e, &each,
                          listed.kind == STOCHSIM_ITEM_LIST ? listed.as.items[i] : listed, &in));
        b->draft.given_sources[i] = in.source;
    }
    b->draft.n_given_sources = n_sources;
    return STOCHSIM_OK;
}

/* `listed` is nothing, or the sources that the element would otherwise make. */
static stochsim_status build_on_sources(stochsim_builder *b, call *c, stochsim_item listed) {
    draft *d = &b->draft;
    if (listed.kind == STOCHSIM_ITEM_NOTHING)
        return element_build(c);
    TRY(read_sources(b, c->element, listed));
    size_t n_given = d->n_given_sources;
    d->n_asked_sources = 0;
    stochsim_status status = element_build(c);
    d->n_given_sources = 0;
    if (status == STOCHSIM_OK && d->n_asked_sources != n_given)
        return INVALID(FAILURE(b), "sources must list the %zu that it would make, not %zu",
                       d->n_asked_sources, n_given);
    return status;
}

static stochsim_item result_of(const stochsim_builder *b, const call *c, size_t index) {
    port_kind kind = c->gives_bus ? PORT_BUS : c->element->results[index].kind;
    stochsim_item item = made_item(b, STOCHSIM_ITEM_STREAM, c->out[index].bits[0]);
    if (kind != PORT_STREAM) {
        item.kind = STOCHSIM_ITEM_BUS;
        item.n_items = c->out[index].n_bits;
        item.n_counted = kind == PORT_COUNT ? (uint32_t)c->n_counted : 0;
    }
    return item;
}

static stochsim_status give_results(stochsim_builder *b, const call *c, stochsim_item *result) {
    size_t n_results = count_ports(c->element->results, MAX_RESULTS);
    stochsim_item *items =
        n_results > 1 ? ARENA_ARRAY(&b->memory, stochsim_item, n_results) : result;
    if (!items)
        return NO_MEMORY(FAILURE(b));
    for (size_t r = 0; r < n_results; r++)
        items[r] = result_of(b, c, r);
    if (n_results > 1)
        *result = stochsim_list(items, n_results);
    return STOCHSIM_OK;
}

static stochsim_status add_element(stochsim_builder *b, const char *name, stochsim_item ports,
                                   stochsim_item params, stochsim_item *result) {
    TRY(check_is_open(b));
    size_t index = name_set_find(&b->element_names, name);
    if (index == SIZE_MAX)
        return refuse_unknown_element(name, FAILURE(b));
    if (stochsim_item_at(ports, 0).kind == STOCHSIM_ITEM_SOURCE && same(name, "delay"))
        return delay_source(b, ports, params, result);
    call c = {b->elements.items[index], &b->draft, &b->draft.circuit->net, .error = FAILURE(b),
              .line = b->line};
    TRY(read_call(b, ports, params, &c));
    stochsim_status status = build_on_sources(b, &c, param_of(params, "sources"));
    if (status != STOCHSIM_OK && (b->line || !same(name, b->draft.circuit->name)))
        return FAIL(FAILURE(b), status, "%s: %s", name, FAILURE(b)->message);
    TRY(status);
    for (size_t i = 0; i < MAX_PARAMS; i++)
        b->last_wholes[i] = c.settings[i].whole;
    return give_results(b, &c, result);
}

stochsim_item stochsim_add_element(stochsim_builder *b, const char *name, stochsim_item ports,
                                   stochsim_item params) {
    stochsim_item result = {0};
    ATTEMPT(b, add_element(b, name, ports, params, &result));
    return builder_result(b, result);
}

stochsim_item stochsim_add_gate(stochsim_builder *builder, unsigned table, stochsim_item a,
                                stochsim_item b, stochsim_item c) {
    return stochsim_add_element(builder, "gate", STOCHSIM_LIST(a, b, c),
                                STOCHSIM_LIST(stochsim_named("table", stochsim_number(table))));
}
