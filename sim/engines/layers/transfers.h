/* Moves a plan's arrays between the caller's order, which is by sample, and a workspace. */
#ifndef SIM_LAYERS_TRANSFERS_H
#define SIM_LAYERS_TRANSFERS_H

#include "sim/engines/layers/layout.h"
#include "sim/engines/layers/workspace.h"

/* Sends what all batches of a plan share: the lengths, and the maps of the windows. */
void send_plan(workspace *w, const layer_batch *b, const step_layout *places);
/* Sends the inputs' codes, and the samples' numbers. */
void send_batch(workspace *w, const layer_batch *b, const step_layout *places);
void fetch_counts(workspace *w, const layer_batch *b, const step_layout *places, size_t index);
/* A value's word in the tensor is words[(sample * n_values + value) * stride]. */
void fetch_words(workspace *w, const layer_batch *b, const step_layout *places, tensor t,
                 uint32_t *words, size_t stride);
void send_words(workspace *w, const layer_batch *b, const step_layout *places, tensor t,
                const uint32_t *words);

#endif
