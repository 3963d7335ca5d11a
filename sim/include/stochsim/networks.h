/* Neural networks, with every stream simulated. A network is a floating-point model and a design,
 * which says what hardware computes it. It cannot be changed, and many threads may use it at once.
 * A sample's values go by channel, then row, then column. */
#ifndef STOCHSIM_NETWORKS_H
#define STOCHSIM_NETWORKS_H

#include "hardware.h"
#include "mapping.h"
#include "run.h"

STOCHSIM_BEGIN

typedef struct stochsim_design stochsim_design;
typedef struct stochsim_network stochsim_network;

/* `kind` is Hybrid, UGemm, Apc, Mux, SplitOr or Scmp. Sets *design, to NULL on failure; free it
 * with stochsim_design_free. */
stochsim_status stochsim_design_new(const char *kind, stochsim_design **design,
                                    stochsim_error *error);
void stochsim_design_free(stochsim_design *design);
/* The manual's page on networks lists each design's options. */
stochsim_status stochsim_design_set(stochsim_design *design, const char *name, const char *value,
                                    stochsim_error *error);

/* Whether it counts each layer, and passes numbers to the next. Otherwise streams pass. */
bool stochsim_design_is_binary(const stochsim_design *design);
/* The cycles that its hardware is built for, or 0 if it suits any length. */
uint32_t stochsim_design_length(const stochsim_design *design);

typedef struct {
    uint32_t channels, height, width;
} stochsim_shape;

typedef enum {
    STOCHSIM_DENSE,       /* Weights by output, then input. */
    STOCHSIM_CONVOLUTION, /* Weights by output, then input channel of its group, row and column. */
    STOCHSIM_AVERAGE_POOL,
    STOCHSIM_MAX_POOL,
    STOCHSIM_RELU,
    STOCHSIM_TANH,
    STOCHSIM_SIGMOID,
    STOCHSIM_CLIP,
    STOCHSIM_ACTIVATION, /* A circuit with one input and one output, on each value. */
    STOCHSIM_FLATTEN,    /* It checks that there are n_outputs values, unless that is 0. */
    STOCHSIM_ADD,        /* The second input may have one value for each channel, or one for all. */
    STOCHSIM_RESCALE,    /* Weights and biases for each channel, or with n_outputs 1, for all. */
    STOCHSIM_MULTIPLY,   /* Its inputs are as in an addition. */
    STOCHSIM_CONCATENATE, /* The first input's channels, and then the second's. */
    STOCHSIM_TRANSPOSE, /* `window` names the input's axes that become the channels and the rows. */
    STOCHSIM_RESHAPE,   /* To n_outputs channels, each of the size `window`. */
    STOCHSIM_SLICE,     /* It keeps n_outputs channels, from channel window[0] on. */
    STOCHSIM_PAD,       /* With zeros. */
    STOCHSIM_ADAPTIVE_AVERAGE_POOL, /* `window` is the size of the result, or 0 for the input's. */
    STOCHSIM_ADAPTIVE_MAX_POOL,
    STOCHSIM_LEAKY_RELU, /* Its slopes below 0 are weights, as in a rescaling. */
    STOCHSIM_ELU,        /* It falls towards minus `low`. */
    STOCHSIM_GELU,
    STOCHSIM_TANH_GELU, /* GELU's usual approximation. */
    STOCHSIM_SILU,
    STOCHSIM_HARDSWISH,
    STOCHSIM_ERF,
    /* (round(x / weight + bias) - bias) * weight, where the whole number is held from `low` to
     * `high`. Weights and biases are as in a rescaling. */
    STOCHSIM_QUANTISE
} stochsim_layer_kind;

typedef enum {
    STOCHSIM_ROUND_HALF_TO_EVEN,
    STOCHSIM_ROUND_HALF_FROM_ZERO,
    STOCHSIM_ROUND_HALF_TO_ZERO,
    STOCHSIM_ROUND_FLOOR,
    STOCHSIM_ROUND_CEILING,
    STOCHSIM_ROUND_TO_ZERO,
    STOCHSIM_ROUND_FROM_ZERO
} stochsim_rounding;

typedef enum {
    STOCHSIM_PAD_AS_GIVEN,
    STOCHSIM_PAD_ROUNDING_UP, /* As given, and a last window may reach past the end. */
    STOCHSIM_PAD_SAME_UPPER,  /* For size / stride outputs, rounded up; any odd one at the end. */
    STOCHSIM_PAD_SAME_LOWER
} stochsim_padding_rule;

/* Start from {0}. Pairs go by height, then width. */
typedef struct {
    stochsim_layer_kind kind;
    const char *name;
    size_t n_skipped[2]; /* The layers between each of its inputs and itself. */
    uint32_t n_outputs, n_groups;
    const double *weights, *biases; /* Copied. There are n_outputs biases, or none. */
    size_t n_weights;
    uint32_t window[2];              /* A pool's may be 0, for the whole picture. */
    uint32_t stride[2], dilation[2]; /* 0 stands for 1, as in n_groups. */
    uint32_t padding[4];             /* Top, left, bottom and right. */
    union {
        stochsim_padding_rule padding_rule;
        stochsim_rounding rounding;
    };
    bool averages_padding;           /* Otherwise a mean is of the values inside the picture. */
    double low, high;                /* Of a clip. */
    const stochsim_circuit *circuit; /* It must outlive the network. */
} stochsim_layer;

/* Sets *network, to NULL on failure; free it with stochsim_network_free. The design and the layers
 * are copied. The samples of calibration_inputs choose its scales; with none, weights and inputs
 * are taken as they are. What the design cannot do is refused by the layer's name. */
stochsim_status stochsim_network_new(const stochsim_design *design, stochsim_shape input,
                                     const stochsim_layer *layers, size_t n_layers,
                                     const double *calibration_inputs, size_t n_samples,
                                     stochsim_network **network, stochsim_error *error);
/* The scales that a layer with weights was trained with. An input's highest code stands for its
 * channel's input scale, and a product of two highest codes for its output's weight scale. Each
 * array has one number for all, or one for each channel. With neither, the network chooses. */
typedef struct {
    const double *input_scales, *weight_scales;
    size_t n_input_scales, n_weight_scales;
} stochsim_given_scales;

/* The same for a binary design, with `scales` by layer. They are copied. */
stochsim_status stochsim_network_new_with_scales(const stochsim_design *design,
                                                 stochsim_shape input, const stochsim_layer *layers,
                                                 const stochsim_given_scales *scales,
                                                 size_t n_layers, const double *calibration_inputs,
                                                 size_t n_samples, stochsim_network **network,
                                                 stochsim_error *error);
void stochsim_network_free(stochsim_network *network);

/* The library owns it; later versions may add members at its end. */
typedef struct {
    const char *name, *hardware; /* The second says in a few words what computes it. */
    stochsim_shape shape;        /* Of its result. */
    uint32_t fan_in, n_states;   /* 0 where they do not apply. */
    /* A stream of value v stands for the model's offset + scale * v. NaN where there is none.
     * With channel scales these are the largest values, and stochsim_network_scales has the rest.
     */
    double input_scale, input_offset, weight_scale, output_scale, output_offset;
    double clipped_weights; /* Their share, biases included. */
    uint64_t n_products;    /* For one sample in one cycle. */
    size_t carrier;         /* The layer whose hardware gives its results: itself, or one before. */
    /* What a run can give. A layer that is fused with the next has no values of its own. */
    bool has_values, has_counts, has_streams, is_bipolar;
    bool has_channel_scales;
    uint32_t n_input_channels; /* A dense layer's inputs count as channels. */
    uint32_t n_chunks;         /* Of each sum, with row scales. Otherwise it is 0. */
} stochsim_layer_summary;

/* NULL past the end. */
const stochsim_layer_summary *stochsim_layer_at(const stochsim_network *network, size_t index);

/* The floating-point model. values[layer] is NULL, or receives that layer's result, by sample. */
stochsim_status stochsim_network_exact(const stochsim_network *network, const double *inputs,
                                       size_t n_samples, double *const *values,
                                       stochsim_error *error);

/* What a run with some options uses in one layer of a binary design. The arrays are the caller's,
 * and any may be NULL. The first three are written only if the layer has channel scales. */
typedef struct {
    size_t layer;
    double *input_scales, *input_offsets; /* By input channel. */
    double *weight_scales;                /* By output channel, as in stochsim_given_scales. */
    double *corrections;                  /* By output channel, what is added to its bias. */
    double clipped_weights;               /* These two are set. */
    uint32_t length;
} stochsim_layer_scales;

stochsim_status stochsim_network_scales(stochsim_engine *engine, const stochsim_network *network,
                                        const stochsim_options *options,
                                        stochsim_layer_scales *scales, size_t n_scales,
                                        stochsim_error *error);

/* Some consecutive samples of a job. Random numbers and faults are keyed by a sample's number, so
 * no way of cutting the job changes a bit. Start from {0}. `warn` and `progress` may be NULL. */
typedef struct {
    const double *inputs;
    size_t n_samples;
    uint32_t first_sample;
    const uint32_t *lengths; /* Ascending. They replace the option `length`. */
    size_t n_lengths;
    stochsim_text_visitor *warn;
    void *warn_context;
    stochsim_progress_visitor *progress;
    void *progress_context;
} stochsim_samples;

/* Where a layer's results go. The arrays are the caller's, and any may be NULL. */
typedef struct {
    size_t layer;
    int32_t *counts; /* By length, sample and output. */
    double *values;  /* The same, in the floating-point model's units. */
    /* By sample and output, with a word for each 32 cycles of the last length. The first cycle is
     * the lowest bit. */
    uint32_t *streams;
} stochsim_layer_result;

/* Unless the option `source` is set, the numbers are Sobol's, as the manual explains. In a binary
 * design, the options' data `lengths` may give each layer a length of its own, or 0 for the run's.
 */
stochsim_status stochsim_network_run(stochsim_engine *engine, const stochsim_network *network,
                                     const stochsim_options *options,
                                     const stochsim_samples *samples,
                                     const stochsim_layer_result *results, size_t n_results,
                                     stochsim_error *error);

/* Early termination. A sample stops at the first length at which its two largest outputs differ by
 * `margin`, or else at the last. Gives its outputs then, and the cycles that it took. Where each
 * length is a run of its own, those are their sum, and a length is skipped unless it doubles the
 * one before. */
stochsim_status stochsim_network_decide(stochsim_engine *engine, const stochsim_network *network,
                                        const stochsim_options *options,
                                        const stochsim_samples *samples, double margin,
                                        double *values, uint64_t *cycles, stochsim_error *error);

/* Calls `visit` for each site that the option fault-sites selects. */
stochsim_status stochsim_network_each_site(const stochsim_network *network,
                                           const stochsim_options *options,
                                           stochsim_site_visitor *visit, void *context,
                                           stochsim_error *error);

/* The same hardware as an ordinary circuit, up to this layer; in a binary design, that layer alone.
 * Inputs x0, x1, ... take the values of the first streams, and outputs y0, y1, ... are in the
 * model's units. With any source but `random`, and no faults, it gives the network's bits.
 * Sets *circuit, to NULL on failure; free it with stochsim_circuit_free. */
stochsim_status stochsim_circuit_from_network(const stochsim_network *network, size_t layer,
                                              const stochsim_options *options,
                                              stochsim_circuit **circuit, stochsim_error *error);

/* For fully parallel hardware of any size: costs[layer], and after the last layer's, that of the
 * sources. Switching is not estimated. */
stochsim_status stochsim_network_cost(const stochsim_network *network,
                                      const stochsim_options *options, stochsim_cost *costs,
                                      stochsim_error *error);
/* The same, and mapped[] in the same order, from a few neurons of each layer on uniform random
 * inputs. The energy is that of one sample, at the clock of the slowest layer. If the library is
 * NULL, mapped[] is left as it is. */
stochsim_status stochsim_map_network(stochsim_cell_library *library,
                                     const stochsim_network *network,
                                     const stochsim_options *options, stochsim_cost *costs,
                                     stochsim_mapped_cost *mapped, stochsim_error *error);

STOCHSIM_END
#endif
