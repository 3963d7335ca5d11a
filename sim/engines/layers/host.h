/* A workspace on the CPU. */
#ifndef SIM_LAYERS_HOST_H
#define SIM_LAYERS_HOST_H

#include "sim/engines/layers/workspace.h"
#include "sim/engines/team.h"

/* With a team, its threads share each launch. NULL when memory runs out; `release` frees it. */
workspace *host_workspace(unsigned vector_units, thread_team *team);

#endif
