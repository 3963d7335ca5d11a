#include "sce/elements/numbers.h"

#include "sim/netlist/arithmetic.h"
#include "sim/sources/list.h"

#include <math.h>

stochsim_status draft_status(const draft *d, stochsim_error *error) {
    if (d->status != STOCHSIM_OK)
        return FAIL(error, d->status, "%s", d->failure.message);
    return netlist_status(&d->circuit->net, error);
}

stochsim_status draft_charge(draft *d, size_t n_bytes) {
    enum { MOST_BYTES = 256 << 20 };
    d->n_charged_bytes += n_bytes;
    if (d->n_charged_bytes > MOST_BYTES)
        return INVALID(&d->failure,
                       "the circuit's lists and sources need more than their %d MB of memory",
                       MOST_BYTES >> 20);
    return STOCHSIM_OK;
}

number_view *draft_new_view(draft *d, number_view *parent) {
    number_view *view = ARENA_ARRAY(&d->circuit->memory, number_view, 1);
    if (view)
        *view = (number_view){parent, .depth = parent ? parent->depth + 1 : 0,
                              .identity = ++d->n_views};
    return view;
}

number_view *draft_add_source(draft *d, const number_source *source) {
    if (d->circuit->net.sources.count >= MAX_SOURCES) {
        d->status = INVALID(&d->failure, "the circuit has more than %d sources", MAX_SOURCES);
        return NULL;
    }
    number_view *view = draft_new_view(d, NULL);
    if (view)
        view->source = netlist_add_source(&d->circuit->net, source);
    return view;
}

number_view *draft_run_source(draft *d) {
    if (d->n_asked_sources++ < d->n_given_sources)
        return d->given_sources[d->n_asked_sources - 1];
    number_source source = d->options->values.source;
    size_t index = d->n_run_sources++;
    d->circuit->summary.uses_run_source = true;
    if (d->status == STOCHSIM_OK && source.is_listed)
        d->status =
            source_list_at(stochsim_options_get(d->options, "source"), index, &source, &d->failure);
    if (d->status == STOCHSIM_OK)
        d->status = make_run_source(d->options, index, &d->circuit->memory, &source, &d->failure);
    return d->status == STOCHSIM_OK ? draft_add_source(d, &source) : NULL;
}

number_view *draft_rewire(draft *d, number_view *parent) {
    if (parent->depth >= MAX_VIEW_DEPTH) {
        d->status = INVALID(&d->failure, "a source can be rewired at most %d times in a row",
                            MAX_VIEW_DEPTH);
        return NULL;
    }
    return draft_new_view(d, parent);
}

/* NOLINTNEXTLINE(misc-no-recursion): the rewirings in a row are limited. */
wire view_bit(netlist *net, number_view *view, unsigned depth) {
    if (!view)
        return WIRE_0;
    if (view->is_stepped)
        return view->bits[depth];
    if (!view->parent)
        return netlist_source_bit(net, view->source, depth);
    if (view->bits[depth] == WIRE_0) {
        wire bit =
            view_bit(net, view->parent, depth < view->n_permuted ? view->takes_from[depth] : depth);
        for (uint32_t i = 0; i < view->delay; i++)
            bit = netlist_delay(net, bit, false);
        view->bits[depth] = view->inverts ? netlist_not(net, bit) : bit;
    }
    return view->bits[depth];
}

circuit_value constant_value(double probability, unsigned n_bits) {
    uint32_t code = (uint32_t)rint(ldexp(probability, (int)n_bits));
    /* Trailing zeros cannot change a comparison, and each would cost a random draw. */
    for (; n_bits && code % 2 == 0; n_bits--)
        code /= 2;
    return (circuit_value){.fraction = bus_constant(code, n_bits), .is_one = code >> n_bits};
}

circuit_value input_value(stochsim_circuit *circuit, uint32_t input) {
    const stochsim_input *declared = &circuit->inputs.items[input];
    circuit_value value = {.fraction.n_bits = declared->n_bits};
    for (unsigned i = 0; i < input_code_bits(declared); i++)
        *(i < declared->n_bits ? &value.fraction.bits[i] : &value.is_one) =
            netlist_add(&circuit->net, NODE_INPUT, input, i, NULL, 0);
    return value;
}

wire comparator_stream(netlist *net, const circuit_value *value, number_view *source,
                       unsigned number_bits) {
    bus number = {.n_bits = value->fraction.n_bits};
    for (unsigned depth = 0; depth < MIN(number.n_bits, number_bits); depth++)
        number.bits[number.n_bits - 1 - depth] = view_bit(net, source, depth);
    return netlist_or(net, netlist_less(net, &number, &value->fraction), value->is_one);
}
