/* Moves a segment's arrays between the caller's order, which is by sample, and a workspace. */
#ifndef SCE_NETWORKS_TRANSFERS_H
#define SCE_NETWORKS_TRANSFERS_H

#include "sim/engines/layers/layout.h"

/* What all batches of a segment share: lengths, weights and the maps of windows. */
void send_segment(workspace *w, const batch *b, const layout *places);
/* The inputs' codes, and the samples' numbers. */
void send_batch(workspace *w, const batch *b, const layout *places);
void fetch_counts(workspace *w, const batch *b, const layout *places, size_t index);
/* words[(sample * n_values + value) * stride] is a value's word in the tensor. */
void fetch_words(workspace *w, const batch *b, const layout *places, tensor t, uint32_t *words,
                 size_t stride);
void send_words(workspace *w, const batch *b, const layout *places, tensor t,
                const uint32_t *words);

#endif
