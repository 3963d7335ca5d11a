/* The cost of hardware that is not one circuit, such as a network's neuron. */
#ifndef SCE_MAPPING_COST_H
#define SCE_MAPPING_COST_H

#include "sce/mapping/part.h"

/* Adds copies of some logic, which runs on random streams, to a total. A negative number of copies
 * takes some away. */
stochsim_status add_mapped_logic(stochsim_cell_library *library, const netlist *logic,
                                 part_shape shape, double n_copies, const stochsim_options *options,
                                 stochsim_mapped_cost *total, stochsim_error *error);

#endif
