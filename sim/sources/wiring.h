/* The wires between a source's register and its readers, and sources that are only such wires. */
#ifndef SIM_SOURCE_WIRING_H
#define SIM_SOURCE_WIRING_H

#include "sim/netlist/netlist.h"

/* The depth of the register's bit that arrives at this depth. Depth 0 is the bit worth 1/2. */
static inline unsigned wired_depth(const source_wiring *wiring, unsigned depth) {
    return depth < wiring->n_ordered ? wiring->order[depth] : depth;
}

/* The source that holds the register of sources[index]. That is itself, unless it is a copy. */
static inline const number_source *register_of(const number_source *sources, size_t index) {
    return &sources[sources[index].copy_of ? sources[index].copy_of - 1 : index];
}

/* Finishes a circuit's sources after sources_finish. It points each copy at its register, makes
 * copies of listed sources that repeat an earlier one, and widens each register for its readers. */
void sources_link(number_source *sources, size_t n_sources);

/* Builds the number that a source's readers see, from the top bits of its register. */
bus make_wiring_gates(netlist *net, const number_source *source, const bus *top_bits);

#endif
