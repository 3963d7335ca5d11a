/* libstochsim: simulates stochastic-computing circuits, every bit of every lane.
 *
 * A lane is one copy of a circuit: a pixel, a point of a grid, a trial. Circuit, inputs and options
 * fix every count, whichever engine runs them.
 *
 * A call that can fail returns a status and, if `error` is not NULL, describes the failure there.
 * The library never prints or exits. Options, circuits and networks may be read by many threads at
 * once; any other object serves one thread at a time.
 *
 * A call that gives the caller an object names the call that frees it. All of those accept NULL,
 * except stochsim_picture_free. Text and arrays that the caller passes are needed only during the
 * call, unless it says otherwise.
 *
 * Pointers that the library returns stay valid as long as the
 * object that they came from, and those that it gives to a callback, until that returns. Structures
 * that the caller allocates never gain members. */
#ifndef STOCHSIM_H
#define STOCHSIM_H

#include "stochsim/arrays.h"
#include "stochsim/builder.h"
#include "stochsim/footage.h"
#include "stochsim/hardware.h"
#include "stochsim/help.h"
#include "stochsim/jobs.h"
#include "stochsim/layer_plan.h"
#include "stochsim/mapping.h"
#include "stochsim/modules.h"
#include "stochsim/networks.h"
#include "stochsim/search.h"
#include "stochsim/simulation.h"
#include "stochsim/synthesis.h"
#include "stochsim/upsets.h"

#endif
