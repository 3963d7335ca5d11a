/* Simulates a mapped part, and counts how each of its nets switches. Gates have no delays, so there
 * are no glitches. */
#ifndef SCE_MAPPING_ACTIVITY_H
#define SCE_MAPPING_ACTIVITY_H

#include "sce/mapping/library.h"

typedef struct {
    const stochsim_circuit *circuit; /* It is NULL, or says how wide the part's inputs are. */
    const stochsim_mapping *inputs;
    uint64_t seed;
    uint32_t length; /* Of the run, on which some sources depend. */
    unsigned n_threads;
} part_stimulus;

/* Both are means over the cycles. */
typedef struct {
    double toggles, ones;
} net_activity;

typedef struct {
    net_activity *nets; /* By the net of the mapped module. */
    uint64_t n_results;
} part_activity;

/* It also holds the mapped netlist to the part's own bits, and fails if they differ. */
stochsim_status simulate_part(const hardware_part *part, const mapped_part *mapped,
                              const part_stimulus *stimulus, arena *memory, part_activity *activity,
                              stochsim_error *error);

#endif
