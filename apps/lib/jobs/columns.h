/* The columns that say how a row was made. A setting that has no effect on the circuit is empty, or
 * if its column is optional, left out. */
#ifndef APPS_COLUMNS_H
#define APPS_COLUMNS_H

#include "apps/lib/jobs/column_names.h"
#include "apps/lib/jobs/prepared.h"
#include "apps/lib/tables/table.h"

/* `circuit`, the settings that need no run, and the parameters. */
void describe_circuit(const stochsim_experiment *e, stochsim_table *row);
void describe_cost(const stochsim_cost *cost, stochsim_table *row);
void describe_shared_cost(const stochsim_shared_cost *cost, stochsim_table *row);

/* From `job` to `trial`, for the experiment's first length and trial. */
void describe_settings(const prepared_job *job, stochsim_table *row);
/* Describes what a sweep's rows need besides: the other settings that take lists, and those of
 * costs and upsets that have a column. */
void describe_other_settings(const stochsim_experiment *e, stochsim_table *row);
/* Changes the trial and the length. */
void describe_trial(uint32_t trial, uint32_t length, stochsim_table *row);
/* After describe_settings, for a row that covers all the trials of a study. */
void describe_trials(const prepared_job *job, const stochsim_experiment *study,
                     stochsim_table *row);
/* Sets a cell that is already there, so that a new column still follows the one set before. */
void correct_cell(stochsim_table *row, const char *column, stochsim_cell cell);
/* The background, and the settings that say how to read frames. */
void describe_frames(const prepared_job *job, stochsim_table *row);
/* `yosys_version`, if Yosys read any part of the circuit. */
void describe_yosys(const stochsim_summary *circuit, stochsim_table *row);
/* `sites`, `exact_model` and that. */
void describe_scoring(const prepared_job *job, size_t n_sites, stochsim_table *row);
/* `version`, `engine` and `seconds`. */
void describe_run(const char *engine_name, double seconds, stochsim_table *row);

/* The sites that the experiment's options select at this length. */
stochsim_status count_sites(const stochsim_experiment *e, uint32_t length, size_t *n_sites,
                            stochsim_error *error);

#endif
