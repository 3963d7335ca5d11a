/* Runs a plan of one sum whose products are counted from their codes, in a time that does not
 * depend on the length. With many columns it first makes a row for each level of each place, which
 * holds what that input adds to every neuron, and then adds up rows. With few it counts each
 * product directly. */
#ifndef SIM_LAYERS_PAIRS_H
#define SIM_LAYERS_PAIRS_H

#include "sim/engines/layers/placement.h"
#include "sim/engines/layers/plan.h"
#include "sim/engines/layers/workspace.h"

/* The workspace that a batch of this size needs. */
uint64_t pair_workspace_words(const planned_stage *planned, layer_placement placement,
                              size_t n_samples);
/* What making one batch's rows costs, and what adding them costs for each sample, in the same unit.
 */
double cost_of_filling(const planned_stage *planned);
double cost_of_adding(const planned_stage *planned);

/* The batch has one length, which is that of the stage's table. */
stochsim_status run_pairs(workspace *w, layer_placement placement, const layer_batch *b,
                          stochsim_error *error);

#endif
