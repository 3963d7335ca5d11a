/* A network's layers: the model's part of each, and the stage that the design gives it. */
#ifndef SCE_NETWORKS_NETWORK_H
#define SCE_NETWORKS_NETWORK_H

#include "sce/networks/model/survey.h"
#include "sim/engines/layers/stage.h"
#include "sim/sources/source.h"

enum { MOST_FAN_IN = 65000, MOST_OWN_OPTIONS = 8 };

/* What one scale serves in a binary design. A design that leaves this unset has one for a layer. */
enum { SCALES_UNSET, SCALES_BY_LAYER, SCALES_BY_CHANNEL, SCALES_BY_ROW };

/* A design with its options. A choice is held as the index of its word. */
struct stochsim_design {
    const struct design_kind *kind;
    const char *name;
    bool is_binary; /* Each layer is counted, and numbers pass to the next. */

    /* Every design has these options. */
    uint32_t bits;
    uint32_t sharing; /* 0 leaves it to the run. Otherwise it is 1 more than a SHARED_BY_ value. */
    double clip;      /* In root mean squares of a layer's weights; 0 leaves it to the design. */

    /* The code that designs share reads these. They are 0 in a design that does not offer them. */
    bool is_unipolar, has_temporal_relu;
    uint32_t depth, relu_bits, n_states, sobol_start;
    number_source input_source;
    uint32_t scales, chunk;
    bool has_shifts, corrects_biases, centres_inputs;
    bool masks_by_place;     /* As in TAPS_BY_PLACE. */
    uint32_t first_seeds[2]; /* By side, as in TAPS_SEEDED. */

    /* Only the design's own file reads these. */
    uint32_t own[MOST_OWN_OPTIONS];
};

typedef struct {
    /* The caller's layer, with copies of its arrays, its padding settled, and 1 in place of each 0
     * that stands for 1. A dense layer is a convolution whose window is its whole input. */
    stochsim_layer given;
    size_t inputs[2];          /* The layers that it reads. NOWHERE is the network's input. */
    stochsim_shape in, out;    /* A flattened picture keeps its shape here, if streams carry it. */
    uint32_t asked_padding[4]; /* The padding without what rounding up has added. */
    uint32_t n_taps, n_window_inputs;
    bool is_bare;         /* As in the network. */
    stochsim_shape other; /* The shape of a second input. */
    size_t buffer, last_reader;

    layer_stage stage;
    stochsim_layer_summary summary;
    double base, gain;               /* A value is base + gain * count / length. */
    uint32_t n_biases;               /* The inputs of ones, which share the bias equally. */
    bool clips_sums;                 /* Its adder clips the sums at its output scale. */
    bool is_never_negative;          /* In a binary design, no noise can make a result negative. */
    const char *bent_by_correlation; /* The part that needs independent products, or NULL. */
    double typical_value;            /* The mean magnitude of its results in calibration, or 0. */

    /* What calibration keeps for a layer with weights, where the design needs it. */
    channel_survey *surveys; /* By input channel. */
    double lowest_input;
    double *kept_means; /* By kept sample, the mean of each channel of its result. */

    /* Channel scales, by input channel. A stream of value v stands for offset + scale * v. With
     * surveys they depend on the run, so only the copy in a network_plan has them. */
    double *input_scales, *input_offsets;
    double *input_reaches; /* How far from its offset a value is still as expected. */
    /* What a product of two highest codes stands for: by output channel, or with row scales by
     * neuron of the stage. */
    double *weight_scales;
    /* With offsets, the value of a count of 0. A channel has one, or one for each position. */
    double *bases;
    size_t n_bases_a_channel;
} layer;

struct stochsim_network {
    arena memory;
    stochsim_design design;
    stochsim_shape input;
    layer *layers;
    size_t n_layers;
    bool is_calibrated, has_circuits;
    bool is_bare; /* It has shapes and hardware, but no weights in floating point. */
    double input_scale, input_offset; /* Those of the inputs, where streams pass between layers. */
    LIST(const char *) warnings;
    size_t n_buffers, *buffer_sizes; /* The values that each holds of one sample. */
    double *kept_samples;            /* Some of the calibration samples. */
    size_t n_kept_samples;
    struct kept_from_runs *kept; /* What the latest runs have made. */
};

static inline bool is_bipolar(const stochsim_design *design) {
    return !design->is_binary && !design->is_unipolar;
}

static inline bool has_weights(const layer *l) {
    return l->given.kind == STOCHSIM_DENSE || l->given.kind == STOCHSIM_CONVOLUTION;
}

static inline bool has_windows(const layer *l) {
    return has_weights(l) || l->given.kind == STOCHSIM_AVERAGE_POOL ||
           l->given.kind == STOCHSIM_MAX_POOL;
}

static inline bool has_tanh_counter(const layer *l) {
    return l->stage.kind == STAGE_SUM && !l->stage.adder.payout && !l->stage.accumulates;
}

static inline bool is_adaptive_pool(const layer *l) {
    return l->given.kind == STOCHSIM_ADAPTIVE_AVERAGE_POOL ||
           l->given.kind == STOCHSIM_ADAPTIVE_MAX_POOL;
}

static inline bool has_two_inputs(const layer *l) {
    return l->given.kind == STOCHSIM_ADD || l->given.kind == STOCHSIM_MULTIPLY ||
           l->given.kind == STOCHSIM_CONCATENATE;
}

/* Whether it has a weight, and perhaps a bias, for each channel. */
static inline bool has_channel_numbers(const layer *l) {
    return l->given.kind == STOCHSIM_RESCALE || l->given.kind == STOCHSIM_LEAKY_RELU ||
           l->given.kind == STOCHSIM_QUANTISE;
}

static inline window_shape windows_of(const layer *l) {
    const stochsim_layer *g = &l->given;
    return (window_shape){.in = l->in,
                          .out = l->out,
                          .n_groups = g->n_groups,
                          .window = {g->window[0], g->window[1]},
                          .stride = {g->stride[0], g->stride[1]},
                          .dilation = {g->dilation[0], g->dilation[1]},
                          .padding = {g->padding[0], g->padding[1], g->padding[2], g->padding[3]},
                          .n_taps = l->n_taps,
                          .n_inputs = l->n_window_inputs};
}

static inline bool is_padded(const layer *l) {
    window_shape windows = windows_of(l);
    return has_padding(&windows);
}

/* The value of a count of 0, before any correction. A binary design adds the bias after counting.
 */
static inline double base_of(const stochsim_design *design, const layer *l, size_t channel,
                             size_t position) {
    if (l->bases)
        return l
            ->bases[l->n_bases_a_channel > 1 ? channel * l->n_bases_a_channel + position : channel];
    return design->is_binary && l->given.biases ? l->given.biases[channel] : l->base;
}

/* What a count of 1 in every cycle adds to that. */
static inline double gain_of(const layer *l, size_t channel) {
    return l->weight_scales ? l->weight_scales[channel] : l->gain;
}

/* Rounds a number from -2^31 to 2^31, ties to even, in a way that compilers vectorise. */
static inline int32_t nearest_code(double number) {
    const double shift = 0x1.8p52;
    return (int32_t)(number + shift - shift);
}

/* The code of a value, which is clipped to the range from -1 to 1. In a binary design it has the
 * value's sign. */
static inline int32_t code_of(const stochsim_design *design, double value) {
    double share = is_bipolar(design) ? (value + 1) / 2 : value,
           lowest = design->is_binary ? -1 : 0;
    share = share > lowest ? share : lowest;
    return nearest_code((share < 1 ? share : 1) * (double)(1U << design->bits));
}

#define LAYER_INVALID(error, l, format, ...) \
    INVALID(error, "layer '%s': " format, (l)->given.name, __VA_ARGS__)

/* Formats a warning, and gives it to a visitor. */
#define TELL(visit, context, ...)           \
    do {                                    \
        stochsim_error told;                \
        describe_error(&told, __VA_ARGS__); \
        (visit)(context, told.message);     \
    } while (0)

#endif
