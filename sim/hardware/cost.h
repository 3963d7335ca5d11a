/* The parts of an estimate, for hardware that is not one circuit. */
#ifndef SIM_HARDWARE_COST_H
#define SIM_HARDWARE_COST_H

#include "sim/hardware/readout.h"

/* The circuit's outputs, with a threshold in the middle of the range of `mask` if it has none.
 * Returns NULL when memory runs out. */
const stochsim_output *outputs_with_mask(const stochsim_circuit *circuit, size_t mask,
                                         arena *memory);
/* Makes a netlist whose outputs are the sources' numbers, and counts the ideal ones in `cost`. */
stochsim_status build_sources(const sequence *starts, size_t n_sources, uint32_t length,
                              netlist *net, arena *memory, stochsim_cost *cost,
                              stochsim_error *error);

/* Adds the gates and flip-flops, with the outputs' counters for this length; with 0, without them.
 */
stochsim_status add_logic_cost(const netlist *net, uint32_t length, stochsim_cost *cost,
                               stochsim_error *error);
/* Builds the sources from gates. Adds them to the totals, and sets their share. */
stochsim_status add_sources_cost(const sequence *starts, size_t n_sources, uint32_t length,
                                 stochsim_cost *cost, stochsim_error *error);

#endif
