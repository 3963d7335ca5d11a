/* How a run is described, in CSV columns and on the terminal. */
#ifndef APPS_DESCRIBE_H
#define APPS_DESCRIBE_H

#include "apps/base/base.h"
#include "apps/cli/choices.h"
#include "apps/io/tables/csv.h"

void describe_circuit(const setup *s, uint32_t length, stochsim_table *w);
void describe_params(const setup *s, stochsim_table *w);
/* Sets the columns from `job` to `trial`, those two included. A setting that has no effect on the
 * circuit is empty. */
void describe_settings(const setup *s, uint32_t length, uint32_t trial, uint32_t n_trials,
                       stochsim_table *w);
/* Sets `sites` and `exact_model`. */
void describe_design(const setup *s, uint32_t length, stochsim_table *w);
void describe_cost(const stochsim_cost *cost, stochsim_table *w);
/* Sets `version`, `engine` and `seconds`. */
void describe_run(const stochsim_engine *engine, double seconds, stochsim_table *w);
/* Whether one of these functions, or a sweep, could use this name for a column. */
bool is_own_column(const char *name);

/* The options of the setup, at another length. Free them. */
stochsim_options *options_at_length(const setup *s, uint32_t length);
/* Summaries go to stderr when CSV goes to stdout. */
FILE *summary_stream(const arguments *args);
/* A line such as "fsm, random sources, 8192 cycles, seed 1", with any faults and data. */
void print_settings(const setup *s, FILE *file);
void print_engine(const stochsim_engine *engine, double seconds, double lane_cycles, FILE *file);

#endif
