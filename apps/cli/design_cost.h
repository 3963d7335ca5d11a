/* The cost of one design, in gates and on any cell library, as a row and on the terminal. */
#ifndef APPS_DESIGN_COST_H
#define APPS_DESIGN_COST_H

#include "apps/cli/choices.h"

typedef struct {
    stochsim_cost lane;
    stochsim_shared_cost shared;
    stochsim_mapped_cost mapped; /* It is set only if the choices name a library. */
} design_cost;

/* `args` may give the inputs on which it is mapped, and a folder for the netlist. It dies on
 * failure. */
design_cost cost_of_design(const arguments *args, const run_choices *c,
                           const stochsim_experiment *e);
void describe_design_cost(const run_choices *c, const design_cost *cost, stochsim_table *row);
void print_design_cost(const run_choices *c, const design_cost *cost, FILE *file);

/* Dies unless Verilog of the circuit may be written there. Returns the path. */
const char *claim_export(const arguments *args, const run_choices *c, const char *path);

#endif
