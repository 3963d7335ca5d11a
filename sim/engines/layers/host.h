/* A workspace on the CPU. It keeps its memory from run to run, unless that is large. */
#ifndef SIM_LAYERS_HOST_H
#define SIM_LAYERS_HOST_H

#include "sim/engines/layers/workspace.h"
#include "sim/engines/team.h"

/* NULL when memory runs out. */
workspace *host_workspace_new(unsigned vector_units);
/* The team's threads share each later launch. With NULL, the calling thread does it alone. */
void host_workspace_use_team(workspace *w, thread_team *team);
/* It accepts NULL. */
void host_workspace_free(workspace *w);

#endif
