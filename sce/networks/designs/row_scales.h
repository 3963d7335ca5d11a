/* Row scales cut each sum into chunks. Each chunk of a window, and of a neuron's weights, is scaled
 * by its own largest magnitude, so they need no calibration. The hardware sees each chunk as a
 * group of a convolution whose windows are single values. */
#ifndef SCE_NETWORKS_ROW_SCALES_H
#define SCE_NETWORKS_ROW_SCALES_H

#include "sce/networks/designs/design.h"

/* Gives the stage its shape, and the weights their scales and codes. */
stochsim_status plan_chunks(const layer_planner *p);

/* Where the codes of one chunk of one of the layer's neurons are, among the stage's neurons. */
static inline size_t neuron_of_chunk(const layer *l, size_t neuron, size_t chunk) {
    size_t n_rows = group_rows(&l->stage.shape);
    return (neuron / n_rows * l->stage.n_chunks + chunk) * n_rows + neuron % n_rows;
}

/* Encodes one sample's windows, and gives the scale of each chunk at each position. `room` takes
 * the values of one chunk at all positions. */
void encode_rows(const stochsim_design *design, const layer *l, const double *inputs, double *room,
                 int32_t *codes, double *scales);
/* Adds up one sample's chunks. Each value starts from its bias, and `corrections` may be NULL. */
void decode_rows(const layer *l, const int32_t *counts, const double *scales,
                 const double *corrections, uint32_t length, double *values);

#endif
