/* Adds up a layer's hardware, in gates and, if there is a library, in its cells. */
#ifndef SCE_NETWORKS_METER_H
#define SCE_NETWORKS_METER_H

#include "sce/mapping/cost.h"

typedef struct {
    stochsim_cost *cost;
    stochsim_cell_library *library; /* It may be NULL. */
    const stochsim_options *options;
    stochsim_mapped_cost *mapped;
} cost_meter;

/* Adds to the mapped cost alone. The logic works for n_cycles, and its outputs may be counted. */
static inline stochsim_status map_copies(const cost_meter *meter, const netlist *logic,
                                         uint32_t n_cycles, bool is_counted, double n_copies,
                                         stochsim_error *error) {
    part_shape shape = {.n_cycles = n_cycles, .counters.length = is_counted ? n_cycles : 0};
    return meter->library ? add_mapped_logic(meter->library, logic, shape, n_copies, meter->options,
                                             meter->mapped, error)
                          : STOCHSIM_OK;
}

#endif
