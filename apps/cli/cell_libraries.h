/* The cell libraries that --liberty names. Each is read once, and keeps what is mapped on it. */
#ifndef APPS_CELL_LIBRARIES_H
#define APPS_CELL_LIBRARIES_H

#include "apps/cli/choices.h"

/* Returns that of the choices at hand, or NULL if they name none. Dies on failure. */
stochsim_cell_library *library_of_choices(const run_choices *c);
void free_cell_libraries(void);

#endif
