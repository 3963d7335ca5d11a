/* Puts a mapped part's logic beside the part itself, in one netlist with the same ports. */
#ifndef SCE_MAPPING_GRAFT_H
#define SCE_MAPPING_GRAFT_H

#include "sce/mapping/library.h"

typedef struct {
    /* Its outputs are the part's, and then the same of the mapped logic. Its probes are the wires
     * of `probed_nets`. */
    netlist net;
    LIST(net_id) probed_nets; /* Each net that is on a cell's pin, once. */
} grafted_part;

stochsim_status graft(const hardware_part *part, const mapped_part *mapped, arena *memory,
                      grafted_part *both, stochsim_error *error);

#endif
