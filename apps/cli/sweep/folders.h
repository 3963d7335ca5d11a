/* The folders in which a sweep keeps the pictures of each run. */
#ifndef APPS_SWEEP_FOLDERS_H
#define APPS_SWEEP_FOLDERS_H

#include "apps/cli/sweep/layout.h"

/* Returns a path to free, for the row at hand. Its last part lists the run's key as NAME=VALUE, and
 * ends with a digest if a value had to be changed or cut. A resumed sweep finds its pictures by
 * these names, so they must not change. */
char *folder_of_run(sweep_layout *layout, const char *parent);

#endif
