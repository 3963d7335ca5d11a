/* Tarjan's strongly connected components, with a stack of its own: circuits can be deep. */
#include "sim/schedule/order.h"

#include <stdlib.h>

static const uint32_t DONE = UINT32_MAX;

typedef struct {
    wire node;
    uint32_t next_edge, number;
} visit;

typedef struct {
    const netlist *net;
    const bool *is_leaf;
    arena *memory;
    wire *edges;      /* The netlist's operands, each node's sorted deepest first. */
    uint32_t *lowest; /* 0 before a visit; then the earliest open visit that the node reaches. */
    visit *path;
    wire *open;
    size_t n_path, n_open;
    uint32_t n_visits;
    node_order order;
} search;

static void sort_edges(search *s, uint32_t *height) {
    for (wire w = 0; w < s->net->nodes.count; w++) {
        const node *n = &s->net->nodes.items[w];
        wire *edges = s->edges + n->first_operand;
        for (uint32_t i = 0; i < n->n_operands; i++) {
            wire operand = netlist_operands(s->net, w)[i];
            uint32_t place = i;
            for (; place && height[edges[place - 1]] < height[operand]; place--)
                edges[place] = edges[place - 1];
            edges[place] = operand;
        }
        if (n->kind == NODE_STATE_BIT)
            height[w] = height[n->index];
        else if (n->n_operands && !s->is_leaf[w])
            height[w] = height[edges[0]] + 1;
    }
}

static bool next_operand(const search *s, visit *v, wire *operand) {
    const node *n = &s->net->nodes.items[v->node];
    uint32_t n_edges = n->kind == NODE_STATE_BIT ? 1 : n->n_operands;
    if (s->is_leaf[v->node] || v->next_edge == n_edges)
        return false;
    *operand = n->kind == NODE_STATE_BIT ? n->index : s->edges[n->first_operand + v->next_edge];
    v->next_edge++;
    return true;
}

static void enter(search *s, wire w) {
    s->lowest[w] = ++s->n_visits;
    s->path[s->n_path++] = (visit){w, 0, s->n_visits};
    s->open[s->n_open++] = w;
}

static int compare_wires(const void *a, const void *b) {
    return (*(const wire *)a > *(const wire *)b) - (*(const wire *)a < *(const wire *)b);
}

static void close_group(search *s, wire root) {
    size_t end = s->n_open;
    while (s->open[--s->n_open] != root)
        continue;
    qsort(s->open + s->n_open, end - s->n_open, sizeof(wire), compare_wires);
    for (size_t i = s->n_open; i < end; i++) {
        s->lowest[s->open[i]] = DONE;
        APPEND(s->memory, s->order.nodes, s->open[i]);
    }
    APPEND(s->memory, s->order.groups, (uint32_t)(end - s->n_open));
}

static void search_from(search *s, wire root) {
    if (!s->lowest[root])
        enter(s, root);
    while (s->n_path) {
        visit *v = &s->path[s->n_path - 1];
        wire operand = WIRE_0;
        if (!next_operand(s, v, &operand)) {
            operand = v->node;
            if (s->lowest[operand] == v->number)
                close_group(s, operand);
            if (--s->n_path == 0)
                break;
            v--;
        }
        if (s->lowest[operand])
            s->lowest[v->node] = MIN(s->lowest[v->node], s->lowest[operand]);
        else
            enter(s, operand);
    }
}

node_order order_nodes(const netlist *net, const bool *is_leaf, arena *memory) {
    size_t n_nodes = net->nodes.count;
    search s = {net,
                is_leaf,
                memory,
                .edges = ARENA_ARRAY(memory, wire, net->operands.count),
                .lowest = ARENA_ARRAY(memory, uint32_t, n_nodes),
                .path = ARENA_ARRAY(memory, visit, n_nodes),
                .open = ARENA_ARRAY(memory, wire, n_nodes)};
    uint32_t *height = ARENA_ARRAY(memory, uint32_t, n_nodes);
    if (memory->failed)
        return s.order;
    sort_edges(&s, height);
    for (size_t o = 0; o < net->outputs.count; o++)
        for (unsigned i = 0; i < net->outputs.items[o].n_bits; i++)
            search_from(&s, net->outputs.items[o].bits[i]);
    EACH (probe, net->probes)
        search_from(&s, *probe);
    return s.order;
}
