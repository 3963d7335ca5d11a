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
} netlist_rewrite;

/* Starts pass->to in `memory`, and fills it and pass->map. */
stochsim_status rewrite_run(netlist_rewrite *pass, arena *memory, stochsim_error *error);
void rewrite_map_operands(const netlist_rewrite *pass, wire old, wire *mapped);
wire rewrite_copy(netlist_rewrite *pass, wire old, const wire *operands);
void rewrite_connect(netlist_rewrite *pass, wire old, const wire *operands);

#endif
