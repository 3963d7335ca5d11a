#include "sce/elements/stepped.h"

#include "sim/netlist/registers.h"
#include "sim/sources/sequence.h"

#include <math.h>

/* The XOR of columns[i] over the bits i that are 1. */
static bus multiply_bits(netlist *net, const bus *bits, const uint32_t *columns) {
    bus product = bus_constant(0, SOURCE_BITS);
    for (unsigned row = 0; row < SOURCE_BITS; row++)
        for (unsigned i = 0; i < bits->n_bits; i++)
            if (columns[i] >> row & 1U)
                product.bits[row] = netlist_xor(net, product.bits[row], bits->bits[i]);
    return product;
}

static sequence started(const number_source *source) {
    sequence s;
    sequences_start(&s, source, 1, (sequence_origin){.length = 1});
    return s;
}

static bus from_own_state(netlist *net, sequence s, unsigned width, wire enable) {
    held_number state = hold_number(net, width, s.state);
    uint32_t successors[SOURCE_BITS] = {0}, places[SOURCE_BITS] = {0};
    for (unsigned i = 0; i < width; i++) {
        s.state = 1U << i;
        places[i] = sequence_next(&s);
        successors[i] = s.state;
    }
    bus next = multiply_bits(net, &state.bits, successors);
    load_if(net, &state, enable, &next);
    return multiply_bits(net, &state.bits, places);
}

static bus from_index(netlist *net, number_source source, wire enable, uint32_t wrap) {
    uint32_t first = 0, columns[SOURCE_BITS];
    for (size_t i = 0; i < MOST_SOURCE_OPTIONS; i++) {
        if (source.kind->options[i].is_first_index) {
            first = source.options[i];
            source.options[i] = 0;
        }
    }
    bus index = count_steps(net, enable, first, wrap);
    sequence s = started(&source);
    for (unsigned i = 0; i < index.n_bits; i++) {
        sequence_seek(&s, 1U << i);
        columns[i] = sequence_next(&s);
    }
    return multiply_bits(net, &index, columns);
}

static bus from_memory(netlist *net, sequence s, wire enable, uint32_t wrap) {
    uint32_t *numbers = ARENA_ARRAY(net->memory, uint32_t, wrap);
    if (!numbers)
        return bus_constant(0, SOURCE_BITS);
    for (uint32_t i = 0; i < wrap; i++)
        numbers[i] = sequence_next(&s);
    bus index = count_steps(net, enable, 0, wrap),
        number = bus_lookup(net, &index, numbers, wrap, SOURCE_BITS);
    arena_release(net->memory, numbers);
    return number;
}

static stochsim_status build_number(netlist *net, const number_source *source, wire enable,
                                    uint32_t wrap, bus *number, stochsim_error *error) {
    const source_kind *kind = source->kind;
    sequence s = started(source);
    double period = sequence_period(&s, &(const char *){NULL});
    unsigned width = kind->linear_width ? kind->linear_width(source) : 0;
    if (width && !wrap)
        *number = from_own_state(net, s, width, enable);
    else if (kind->is_linear_in_cycle && kind->is_linear_in_cycle(source))
        *number = from_index(net, *source, enable,
                             wrap            ? wrap
                             : isinf(period) ? MAX_STORED_NUMBERS
                                             : (uint32_t)period);
    else if ((wrap ? wrap : period) <= MAX_STORED_NUMBERS)
        *number = from_memory(net, s, enable, wrap ? wrap : (uint32_t)period);
    else
        return INVALID(error,
                       "with an enable, this %s source is a memory of its numbers; give wrap, the "
                       "numbers to hold, up to %d",
                       source_name(source), MAX_STORED_NUMBERS);
    return STOCHSIM_OK;
}

stochsim_status draft_add_stepped(draft *d, number_source source, wire enable, uint32_t wrap,
                                  number_view **view, stochsim_error *error) {
    TRY(sources_finish(&source, 1, error));
    if (source.kind->is_per_lane || source_varies_by_trial(&source) ||
        source_depends_on_length(&source))
        return INVALID(
            error, "a source with an enable needs numbers that no seed or length changes: "
                   "sobol unscrambled, lfsr with a seed, ramp with a period, vdc, halton or table");
    bus number;
    TRY(build_number(&d->circuit->net, &source, enable, wrap, &number, error));
    *view = draft_new_view(d, NULL);
    if (!*view)
        return NO_MEMORY(error);
    (*view)->is_stepped = true;
    for (unsigned depth = 0; depth < SOURCE_BITS; depth++)
        (*view)->bits[depth] = number.bits[SOURCE_BITS - 1 - depth];
    return STOCHSIM_OK;
}
