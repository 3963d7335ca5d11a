/* Turns a layer's values into codes, and its counts back into values. This is arithmetic on the
 * host. */
#ifndef SCE_NETWORKS_CODING_H
#define SCE_NETWORKS_CODING_H

#include "sce/networks/run/plan.h"

/* How many of a layer's inputs were seen, and how many of those were past its scale. */
typedef struct {
    atomic_uint_fast64_t n_seen, n_clipped;
} clipping_tally;

/* Some samples at one layer. */
typedef struct {
    const network_plan *plan;
    size_t index, n_samples;
    const stochsim_samples *all; /* The whole job's, so that a refusal can name a sample. */
    /* Only row scales need these: the scales of all the samples' chunks, and room for one chunk. */
    double *row_scales, *room;
} layer_coder;

/* The range of the inputs that a network takes. */
double lowest_input(const stochsim_network *network);
double highest_input(const stochsim_network *network);
/* The scale of the values that the generators of this layer take. */
double input_scale_of(const stochsim_network *network, size_t index);
bool are_inputs_valid(const stochsim_network *network, const double *inputs, size_t n_values);
/* Names the first input that is not valid. */
stochsim_status refuse_inputs(const stochsim_network *network, const stochsim_samples *all,
                              stochsim_error *error);

/* The values that a sample's row scales take, and those that their room takes. */
size_t count_row_scales(const layer *l);
size_t count_row_room(const layer *l);

stochsim_status encode_inputs(layer_coder coder, const double *inputs, int32_t *codes,
                              clipping_tally *tally, stochsim_error *error);
/* Values below `floor` are raised to it, which spares a ReLU that follows its own pass. */
void decode_counts(layer_coder coder, const int32_t *counts, uint32_t length, double floor,
                   double *values);
/* For a layer with row scales. */
void add_counts_of_chunks(layer_coder coder, const int32_t *counts, int32_t *totals);

#endif
