/* The vector instructions that this computer's processor offers. */
#ifndef SIM_MACHINE_H
#define SIM_MACHINE_H

#include "sim/engines/cpu/tile.h"

/* The usable paths, best first, and then NULL. */
const vector_path *vector_path_at(size_t index);

#endif
