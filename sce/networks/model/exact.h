/* The floating-point model, which also does the arithmetic between binary layers. It uses only
 * + - * and /, which every machine rounds alike, since scales and codes follow from it. */
#ifndef SCE_NETWORKS_EXACT_H
#define SCE_NETWORKS_EXACT_H

#include "sce/networks/network.h"

/* Computes one layer for one sample. A layer with weights needs a `window` with room for
 * MOST_FAN_IN values. `out` is the layer's buffer, so it may be `in`. */
stochsim_status apply_layer(const layer *l, const double *in, const double *other, double *out,
                            double *window, stochsim_error *error);
/* The value that an activation's circuit is given. */
double activation_input(const layer *l, double value);

/* Calls `visit` with each layer's result for each sample. Only in a layer with weights is `in`
 * still its input. */
typedef void result_visitor(void *context, size_t sample, size_t index, const double *in,
                            const double *values);
stochsim_status run_model(const stochsim_network *network, size_t n_samples, const double *inputs,
                          result_visitor *visit, void *context, stochsim_error *error);

/* Fails at the first input that is not a number from `low` to `high`. */
stochsim_status check_inputs(const stochsim_network *network, size_t n_samples,
                             const double *inputs, double low, double high, stochsim_error *error);

#endif
