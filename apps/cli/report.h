/* How a run is described on the terminal. */
#ifndef APPS_REPORT_H
#define APPS_REPORT_H

#include "apps/cli/choices.h"
#include "apps/lib/sensitivity/statistics.h"

/* Text visitors, which take no context. */
void show_note(void *unused, const char *text);
void show_warning(void *unused, const char *text);
/* For the commands that run no job. */
void warn_of_run(const run_choices *c);

/* Summaries go to stderr when CSV goes to stdout. */
FILE *summary_stream(const arguments *args);
/* A line such as "fsm, random sources, 8192 cycles, seed 1", with any faults and data. */
void print_settings(const run_choices *c, FILE *file);
void print_engine(const stochsim_engine *engine, double seconds, FILE *file);

const char *text_at(const stochsim_table *table, size_t row, const char *column);
mean_text mean_at(const stochsim_table *table, size_t row, const char *mean, const char *interval);

#endif
