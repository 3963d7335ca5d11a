/* A network's cost, from the gates of one window of each layer, with one neuron and with several.
 */
#include "sim/hardware/cost.h"
#include "sce/networks/hardware/binary_cost.h"
#include "sce/networks/hardware/gates.h"
#include "sce/networks/run/faults.h"
#include "sce/networks/run/plan.h"

enum { MOST_SAMPLED_NEURONS = 8, SAMPLED_PRODUCTS = 20000, MAPPED_PRODUCTS = 1000 };

typedef struct {
    const stochsim_network *network;
    const stochsim_options *options;
    const network_plan *plan;
    cost_meter meter; /* For the layer at hand. */
} estimator;

static wire outside_wire(netlist *net, port_role role) {
    return netlist_add(net, NODE_STREAM, (uint32_t)net->n_fed_streams++, role, NULL, 0);
}

/* With no neurons, it makes one of the layer's input generators. */
static stochsim_status make_window(estimator *e, draft *d, size_t index, size_t n_neurons,
                                   stochsim_error *error) {
    const layer *l = &e->network->layers[index];
    netlist *net = &d->circuit->net;
    gate_maker maker =
        start_gates(d, e->network, &e->plan->conditions.sources, &d->circuit->memory);
    size_t n_inputs = MAX(l->stage.n_products, 1);
    wire *streams = ARENA_ARRAY(maker.memory, wire, 2 * n_inputs);
    bus results[MOST_SAMPLED_NEURONS] = {{0}}, code = {0};
    if (!streams)
        return NO_MEMORY(error);
    for (size_t i = 0; i < 2 * n_inputs; i++)
        streams[i] = i >= l->stage.shape.n_inputs && i < l->stage.n_products
                         ? WIRE_1
                         : outside_wire(net, i < n_inputs ? PORT_STREAM : PORT_HELD);
    while (code.n_bits <= e->network->design.bits)
        code.bits[code.n_bits++] = outside_wire(net, PORT_HELD);
    if (n_neurons)
        TRY(window_gates(&maker, index, (window_wires){streams, streams + n_inputs}, 0, n_neurons,
                         results, error));
    else
        results[0] = (bus){1, {generator_gates(&maker, index, SIDE_INPUTS, 0, &code)}};
    for (size_t i = 0; i < MAX(n_neurons, 1); i++)
        APPEND(maker.memory, net->outputs, results[i]);
    return draft_status(d, error);
}

/* Sets *cost unless it is NULL, and maps so many copies. */
static stochsim_status cost_of_part(estimator *e, size_t index, size_t n_neurons,
                                    stochsim_cost *cost, double n_mapped_copies,
                                    stochsim_error *error) {
    const stochsim_network *network = e->network;
    bool is_counted =
        n_neurons && (network->design.is_binary ||
                      index == network->layers[network->n_layers - 1].summary.carrier);
    uint32_t length = e->plan->lengths[index];
    draft d = {circuit_new("part"), .options = e->options};
    stochsim_status status =
        d.circuit ? make_window(e, &d, index, n_neurons, error) : NO_MEMORY(error);
    if (status == STOCHSIM_OK && cost)
        status = add_logic_cost(&d.circuit->net, is_counted ? length : 0, cost, error);
    if (status == STOCHSIM_OK)
        status = map_copies(&e->meter, &d.circuit->net, length, is_counted, n_mapped_copies, error);
    stochsim_circuit_free(d.circuit);
    return status;
}

/* The cost grows evenly with the neurons of a window, so it follows from that of one and of some.
 */
static stochsim_status map_windows(estimator *e, size_t index, size_t n_rows, double n_windows,
                                   stochsim_error *error) {
    size_t n_products = e->network->layers[index].stage.n_products;
    size_t n_some = MIN(MIN(n_rows, MOST_SAMPLED_NEURONS), 2 + MAPPED_PRODUCTS / (n_products + 1));
    double slope = n_some > 1 ? (double)(n_rows - 1) / (double)(n_some - 1) : 0;
    if (!e->meter.library)
        return STOCHSIM_OK;
    TRY(cost_of_part(e, index, n_some, NULL, n_windows * slope, error));
    return cost_of_part(e, index, 1, NULL, n_windows * (1 - slope), error);
}

static uint64_t extrapolate(uint64_t of_one, uint64_t of_some, size_t n_some, size_t n_all) {
    return n_some > 1 ? of_one + (of_some - of_one) * (n_all - 1) / (n_some - 1) : of_one;
}

static stochsim_status cost_of_layer(estimator *e, size_t index, stochsim_cost *cost,
                                     stochsim_error *error) {
    const layer *l = &e->network->layers[index];
    stochsim_cost generator = {0}, one = {0}, some = {0};
    *cost =
        (stochsim_cost){.cycles = e->plan->lengths[index], .toggles_per_cycle = __builtin_nan("")};
    if (has_generators(e->network, index)) {
        TRY(cost_of_part(e, index, 0, &generator, (double)count_values(l->stage.shape.in), error));
        cost->gates = generator.gates * count_values(l->stage.shape.in);
    }
    if (l->stage.kind == STAGE_NONE)
        return STOCHSIM_OK;
    if (l->stage.kind == STAGE_CIRCUIT && e->network->design.is_binary) {
        TRY(add_logic_cost(&l->given.circuit->net, e->plan->lengths[index], &some, error));
        cost->gates = some.gates * count_values(l->out);
        cost->flip_flops = some.flip_flops * count_values(l->out);
        return map_copies(&e->meter, &l->given.circuit->net, e->plan->lengths[index], true,
                          (double)count_values(l->out), error);
    }
    size_t n_rows = l->stage.n_products ? group_rows(&l->stage.shape) : 1,
           n_windows = count_values(l->stage.shape.out) / n_rows;
    size_t n_some =
        MIN(MIN(n_rows, MOST_SAMPLED_NEURONS), 2 + SAMPLED_PRODUCTS / (l->stage.n_products + 1));
    TRY(cost_of_part(e, index, 1, &one, 0, error));
    TRY(cost_of_part(e, index, n_some, &some, 0, error));
    /* A sum's last chunk may be shorter. */
    double share = l->stage.n_chunks
                       ? (double)l->n_window_inputs / l->stage.n_chunks / l->stage.n_products
                       : 1;
    cost->gates += (uint64_t)(share * (double)(n_windows *
                                               extrapolate(one.gates, some.gates, n_some, n_rows)));
    cost->flip_flops += n_windows * extrapolate(one.flip_flops, some.flip_flops, n_some, n_rows);
    return map_windows(e, index, n_rows, share * (double)n_windows, error);
}

static stochsim_status map_sources(estimator *e, stochsim_error *error) {
    const layer_conditions *c = &e->plan->conditions;
    arena memory = {0};
    netlist net;
    stochsim_status status = build_sources(c->starts, c->sources.all.count, c->length, &net,
                                           &memory, &(stochsim_cost){0}, error);
    if (status == STOCHSIM_OK)
        status = map_copies(&e->meter, &net, c->length, false, 1, error);
    e->meter.mapped->source_area_um2 = e->meter.mapped->area_um2;
    arena_free(&memory);
    return status;
}

/* All the layers have the clock of the slowest. */
static stochsim_status share_clock(const estimator *e, stochsim_mapped_cost *mapped,
                                   stochsim_error *error) {
    stochsim_mapped_cost slowest = {0};
    for (size_t i = 0; i <= e->network->n_layers; i++)
        slowest.delay_ns = MAX(slowest.delay_ns, mapped[i].delay_ns);
    for (size_t i = 0; i <= e->network->n_layers; i++) {
        double own_delay = mapped[i].delay_ns;
        TRY(stochsim_add_mapped_cost(&mapped[i], &slowest, 1, e->options, error));
        mapped[i].delay_ns = own_delay;
    }
    return STOCHSIM_OK;
}

static stochsim_status estimate(estimator *e, stochsim_cost *costs, stochsim_mapped_cost *mapped,
                                stochsim_error *error) {
    const layer_conditions *c = &e->plan->conditions;
    size_t n_layers = e->network->n_layers;
    for (size_t i = 0; i <= n_layers; i++) {
        e->meter.cost = &costs[i];
        e->meter.mapped = mapped ? &mapped[i] : NULL;
        if (mapped)
            mapped[i] = (stochsim_mapped_cost){0};
        if (i < n_layers)
            TRY(cost_of_layer(e, i, &costs[i], error));
        if (i < n_layers && e->network->design.is_binary)
            TRY(add_binary_cost(e->network, i, e->plan->lengths[i], &e->meter, error));
    }
    costs[n_layers] = (stochsim_cost){.cycles = c->length, .toggles_per_cycle = __builtin_nan("")};
    TRY(add_sources_cost(c->starts, c->sources.all.count, c->length, &costs[n_layers], error));
    if (!mapped)
        return STOCHSIM_OK;
    TRY(map_sources(e, error));
    return share_clock(e, mapped, error);
}

stochsim_status stochsim_map_network(stochsim_cell_library *library,
                                     const stochsim_network *network,
                                     const stochsim_options *options, stochsim_cost *costs,
                                     stochsim_mapped_cost *mapped, stochsim_error *error) {
    network_plan *plan = NULL;
    TRY(check_is_unprotected(&options->values, error));
    TRY(network_plan_to_look_at(network, options, &plan, error));
    estimator e = {plan->network, options, plan, {.library = library, .options = options}};
    stochsim_status status = estimate(&e, costs, library ? mapped : NULL, error);
    network_plan_free(plan);
    return status;
}

stochsim_status stochsim_network_cost(const stochsim_network *network,
                                      const stochsim_options *options, stochsim_cost *costs,
                                      stochsim_error *error) {
    return stochsim_map_network(NULL, network, options, costs, NULL, error);
}
