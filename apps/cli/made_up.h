/* Networks of made-up numbers, for the benchmark and the self-test. */
#ifndef APPS_MADE_UP_H
#define APPS_MADE_UP_H

#include "apps/cli/arguments.h"

static inline size_t values_in(stochsim_shape shape) {
    return (size_t)shape.channels * shape.height * shape.width;
}

/* From -1 to below 1, and the same on any machine. Free them. */
double *made_up_values(size_t n_values, uint64_t salt);

typedef struct {
    const char *design;
    named_list design_options;
    stochsim_shape input;
    const stochsim_layer *layers; /* Each is given as many weights as its n_weights says. */
    size_t n_layers;
    bool has_biases;
    const double *calibration_inputs;
    size_t n_calibration_samples;
} network_outline;

/* Both die if the design cannot do it. The caller frees their results. */
stochsim_design *design_of(const network_outline *outline);
stochsim_network *made_up_network(const network_outline *outline);

#endif
