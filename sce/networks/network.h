/* A network's layers: the model's part of each, and the hardware that the design gives it. */
#ifndef SCE_NETWORKS_LAYER_H
#define SCE_NETWORKS_LAYER_H

#include "sce/networks/designs/design.h"
#include "sim/engines/layers/workspace.h"

#define NOWHERE SIZE_MAX /* As a layer, the network's input; as a position, the padding. */
#define SIGN_BIT (UINT32_C(1) << 31)

enum { MOST_FAN_IN = 65000 };

typedef enum {
    STAGE_NONE,   /* It changes no stream and no value. */
    STAGE_BINARY, /* Arithmetic on the values between layers. */
    STAGE_SUM,
    STAGE_LARGEST,
    STAGE_RECTIFIER,
    STAGE_CIRCUIT
} stage_kind;

typedef struct {
    /* With its own copies, its padding settled and no 0 for a 1. A dense layer is a convolution
     * whose window is its whole input. */
    stochsim_layer given;
    size_t inputs[2];
    stochsim_shape in, out;    /* A flattened picture keeps its shape here, if streams carry it. */
    uint32_t asked_padding[4]; /* Without what rounding up has added. */
    uint32_t n_taps, n_window_inputs;

    stage_kind stage;
    stochsim_layer_summary summary;
    double gain, base; /* A value is base + gain * count / length, and a binary layer's bias. */
    uint32_t padding_code,
        n_biases; /* The second are inputs of ones, which share a bias equally. */
    /* As in layer_stage. */
    uint32_t n_products, n_counted, n_padded, counting, or_group, state_bits;
    bool is_bipolar, has_multipliers, accumulates;
    bool clips_sums;        /* At its output scale. */
    bool is_never_negative; /* In a binary design, whatever the noise. */
    double typical_value;   /* The mean magnitude of its results in calibration, or 0. */
    adder_rule adder;
    uint32_t *codes; /* By neuron, n_padded for each. The padding's products are 0. */
} layer;

struct stochsim_network {
    arena memory;
    stochsim_design design;
    stochsim_shape input;
    layer *layers;
    size_t n_layers;
    bool is_calibrated, has_circuits;
    double input_scale, input_offset; /* Where streams pass between the layers. */
    LIST(const char *) warnings;
};

static inline size_t count_positions(stochsim_shape shape) {
    return (size_t)shape.height * shape.width;
}

static inline size_t count_values(stochsim_shape shape) {
    return shape.channels * count_positions(shape);
}

static inline bool has_weights(const layer *l) {
    return l->given.kind == STOCHSIM_DENSE || l->given.kind == STOCHSIM_CONVOLUTION;
}

static inline uint32_t group_rows(const layer *l) {
    return l->out.channels / l->given.n_groups;
}

/* The input's position that a tap of the window reads, for a position of the result. */
static inline size_t tapped_position(const layer *l, size_t position, size_t tap) {
    const stochsim_layer *g = &l->given;
    size_t y = position / l->out.width * g->stride[0] + tap / g->window[1] * g->dilation[0] -
               g->padding[0];
    size_t x = position % l->out.width * g->stride[1] + tap % g->window[1] * g->dilation[1] -
               g->padding[1];
    return y < l->in.height && x < l->in.width ? y * l->in.width + x : NOWHERE;
}

/* The same for an input of a group's window, as an index among the input's values. */
static inline size_t tapped_value(const layer *l, size_t group, size_t position, size_t input) {
    size_t tapped = tapped_position(l, position, input % l->n_taps);
    size_t channel = (group * l->n_window_inputs + input) / l->n_taps;
    return tapped == NOWHERE ? NOWHERE : channel * count_positions(l->in) + tapped;
}

/* The value of a count of 0 in this channel. A binary design adds the bias after counting. */
static inline double base_of(const stochsim_design *design, const layer *l, size_t channel) {
    return is_binary(design) && l->given.biases ? l->given.biases[channel] : l->base;
}

static inline bool has_padding(const layer *l) {
    const uint32_t *sides = l->given.padding;
    return sides[0] || sides[1] || sides[2] || sides[3];
}

/* Rounds a number from 0 to 2^31, ties to even, in a way that compilers vectorise. */
static inline uint32_t nearest_code(double number) {
    const double two_to_the_52 = 4503599627370496.0;
    return (uint32_t)(int32_t)(number + two_to_the_52 - two_to_the_52);
}

/* The code of a value from -1 to 1, which is clipped to that. In a binary design it has a sign. */
static inline uint32_t code_of(const stochsim_design *design, double value) {
    double share = is_binary(design)    ? __builtin_fabs(value)
                   : is_bipolar(design) ? (value + 1) / 2
                                        : value;
    share = share > 0 ? share : 0;
    uint32_t code = nearest_code((share < 1 ? share : 1) * (double)(1U << design->bits));
    return code | (is_binary(design) && value < 0 && code ? SIGN_BIT : 0);
}

#define LAYER_INVALID(error, l, format, ...) \
    INVALID(error, "layer '%s': " format, (l)->given.name, __VA_ARGS__)

#endif
