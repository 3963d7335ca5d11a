#include "sce/networks/hardware/gates.h"

#include "sce/elements/stepped.h"
#include "sim/netlist/arithmetic.h"
#include "sim/netlist/rewrite.h"

static netlist *net_of(const gate_maker *maker) {
    return &maker->draft->circuit->net;
}

gate_maker start_gates(draft *d, const stochsim_network *network, const layer_sources *sources,
                       arena *memory) {
    EACH (source, sources->all)
        netlist_add_source(&d->circuit->net, source);
    return (gate_maker){d, network, sources, .memory = memory};
}

static void begin_cell(const gate_maker *maker, const char *element) {
    circuit_begin_cell(maker->draft->circuit, element, 0);
}

static wire as_site(const gate_maker *maker, wire w, bool is_generated) {
    return circuit_add_site(maker->draft->circuit, w, NULL, is_generated);
}

static bus bits_of_source(const gate_maker *maker, number_tap tap, unsigned n_bits) {
    bus number = {.n_bits = n_bits};
    for (unsigned depth = 0; depth < n_bits; depth++) {
        unsigned tapped = tapped_bit(tap, n_bits, n_bits - 1 - depth);
        wire bit = netlist_source_bit(net_of(maker), tap.source, SOURCE_BITS - 1 - tapped);
        number.bits[n_bits - 1 - depth] =
            tap.inverted >> tapped & 1U ? netlist_not(net_of(maker), bit) : bit;
    }
    return number;
}

static number_tap random_tap(gate_maker *maker, generator_side side, size_t slot) {
    while (maker->random_sources[side].count <= slot && !maker->memory->failed)
        APPEND(maker->memory, maker->random_sources[side], 0);
    if (maker->memory->failed)
        return (number_tap){0};
    uint32_t *own = &maker->random_sources[side].items[slot];
    if (!*own)
        *own = 1 + netlist_add_source(net_of(maker), &(number_source){.kind = &RANDOM_SOURCE});
    return (number_tap){.source = *own - 1};
}

static wire compare(const gate_maker *maker, const bus *number, const bus *code) {
    bus fraction = bus_resize(code, number->n_bits);
    begin_cell(maker, "sng");
    wire less = netlist_less(net_of(maker), number, &fraction);
    return as_site(maker, netlist_or(net_of(maker), less, code->bits[number->n_bits]), true);
}

wire generator_gates(gate_maker *maker, size_t index, generator_side side, size_t slot,
                     const bus *code) {
    number_tap tap = maker->sources->is_random
                         ? random_tap(maker, side, slot)
                         : tap_at(maker->sources, &maker->network->layers[index].stage, side, slot);
    bus number = bits_of_source(maker, tap, maker->network->design.bits);
    return compare(maker, &number, code);
}

/* As directed_number. With Sobol's first directions, a number is its index's Gray code, mirrored.
 */
static bus redirect(netlist *net, const layer_stage *s, size_t place, const bus *sobol) {
    bus number = bus_constant(directed_number(s, place, 0), s->bits);
    for (unsigned bit = 0; bit < s->bits; bit++)
        for (unsigned i = 0; i < N_OWN_DIRECTIONS; i++)
            if (s->directions[i] >> (N_OWN_DIRECTIONS - s->bits + bit) & 1U)
                number.bits[bit] =
                    netlist_xor(net, number.bits[bit], sobol->bits[N_OWN_DIRECTIONS - 1 - i]);
    return number;
}

/* The number that uMUL compares each weight with. Only a bipolar one counts the zeros too. */
static stochsim_status conditional_number(const gate_maker *maker, const layer_stage *s,
                                          size_t place, wire x, bus *number,
                                          stochsim_error *error) {
    unsigned n_bits = s->directions[0] ? N_OWN_DIRECTIONS : s->bits;
    number_source sobol;
    bus sides[2] = {{.n_bits = n_bits}, {.n_bits = n_bits}};
    TRY(conditional_source(s->sobol_start, &sobol, error));
    begin_cell(maker, "stepped_source");
    x = as_site(maker, x, false);
    for (unsigned side = 0; side <= s->is_bipolar; side++) {
        number_view *view = NULL;
        TRY(draft_add_stepped(maker->draft, sobol, side ? netlist_not(net_of(maker), x) : x,
                              1U << n_bits, &view, error));
        for (unsigned depth = 0; depth < n_bits; depth++)
            sides[side].bits[n_bits - 1 - depth] = view->bits[depth];
    }
    *number = s->is_bipolar      ? bus_mux(net_of(maker), x, &sides[0], &sides[1])
              : s->directions[0] ? redirect(net_of(maker), s, place, sides)
                                 : sides[0];
    return STOCHSIM_OK;
}

static wire product_of(gate_maker *maker, size_t index, size_t neuron, size_t input, wire x,
                       const bus *number) {
    const layer *l = &maker->network->layers[index];
    bus code = bus_constant(l->stage.weights->words[neuron * l->stage.n_padded + input],
                            maker->network->design.bits + 1);
    size_t slot = maker->sources->of_stage[index].first_slot[SIDE_WEIGHTS] +
                  weight_slot(maker->sources, &l->stage, neuron, input);
    wire weight = number ? compare(maker, number, &code)
                         : generator_gates(maker, index, SIDE_WEIGHTS, slot, &code);
    begin_cell(maker, "product");
    return as_site(maker,
                   netlist_gate(net_of(maker), l->stage.is_bipolar ? ~(IN_A ^ IN_B) : IN_A & IN_B,
                                x, weight, WIRE_0),
                   false);
}

static bus approximate_count(netlist *net, const layer *l, wire *products) {
    wire state = netlist_state(net, NODE_REGISTER, 4, 0);
    bus cycle = netlist_state_bits(net, state), zero = bus_constant(0, 1);
    netlist_connect(net, state, bus_add(net, &cycle, &zero, WIRE_1).bits);
    for (size_t i = l->stage.n_products; i < l->stage.n_counted; i++)
        products[i] = cycle.bits[i % 2];
    for (size_t i = 0; i < l->stage.n_counted; i += 2)
        products[i / 2] = (i % 4 ? netlist_and : netlist_or)(net, products[i], products[i + 1]);
    bus half = bus_count_ones(net, products, l->stage.n_counted / 2),
        count = {.n_bits = half.n_bits + 1};
    for (unsigned i = 0; i < half.n_bits; i++)
        count.bits[i + 1] = half.bits[i];
    return count;
}

/* Wire k of a gate is 1 if more than k of its products are. */
static bus split_or_count(netlist *net, const layer *l, const uint32_t *codes, const wire *products,
                          wire *counted) {
    size_t n_counted = 0, limit = l->stage.or_limit;
    for (size_t first = 0; first < l->stage.n_products; first += l->stage.or_group) {
        wire gates[2][MOST_OR_LIMIT] = {{WIRE_0}};
        for (size_t i = first; i < MIN(first + l->stage.or_group, l->stage.n_products); i++) {
            wire *gate = gates[codes[i] >> 31];
            for (size_t k = limit - 1; k; k--)
                gate[k] =
                    netlist_gate(net, IN_A | (IN_B & IN_C), gate[k], gate[k - 1], products[i]);
            gate[0] = netlist_or(net, gate[0], products[i]);
        }
        for (size_t k = 0; k < limit; k++) {
            counted[n_counted++] = gates[0][k];
            counted[n_counted++] = netlist_not(net, gates[1][k]);
        }
    }
    return bus_count_ones(net, counted, n_counted);
}

/* The positive products, and the negative ones inverted: the sum, plus the number of products. */
static bus signed_count(netlist *net, size_t n_products, const uint32_t *codes, const wire *signs,
                        wire *products) {
    for (size_t i = 0; i < n_products; i++) {
        wire is_negative = netlist_xor(net, signs[i], codes[i] >> 31);
        products[n_products + i] =
            netlist_gate(net, ~(IN_A & IN_B), products[i], is_negative, WIRE_0);
        products[i] = netlist_gate(net, IN_A & ~IN_B, products[i], is_negative, WIRE_0);
    }
    return bus_count_ones(net, products, 2 * n_products);
}

/* The top bits of the number times the fan-in, as mux_address. */
static bus address_of(const gate_maker *maker, size_t index) {
    netlist *net = net_of(maker);
    uint32_t n = maker->network->layers[index].stage.n_products;
    bus number = bits_of_source(
        maker, (number_tap){.source = maker->sources->of_stage[index].first_own}, ADDRESS_BITS);
    bus address = bus_constant(0, 1), factor = bus_constant(n, bits_for(n)), zero = address;
    for (unsigned i = 0; i < ADDRESS_BITS; i++) {
        bus term = bus_mux(net, number.bits[i], &factor, &zero),
            sum = bus_add(net, &address, &term, WIRE_0);
        for (address.n_bits = 0; address.n_bits < bits_for(n); address.n_bits++)
            address.bits[address.n_bits] = sum.bits[address.n_bits + 1];
    }
    return address;
}

static bus less_constant(netlist *net, const bus *a, uint32_t value) {
    bus taken = bus_constant(value, bits_for(value)), rest = bus_subtract(net, a, &taken),
        zero = bus_constant(0, 1);
    wire is_short = rest.bits[--rest.n_bits];
    return bus_mux(net, is_short, &zero, &rest);
}

static wire adder_gates(netlist *net, adder_rule rule, bus count) {
    wire state = netlist_state(net, NODE_REGISTER, rule.top + 1, rule.start);
    bus before = netlist_state_bits(net, state), gained = {.n_bits = count.n_bits + rule.shift};
    for (unsigned i = 0; i < count.n_bits; i++)
        gained.bits[i + rule.shift] = count.bits[i];
    bus total = bus_add(net, &before, &gained, WIRE_0),
        leaked = less_constant(net, &total, rule.leak);
    bus held = bus_clamp(net, &leaked, rule.top), paid = less_constant(net, &held, rule.payout);
    wire emits = bus_at_least(net, rule.reads_before ? &before : &held, rule.threshold);
    netlist_connect(net, state, (rule.payout ? bus_mux(net, emits, &paid, &held) : held).bits);
    return emits;
}

static stochsim_status sum_gates(gate_maker *maker, size_t index, window_wires window,
                                 size_t first_neuron, size_t n_neurons, bus *results,
                                 stochsim_error *error) {
    const layer *l = &maker->network->layers[index];
    netlist *net = net_of(maker);
    bool is_conditional = l->stage.multiplier == MULTIPLIER_CONDITIONAL;
    wire *products =
        ARENA_ARRAY(maker->memory, wire, 2 * (size_t)l->stage.n_padded + l->stage.n_counted);
    size_t n_products = products_of(&l->stage, first_neuron);
    bus *numbers = ARENA_ARRAY(maker->memory, bus, is_conditional ? l->stage.n_products : 0),
        address = {0};
    if (!products || !numbers)
        return NO_MEMORY(error);
    for (size_t i = 0; is_conditional && i < n_products; i++)
        TRY(conditional_number(maker, &l->stage, i, window.streams[i], &numbers[i], error));
    if (l->stage.counting == COUNT_SELECTED)
        address = address_of(maker, index);
    for (size_t neuron = first_neuron; neuron < first_neuron + n_neurons; neuron++, results++) {
        const uint32_t *codes = l->stage.weights->words + neuron * l->stage.n_padded;
        for (size_t i = 0; i < n_products; i++)
            products[i] = has_weights(l) ? product_of(maker, index, neuron, i, window.streams[i],
                                                      is_conditional ? &numbers[i] : NULL)
                                         : window.streams[i];
        begin_cell(maker, "counter");
        *results = l->stage.counting == COUNT_APPROXIMATE ? approximate_count(net, l, products)
                   : l->stage.counting == COUNT_SPLIT_OR
                       ? split_or_count(net, l, codes, products, products + l->stage.n_padded)
                   : l->stage.counting == COUNT_SIGNED
                       ? signed_count(net, n_products, codes, window.signs, products)
                   : l->stage.counting == COUNT_SELECTED
                       ? bus_of_wire(bus_select(net, &address, products, l->stage.n_products))
                       : bus_count_ones(net, products, l->stage.n_products);
        for (unsigned i = 0; i < results->n_bits; i++)
            results->bits[i] = as_site(maker, results->bits[i], false);
        if (l->stage.state_bits) {
            begin_cell(maker, "adder");
            *results =
                bus_of_wire(as_site(maker, adder_gates(net, l->stage.adder, *results), false));
        }
    }
    arena_release(maker->memory, products);
    arena_release(maker->memory, numbers);
    return STOCHSIM_OK;
}

static bus counter_of(netlist *net, uint32_t top, uint32_t start, wire *state) {
    *state = netlist_state(net, NODE_COUNTER, top + 1, start);
    return netlist_state_bits(net, *state);
}

static wire rectifier_gates(netlist *net, adder_rule rule, bool is_temporal, wire x) {
    wire state = WIRE_0, timer = WIRE_0;
    bus level = counter_of(net, rule.top, rule.start, &state);
    wire is_high = bus_at_least(net, &level, rule.threshold);
    if (!is_temporal) {
        wire y = netlist_gate(net, ~IN_A | IN_B, is_high, x, WIRE_0);
        netlist_connect(net, state, (wire[]){y, WIRE_1});
        return y;
    }
    bus cycle = counter_of(net, rule.top, 0, &timer);
    netlist_connect(net, state, (wire[]){WIRE_1, x});
    netlist_connect(net, timer, (wire[]){WIRE_1, WIRE_1});
    return netlist_gate(net, ~IN_A | (IN_B & IN_C), bus_at_least(net, &cycle, rule.threshold),
                        is_high, x);
}

static wire largest_gates(const gate_maker *maker, const layer *l, const wire *inputs) {
    netlist *net = net_of(maker);
    wire y = WIRE_0, *lags = ARENA_ARRAY(maker->memory, wire, l->stage.n_products);
    for (size_t i = 0; lags && i < l->stage.n_products; i++) {
        bus lag = counter_of(net, l->stage.adder.top, 0, &lags[i]);
        y = netlist_gate(net, IN_A | (IN_B & ~IN_C), y, inputs[i], bus_at_least(net, &lag, 1));
    }
    for (size_t i = 0; lags && i < l->stage.n_products; i++)
        netlist_connect(net, lags[i], (wire[]){y, netlist_xor(net, y, inputs[i])});
    arena_release(maker->memory, lags);
    return y;
}

/* A copy of the user's circuit, with x in place of its input. Each has its own `random` sources. */
static wire circuit_gates(const gate_maker *maker, size_t index, wire x) {
    const stochsim_circuit *circuit = maker->network->layers[index].given.circuit;
    const netlist *from = &circuit->net;
    netlist_rewrite copy = {from, net_of(maker),
                            .map = ARENA_ARRAY(maker->memory, wire, from->nodes.count)};
    uint32_t *sources = ARENA_ARRAY(maker->memory, uint32_t, from->sources.count);
    if (!copy.map || !sources)
        return WIRE_0;
    for (uint32_t i = 0; i < from->sources.count; i++) {
        const number_source *own = &from->sources.items[i];
        sources[i] = own->kind->is_per_lane && !own->is_outside
                         ? netlist_add_source(copy.to, own)
                         : maker->sources->of_stage[index].first_own + i;
    }
    wire fed = circuit->inputs.items->is_stream
                   ? circuit->sites.items[circuit->inputs.items->wire].node
                   : WIRE_0;
    wire operands[2 * MAX_BUS_BITS] = {WIRE_0};
    copy.map[WIRE_1] = WIRE_1;
    for (wire old = WIRE_1 + 1; old < from->nodes.count && !netlist_failed(copy.to); old++) {
        const node *n = &from->nodes.items[old];
        rewrite_map_operands(&copy, old, operands);
        copy.map[old] = old == fed || n->kind == NODE_INPUT ? x
                        : n->kind == NODE_SOURCE
                            ? netlist_source_bit(copy.to, sources[n->index], n->detail)
                            : rewrite_copy(&copy, old, operands);
    }
    for (wire old = WIRE_1 + 1; old < from->nodes.count && !netlist_failed(copy.to); old++) {
        rewrite_map_operands(&copy, old, operands);
        if (node_has_state(&from->nodes.items[old]))
            rewrite_connect(&copy, old, operands);
    }
    wire y = copy.map[from->outputs.items->bits[0]];
    arena_release(maker->memory, copy.map);
    arena_release(maker->memory, sources);
    return y;
}

stochsim_status window_gates(gate_maker *maker, size_t index, window_wires window,
                             size_t first_neuron, size_t n_neurons, bus *results,
                             stochsim_error *error) {
    const layer *l = &maker->network->layers[index];
    wire x = window.streams[0];
    if (l->stage.kind == STAGE_SUM) {
        TRY(sum_gates(maker, index, window, first_neuron, n_neurons, results, error));
    } else if (l->stage.kind == STAGE_NONE) {
        *results = bus_of_wire(x);
    } else {
        begin_cell(maker, l->stage.kind == STAGE_LARGEST ? "maximum" : "activation");
        wire y = l->stage.kind == STAGE_LARGEST ? largest_gates(maker, l, window.streams)
                 : l->stage.kind == STAGE_RECTIFIER
                     ? rectifier_gates(net_of(maker), l->stage.adder, l->stage.is_temporal, x)
                     : circuit_gates(maker, index, x);
        *results = bus_of_wire(as_site(maker, y, false));
    }
    TRY(arena_status(maker->memory, error));
    return draft_status(maker->draft, error);
}
