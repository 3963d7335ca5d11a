/* A stage is the hardware of one layer. This is all that an engine knows of a design. */
#ifndef SIM_LAYERS_STAGE_H
#define SIM_LAYERS_STAGE_H

#include "sim/engines/layers/weight_codes.h"

typedef uint32_t uint;
#include "kernels/layers/arguments.h"

/* The index of no value, as where a window reads the padding. */
#define NOWHERE SIZE_MAX

/* Which inputs each result reads. Pairs go by height and then width. A dense layer has one window,
 * which is its whole input. */
typedef struct {
    stochsim_shape in, out;
    uint32_t n_groups;
    uint32_t window[2], stride[2], dilation[2];
    uint32_t padding[4]; /* Top, left, bottom and right. */
    uint32_t n_taps;     /* The positions in a window. */
    uint32_t n_inputs;   /* The values in a window: n_taps for each channel of its group. */
} window_shape;

typedef enum {
    STAGE_NONE, /* There is no hardware. Streams that enter are passed on. */
    STAGE_SUM,
    STAGE_LARGEST,
    STAGE_RECTIFIER,
    STAGE_CIRCUIT
} stage_kind;

typedef enum {
    MULTIPLIER_NONE,       /* The inputs are counted as they are, as in an average pool. */
    MULTIPLIER_GATE,       /* The weight has a generator, and the product is an AND or an XNOR. */
    MULTIPLIER_CONDITIONAL /* uMUL: the input's own bits step through the weight's numbers. */
} multiplier_kind;

typedef struct {
    stage_kind kind;
    window_shape shape;
    uint32_t bits;         /* Of the codes and the numbers. */
    uint32_t padding_code; /* The code of the stream that a window reads outside the picture. */

    multiplier_kind multiplier;
    bool is_bipolar;       /* Products are XNORs. */
    bool has_weight_signs; /* Each weight is stored with a sign. */
    uint32_t sobol_start;  /* The first index of a conditional multiplier's numbers. */
    /* Unless the first is 0, a conditional multiplier's numbers have these directions in place of
     * Sobol's first, and each place of the fan-in inverts them by its own bits, mirrored. */
    uint8_t directions[N_OWN_DIRECTIONS];
    /* By neuron, with n_padded for each. Whoever made the stage owns them. */
    weight_codes *weights;

    uint32_t counting;   /* A COUNT_ value. */
    uint32_t n_products; /* A window's inputs, and then an input of ones for each bias. */
    uint32_t n_counted;  /* The largest count of one cycle. */
    uint32_t n_padded;   /* The places that the kernels go through, in whole bundles. */
    uint32_t or_group;   /* The products at one OR gate. */
    uint32_t or_limit;   /* The most of them that it counts in a cycle. */
    /* Unless this is 0, each sum is cut into so many chunks, which are consecutive groups. A sum's
     * last chunk has only n_last_products. */
    uint32_t n_chunks, n_last_products;

    bool accumulates; /* The counts are added up, and no stream comes out. */
    adder_rule adder; /* A rectifier and a maximum use its limits too. */
    uint32_t state_bits;
    bool is_temporal; /* The rectifier is for temporal coding. */
    const stochsim_circuit *circuit;
} layer_stage;

static inline size_t count_positions(stochsim_shape shape) {
    return (size_t)shape.height * shape.width;
}

static inline size_t count_values(stochsim_shape shape) {
    return shape.channels * count_positions(shape);
}

/* The neurons that read one window. */
static inline uint32_t group_rows(const window_shape *w) {
    return w->out.channels / w->n_groups;
}

static inline bool has_padding(const window_shape *w) {
    return w->padding[0] || w->padding[1] || w->padding[2] || w->padding[3];
}

static inline stochsim_shape padded_input(const window_shape *w) {
    return (stochsim_shape){w->in.channels, w->in.height + w->padding[0] + w->padding[2],
                            w->in.width + w->padding[1] + w->padding[3]};
}

/* The products that one neuron really has. */
static inline uint32_t products_of(const layer_stage *s, size_t neuron) {
    bool is_last = s->n_chunks && (neuron / group_rows(&s->shape) + 1) % s->n_chunks == 0;
    return is_last ? s->n_last_products : s->n_products;
}

/* The position in the input that one tap reads, for one position of the result. */
static inline size_t tapped_position(const window_shape *w, size_t position, size_t tap) {
    size_t y = position / w->out.width * w->stride[0] + tap / w->window[1] * w->dilation[0] -
               w->padding[0];
    size_t x = position % w->out.width * w->stride[1] + tap % w->window[1] * w->dilation[1] -
               w->padding[1];
    return y < w->in.height && x < w->in.width ? y * w->in.width + x : NOWHERE;
}

/* The value of the input that one input of a group's window reads. */
static inline size_t tapped_value(const window_shape *w, size_t group, size_t position,
                                  size_t input) {
    size_t tapped = tapped_position(w, position, input % w->n_taps);
    size_t channel = (group * w->n_inputs + input) / w->n_taps;
    return tapped == NOWHERE ? NOWHERE : channel * count_positions(w->in) + tapped;
}

/* An accumulator is as wide as the length needs, and has a sign. */
static inline uint32_t state_bits_at(const layer_stage *s, uint32_t length) {
    return s->accumulates ? MIN(bits_for((uint64_t)s->n_counted * length) + 1, 32) : s->state_bits;
}

/* The work of one cycle of one sample, in products. A value's state is worth a few dozen. */
static inline double work_of(const layer_stage *s) {
    enum { PRODUCTS_A_STATE = 64 };
    return s->kind == STAGE_NONE
               ? 0
               : (double)count_values(s->shape.out) * (s->n_padded + PRODUCTS_A_STATE);
}

#endif
