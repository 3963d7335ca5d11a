/* A pass that copies one netlist into another, changing some nodes on the way. */
#ifndef SIM_REWRITE_H
#define SIM_REWRITE_H

#include "sim/netlist/netlist.h"

typedef struct netlist_rewrite {
    const netlist *from;
    netlist *to;
    wire *map; /* Each old wire's new wire. */
    /* Makes a node's replacement from its mapped operands. A state node's operands are not known
     * yet; `connect` gets them at the end. rewrite_copy and rewrite_connect are the plain ones. */
    wire (*replace)(struct netlist_rewrite *pass, wire old, const wire *operands);
    void (*connect)(struct netlist_rewrite *pass, wire old, const wire *operands);
    void *context;
    bool keeps_origins;
    LIST(wire) origins; /* Then, for each new node, the old one that it was made for. */
} netlist_rewrite;

/* Starts pass->to in `memory`, and fills it and pass->map. */
stochsim_status rewrite_run(netlist_rewrite *pass, arena *memory, stochsim_error *error);
/* The same in steps, for several copies in one netlist. The second leaves the outputs out. */
void rewrite_start(netlist_rewrite *pass, arena *memory);
void rewrite_nodes(netlist_rewrite *pass);
bus rewrite_map_bus(const netlist_rewrite *pass, const bus *old);
void rewrite_map_operands(const netlist_rewrite *pass, wire old, wire *mapped);
wire rewrite_copy(netlist_rewrite *pass, wire old, const wire *operands);
void rewrite_connect(netlist_rewrite *pass, wire old, const wire *operands);

#endif
