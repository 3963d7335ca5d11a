/* A sweep: every combination of settings, for some trials, as rows of one file. */
#ifndef APPS_SWEEP_H
#define APPS_SWEEP_H

#include "apps/cli/sweep/grid.h"
#include "apps/cli/workload.h"
#include "apps/study/sweep/ranks.h"

void run_sweep(const arguments *args, job_kind kind);
void run_sensitivity(const arguments *args, job_kind kind);

stochsim_engine *engine_for_rank(const arguments *args, rank_info ranks);

/* Dies unless the sweep can be shown as a contact sheet. */
void check_sheet(const settings_grid *grid, const job *j);
void draw_sheet(settings_grid *grid, job *j, stochsim_engine *engine);

#endif
