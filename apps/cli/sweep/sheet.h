/* A contact sheet: one frame in one trial, down one swept setting and across another.
 * Its pictures are simulated afresh, so a resumed or shared sweep draws the same sheet. */
#ifndef APPS_SHEET_H
#define APPS_SHEET_H

#include "apps/cli/sweep/grid.h"
#include "apps/cli/workload.h"

/* Dies unless the sweep can be shown so. */
void check_sheet(const settings_grid *grid, const workload *w);
void draw_sheet(settings_grid *grid, workload *w, stochsim_engine *engine);

#endif
