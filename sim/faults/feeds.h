/* Faults in what feeds a circuit: its stored values, and its sources. */
#ifndef SIM_FAULT_FEEDS_H
#define SIM_FAULT_FEEDS_H

#include "sim/faults/strike.h"

/* When a value's register is loaded. A fault in it stays until then. */
typedef enum {
    LOADED_ONCE,
    LOADED_EACH_CYCLE,
    LOADED_ON_CHANGE,
    LOADED_EACH_SAMPLE /* And on a change. */
} value_loading;

/* An input's code as the circuit sees it. It has no bits if the input takes no faults. */
bus strike_value(striker *s, uint32_t input, value_loading loading);
/* Gives a source of s->net the faults of the circuit's source `original`, in the run at hand. */
void strike_source(striker *s, uint32_t original, number_source *source);
bool has_source_faults(const site_map *sites, uint32_t source);
/* `sources` gives the stand-in of each source before this one. If this is a copy of one that has a
 * stand-in, it adds a copy of that. Returns the source to read, which is otherwise this one. */
uint32_t follow_register(netlist *net, const uint32_t *sources, uint32_t source);

#endif
