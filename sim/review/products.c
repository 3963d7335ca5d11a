#include "sim/review/products.h"

#include "sim/netlist/arithmetic.h"
#include "sim/review/effect.h"

#include <math.h>

enum { MOST_MEASURED = 64, MOST_VISITS = 1 << 23, MEASURED_CYCLES = 1024, WIRES_OF_A_PRODUCT = 3 };

/* The mean covariance of the two streams, over the points. One source used twice gives 1/12, a
 * reversed register of 8 bits gives 0.004, and chance gives about as much as that. */
static const double TOLERATED_COVARIANCE = 0.02;

/* Walks back from wires to their sources. Each walk has a number, so no mark needs clearing. */
typedef struct {
    const netlist *net;
    uint32_t *walk_of_node, *walk_of_source; /* The last walk that reached each. */
    wire *pending;
    uint32_t walk;
    size_t n_visits;
} source_walker;

/* Returns whether it reaches a source that the walk numbered `other_walk` reached. */
static bool walk_to_sources(source_walker *w, wire start, uint32_t other_walk) {
    size_t n_pending = 0;
    w->walk_of_node[start] = ++w->walk;
    w->pending[n_pending++] = start;
    for (; n_pending; w->n_visits++) {
        wire at = w->pending[--n_pending];
        const node *n = &w->net->nodes.items[at];
        if (n->kind == NODE_SOURCE) {
            if (w->walk_of_source[n->index] == other_walk)
                return true;
            w->walk_of_source[n->index] = w->walk;
        }
        bool is_bit = n->kind == NODE_STATE_BIT;
        for (uint32_t i = 0; i < (is_bit ? 1 : n->n_operands); i++) {
            wire operand = is_bit ? n->index : netlist_operands(w->net, at)[i];
            if (w->walk_of_node[operand] != w->walk)
                w->pending[n_pending++] = operand;
            w->walk_of_node[operand] = w->walk;
        }
    }
    return false;
}

static bool shares_a_source(source_walker *w, const product_gate *product) {
    walk_to_sources(w, product->a, UINT32_MAX);
    return walk_to_sources(w, product->b, w->walk);
}

/* `counts` are those of a, b and the result, each at all the points. */
static double mean_covariance(const product_gate *product, const uint64_t *counts) {
    double total = 0;
    for (size_t point = 0; point < N_MADE_UP_POINTS; point++) {
        double shares[WIRES_OF_A_PRODUCT];
        for (size_t i = 0; i < WIRES_OF_A_PRODUCT; i++)
            shares[i] = (double)counts[i * N_MADE_UP_POINTS + point] / MEASURED_CYCLES;
        double a = shares[0], b = shares[1];
        double both = product->is_bipolar ? (shares[2] + a + b - 1) / 2 : shares[2];
        total += fabs(both - a * b);
    }
    return total / N_MADE_UP_POINTS;
}

/* Check memory->failed afterwards. */
static const product_gate *find_by_measuring(const stochsim_circuit *circuit,
                                             const product_gate *const *suspects, size_t n_suspects,
                                             arena *memory) {
    reviewed_run run = {.circuit = circuit, .net = circuit->net, .numbers.length = MEASURED_CYCLES};
    bus *outputs = ARENA_ARRAY(memory, bus, WIRES_OF_A_PRODUCT * n_suspects);
    run = with_ideal_sources(&run, memory);
    if (memory->failed)
        return NULL;
    run.net.outputs.items = outputs;
    run.net.outputs.count = WIRES_OF_A_PRODUCT * n_suspects;
    for (size_t i = 0; i < n_suspects; i++) {
        *outputs++ = bus_of_wire(suspects[i]->a);
        *outputs++ = bus_of_wire(suspects[i]->b);
        *outputs++ = bus_of_wire(suspects[i]->result);
    }
    const uint64_t *counts = count_made_up_lanes(&run, 0, N_MADE_UP_POINTS, memory);
    for (size_t i = 0; i < n_suspects && !memory->failed; i++) {
        const uint64_t *own = counts + i * WIRES_OF_A_PRODUCT * N_MADE_UP_POINTS;
        if (mean_covariance(suspects[i], own) > TOLERATED_COVARIANCE)
            return suspects[i];
    }
    return NULL;
}

stochsim_status find_dependent_product(const stochsim_circuit *circuit,
                                       const product_gate *products, size_t n_products,
                                       const product_gate **found, stochsim_error *error) {
    const netlist *net = &circuit->net;
    *found = NULL;
    if (!n_products)
        return STOCHSIM_OK;
    arena memory = {0};
    source_walker walker = {.net = net,
                            .walk_of_node = ARENA_ARRAY(&memory, uint32_t, net->nodes.count),
                            .walk_of_source = ARENA_ARRAY(&memory, uint32_t, net->sources.count),
                            .pending = ARENA_ARRAY(&memory, wire, net->nodes.count)};
    const product_gate *suspects[MOST_MEASURED];
    size_t n_suspects = 0, most = net->nodes.count > MOST_REVIEWED_NODES ? 1 : MOST_MEASURED;
    for (size_t i = 0;
         i < n_products && n_suspects < most && walker.n_visits < MOST_VISITS && !memory.failed;
         i++)
        if (shares_a_source(&walker, &products[i]))
            suspects[n_suspects++] = &products[i];
    if (n_suspects)
        *found = find_by_measuring(circuit, suspects, n_suspects, &memory);
    stochsim_status status = arena_status(&memory, error);
    arena_free(&memory);
    return status;
}
