/* The self-test's digests depend on the numbers here, so they may not change. */
#include "apps/cli/made_up.h"

#include <stdlib.h>

double *made_up_values(size_t n_values, uint64_t salt) {
    double *values = NEW(double, n_values);
    for (size_t i = 0; i < n_values; i++)
        values[i] = (scatter(i, salt) >> 24) / 128.0 - 1;
    return values;
}

stochsim_design *design_of(const network_outline *outline) {
    stochsim_error error;
    stochsim_design *design = NULL;
    must(stochsim_design_new(outline->design, &design, &error), &error);
    EACH (option, outline->design_options)
        must(stochsim_design_set(design, option->name, option->value, &error), &error);
    return design;
}

stochsim_network *made_up_network(const network_outline *outline) {
    stochsim_layer *layers = NEW(stochsim_layer, outline->n_layers);
    double **numbers = NEW(double *, outline->n_layers);
    for (size_t i = 0; i < outline->n_layers; i++) {
        stochsim_layer *layer = &layers[i];
        *layer = outline->layers[i];
        if (!layer->n_weights)
            continue;
        layer->weights = numbers[i] = made_up_values(layer->n_weights + layer->n_outputs, i + 1);
        layer->biases = outline->has_biases ? numbers[i] + layer->n_weights : NULL;
    }
    stochsim_error error;
    stochsim_design *design = design_of(outline);
    stochsim_network *network = NULL;
    must(stochsim_network_new(design, outline->input, layers, outline->n_layers,
                              outline->calibration_inputs, outline->n_calibration_samples, &network,
                              &error),
         &error);
    stochsim_design_free(design);
    for (size_t i = 0; i < outline->n_layers; i++)
        free(numbers[i]);
    free(numbers);
    free(layers);
    return network;
}
