/* The parts of an estimate, for hardware that is not one circuit. */
#ifndef SIM_HARDWARE_COST_H
#define SIM_HARDWARE_COST_H

#include "sim/netlist/netlist.h"

/* Adds the gates and flip-flops, with the outputs' counters for this length; with 0, without them.
 */
stochsim_status add_logic_cost(const netlist *net, uint32_t length, stochsim_cost *cost,
                               stochsim_error *error);
/* Builds the sources from gates. Adds them to the totals, and sets their share. */
stochsim_status add_sources_cost(const sequence *starts, size_t n_sources, uint32_t length,
                                 stochsim_cost *cost, stochsim_error *error);

#endif
