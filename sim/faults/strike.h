/* Puts one site's fault on a wire. */
#ifndef SIM_FAULT_STRIKE_H
#define SIM_FAULT_STRIKE_H

#include "sim/faults/sites.h"

typedef struct {
    netlist *net;
    const site_map *sites;
    const settings *values;
    uint32_t run;      /* Of a repeat that is laid out once for each. */
    wire *masks;       /* By site: the wire that is 1 when its fault acts, or WIRE_0. */
    bool has_too_many; /* Sites, for the numbers that each copy has. */
    /* For upsets: which lanes have each target, and which are in their cycle. Otherwise NULL. */
    const wire *is_target;
    wire is_due;
} striker;

/* The site may be NULL, or not selected. */
wire strike(striker *s, wire w, const fault_site *at);
bool any_selected(const fault_site *sites, size_t n_sites);
/* The number of its random streams, in its copy or in the run at hand. */
uint32_t stream_number(striker *s, const fault_site *at);

/* What an upset in a lane hits: a selected site, in one of the runs that are laid out. */
static inline uint32_t count_aimed_runs(const site_map *sites, fault_model model) {
    return sites->protect.n_repeats && !is_stuck(model)
               ? count_copies(sites->protect, sites->length)
               : 1;
}

/* Makes each lane take one fault, from the two inputs after the circuit's own: target and cycle. */
void aim_by_inputs(striker *s, const stochsim_input *target, const stochsim_input *cycle);

#endif
