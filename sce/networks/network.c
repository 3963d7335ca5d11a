/* Makes a network: its shapes, then calibration, then its hardware. */
#include "sce/networks/designs/planner.h"
#include "sce/networks/model/exact.h"
#include "sce/networks/model/shapes.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    stochsim_network *network;
    const double *inputs;
    size_t n_samples;
    value_range *ranges; /* The input's, and then each layer's. */
} calibration;

static stochsim_status calibrate(calibration *c, stochsim_error *error) {
    return find_ranges(c->network, c->n_samples, c->inputs, c->ranges, error);
}

/* A bipolar stream's noise grows with its scale, so where nothing cancels that noise, a few
 * outlying inputs are clipped: 1% of those that are not 0. */
static double input_scale_from(const calibration *c) {
    enum { N_HALVINGS = 16, ONE_IN = 100 };
    design_kind kind = c->network->design.kind;
    size_t n_values = c->n_samples * count_values(c->network->input);
    double low = 0, high = largest_in(*c->ranges);
    for (int round = 0; round < N_HALVINGS && (kind == DESIGN_APC || kind == DESIGN_MUX); round++) {
        double middle = (low + high) / 2;
        size_t n_above = 0, n_nonzero = 0;
        for (size_t i = 0; i < n_values; i++) {
            n_above += fabs(c->inputs[i]) > middle;
            n_nonzero += c->inputs[i] != 0;
        }
        *(n_above * ONE_IN > n_nonzero ? &low : &high) = middle;
    }
    /* A small gain is not worth any clipping. */
    return 1.5 * high < largest_in(*c->ranges) ? high : largest_in(*c->ranges);
}

/* Inputs that are never negative would use only half of a bipolar stream's range. The first layer's
 * bias can undo an offset. */
static void centre_inputs(const calibration *c) {
    stochsim_network *network = c->network;
    const layer *first = network->layers;
    while (first->given.kind == STOCHSIM_FLATTEN && first + 1 < network->layers + network->n_layers)
        first++;
    bool is_of_xnors = network->design.kind == DESIGN_APC || network->design.kind == DESIGN_MUX;
    if (is_of_xnors && has_weights(first) && c->ranges->lowest == 0 && c->ranges->highest > 0)
        network->input_offset = network->input_scale /= 2;
}

static stochsim_status plan_layers(calibration *c, stochsim_error *error) {
    stochsim_network *network = c->network;
    for (layer *l = network->layers; l < network->layers + network->n_layers; l++) {
        stochsim_layer_summary *s = &l->summary;
        s->input_offset = s->weight_scale = s->output_scale = s->output_offset =
            s->clipped_weights = NAN;
        s->input_scale = l->given.kind == STOCHSIM_ACTIVATION ? 1 : NAN;
        s->has_values = true;
    }
    TRY(calibrate(c, error));
    bool starts_with_circuit = network->layers->given.kind == STOCHSIM_ACTIVATION;
    network->input_scale =
        largest_in(*c->ranges) > 0 && !starts_with_circuit ? input_scale_from(c) : 1;
    centre_inputs(c);
    for (size_t i = 0; i < network->n_layers; i++) {
        const layer *l = &network->layers[i];
        TRY(is_binary(&network->design)
                ? plan_binary_layer(network, i, c->ranges[l->inputs[0] + 1], error)
                : plan_stream_layer(network, i, c->ranges[i], c->ranges[i + 1], error));
        /* A circuit works on the stream that it gets, so its scale is part of the model. */
        if (l->stage == STAGE_CIRCUIT && l->summary.input_scale != 1)
            TRY(calibrate(c, error));
    }
    doubt_ranges(network, c->ranges, keep_warning, network);
    return arena_status(&network->memory, error);
}

static stochsim_status build(calibration *c, const stochsim_layer *layers, size_t n_layers,
                             stochsim_error *error) {
    stochsim_network *network = c->network;
    TRY(take_layers(network, layers, n_layers, error));
    if (check_inputs(network, c->n_samples, c->inputs, network->design.is_unipolar ? 0 : -DBL_MAX,
                     DBL_MAX, error) != STOCHSIM_OK)
        return INVALID(error, "in the samples to calibrate with, %s", error ? error->message : "");
    c->ranges = ARENA_ARRAY(&network->memory, value_range, n_layers + 1);
    return c->ranges ? plan_layers(c, error) : NO_MEMORY(error);
}

stochsim_status stochsim_network_new(const stochsim_design *design, stochsim_shape input,
                                     const stochsim_layer *layers, size_t n_layers,
                                     const double *calibration_inputs, size_t n_samples,
                                     stochsim_network **network, stochsim_error *error) {
    *network = malloc(sizeof **network);
    if (!*network)
        return NO_MEMORY(error);
    **network =
        (stochsim_network){.design = *design, .input = input, .is_calibrated = n_samples > 0};
    stochsim_status status =
        build(&(calibration){*network, calibration_inputs, .n_samples = n_samples}, layers,
              n_layers, error);
    if (status != STOCHSIM_OK) {
        stochsim_network_free(*network);
        *network = NULL;
    }
    return status;
}

void stochsim_network_free(stochsim_network *network) {
    if (network)
        arena_free(&network->memory);
    free(network);
}

const stochsim_layer_summary *stochsim_layer_at(const stochsim_network *network, size_t index) {
    return index < network->n_layers ? &network->layers[index].summary : NULL;
}
