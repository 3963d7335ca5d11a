#include "sce/networks/build.h"

#include "sce/networks/designs/binary.h"
#include "sce/networks/designs/saturation.h"
#include "sce/networks/designs/streams.h"
#include "sce/networks/model/buffers.h"
#include "sce/networks/model/calibration.h"
#include "sce/networks/model/shapes.h"
#include "sce/networks/run/plan.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    stochsim_network *network;
    const double *inputs;
    size_t n_samples;
    value_range *ranges;                 /* The input's, and then each layer's. */
    const stochsim_given_scales *scales; /* By layer, or NULL. */
} calibration;

/* A bipolar stream's noise grows with its scale, so where nothing cancels that noise, a few
 * outlying inputs are clipped: 1% of those that are not 0. */
static double input_scale_from(const calibration *c) {
    enum { N_HALVINGS = 16, ONE_IN = 100 };
    size_t n_values = c->n_samples * count_values(c->network->input);
    double low = 0, high = largest_in(*c->ranges);
    for (int round = 0; round < N_HALVINGS && c->network->design.kind->fits_inputs; round++) {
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
    if (network->design.kind->fits_inputs && has_weights(first) && c->ranges->lowest == 0 &&
        c->ranges->highest > 0)
        network->input_offset = network->input_scale /= 2;
}

/* What a stage is before its design has planned it. */
static layer_stage first_stage(const stochsim_design *design, const layer *l) {
    layer_stage stage = {.shape = windows_of(l), .bits = design->bits, .circuit = l->given.circuit};
    if (has_weights(l)) {
        stage.kind = STAGE_SUM;
        stage.multiplier = design->kind->multiplier;
        stage.has_weight_signs = design->is_binary;
        stage.sobol_start = design->sobol_start;
    }
    return stage;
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
    TRY(calibrate(network, c->n_samples, c->inputs, c->ranges, error));
    bool starts_with_circuit = network->layers->given.kind == STOCHSIM_ACTIVATION;
    network->input_scale =
        largest_in(*c->ranges) > 0 && !starts_with_circuit ? input_scale_from(c) : 1;
    centre_inputs(c);
    for (size_t i = 0; i < network->n_layers; i++) {
        layer *l = &network->layers[i];
        layer_planner p = {.network = network,
                           .design = &network->design,
                           .l = l,
                           .in = c->ranges[l->inputs[0] + 1],
                           .out = c->ranges[i + 1],
                           .error = error};
        l->stage = first_stage(&network->design, l);
        l->summary.carrier = i;
        TRY(network->design.is_binary ? plan_binary_layer(&p) : plan_stream_layer(&p));
        /* A circuit works on the stream that it gets, so its scale is part of the model. */
        if (l->stage.kind == STAGE_CIRCUIT && l->summary.input_scale != 1)
            TRY(find_ranges(network, c->n_samples, c->inputs, c->ranges, NULL, NULL, error));
    }
    review_ranges(network, c->ranges, keep_warning, network);
    return arena_status(&network->memory, error);
}

static stochsim_status build(calibration *c, const stochsim_layer *layers, size_t n_layers,
                             stochsim_error *error) {
    stochsim_network *network = c->network;
    if (network->design.kind->settle)
        TRY(network->design.kind->settle(&network->design,
                                         c->n_samples || c->scales || network->is_bare, error));
    TRY(take_layers(network, layers, n_layers, error));
    if (c->scales)
        TRY(take_scales(network, c->scales, error));
    TRY(assign_buffers(network, error));
    if (check_inputs(network, c->n_samples, c->inputs, network->design.is_unipolar ? 0 : -DBL_MAX,
                     DBL_MAX, error) != STOCHSIM_OK)
        return INVALID(error, "in the samples to calibrate with, %s", error ? error->message : "");
    c->ranges = ARENA_ARRAY(&network->memory, value_range, n_layers + 1);
    network->kept = arena_alloc(&network->memory, 1, sizeof *network->kept);
    return c->ranges && network->kept ? plan_layers(c, error) : NO_MEMORY(error);
}

/* `start` has what is known before the layers. */
static stochsim_status make_network(stochsim_network start, calibration c,
                                    const stochsim_layer *layers, size_t n_layers,
                                    stochsim_network **network, stochsim_error *error) {
    c.network = *network = malloc(sizeof **network);
    if (!*network)
        return NO_MEMORY(error);
    **network = start;
    stochsim_status status = build(&c, layers, n_layers, error);
    if (status != STOCHSIM_OK) {
        stochsim_network_free(*network);
        *network = NULL;
    }
    return status;
}

stochsim_status stochsim_network_new(const stochsim_design *design, stochsim_shape input,
                                     const stochsim_layer *layers, size_t n_layers,
                                     const double *calibration_inputs, size_t n_samples,
                                     stochsim_network **network, stochsim_error *error) {
    return stochsim_network_new_with_scales(design, input, layers, NULL, n_layers,
                                            calibration_inputs, n_samples, network, error);
}

stochsim_status stochsim_network_new_with_scales(const stochsim_design *design,
                                                 stochsim_shape input, const stochsim_layer *layers,
                                                 const stochsim_given_scales *scales,
                                                 size_t n_layers, const double *calibration_inputs,
                                                 size_t n_samples, stochsim_network **network,
                                                 stochsim_error *error) {
    stochsim_network start = {.design = *design, .input = input, .is_calibrated = n_samples > 0};
    calibration c = {.inputs = calibration_inputs, .n_samples = n_samples, .scales = scales};
    return make_network(start, c, layers, n_layers, network, error);
}

stochsim_status network_of_bare_layer(const stochsim_design *design, stochsim_shape input,
                                      const stochsim_layer *shape, stochsim_network **network,
                                      stochsim_error *error) {
    *network = NULL;
    if (shape->kind != STOCHSIM_DENSE && shape->kind != STOCHSIM_CONVOLUTION)
        return INVALID(error, "a layer plan is of a dense layer or a convolution");
    stochsim_layer bare = *shape;
    bare.weights = bare.biases = NULL;
    bare.n_weights = 0;
    stochsim_network start = {.design = *design, .input = input, .is_bare = true};
    return make_network(start, (calibration){0}, &bare, 1, network, error);
}

void stochsim_network_free(stochsim_network *network) {
    if (!network)
        return;
    if (network->kept)
        forget_runs(network->kept);
    for (size_t i = 0; i < network->n_layers; i++)
        weight_codes_free(network->layers[i].stage.weights);
    arena_free(&network->memory);
    free(network);
}

const stochsim_layer_summary *stochsim_layer_at(const stochsim_network *network, size_t index) {
    return index < network->n_layers ? &network->layers[index].summary : NULL;
}
