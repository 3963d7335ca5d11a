/* Orders a netlist's nodes so that each follows what it reads, and finds its feedback loops. */
#ifndef SIM_ORDER_H
#define SIM_ORDER_H

#include "sim/netlist/netlist.h"

typedef struct {
    LIST(wire) nodes;
    /* The size of each group in `nodes`. A group of several is a loop, in the netlist's order. */
    LIST(uint32_t) groups;
} node_order;

/* Covers what the outputs and probes need, without looking at the operands of a leaf. Deep operands
 * come first, which keeps few values alive at once. Check memory->failed afterwards. */
node_order order_nodes(const netlist *net, const bool *is_leaf, arena *memory);

#endif
