#include "sce/networks/model/shapes.h"

#include "sim/support/name_set.h"

#include <math.h>
#include <string.h>

enum { MOST_LAYERS = 4096, MOST_SIDE = 1 << 16, MOST_VALUES = 1 << 26, MOST_WEIGHTS = 1 << 28 };
/* These limits are for one sample. They bound a run's memory, and the time of the floating-point
 * model. */
static const double MOST_IN_WINDOWS = 0x1p26, MOST_OF_ALL_LAYERS = 0x1p28, MOST_PRODUCTS = 0x1p36;

static bool is_within_limit(stochsim_shape shape) {
    double n_values = (double)shape.channels * shape.height * shape.width;
    return n_values >= 1 && n_values <= MOST_VALUES;
}

static bool are_equal(stochsim_shape a, stochsim_shape b) {
    return a.channels == b.channels && a.height == b.height && a.width == b.width;
}

static stochsim_shape flat(stochsim_shape shape) {
    return (stochsim_shape){(uint32_t)count_values(shape), 1, 1};
}

static stochsim_status fit_axis(layer *l, size_t axis, uint32_t size, uint32_t *n_outputs,
                                stochsim_error *error) {
    stochsim_layer *g = &l->given;
    g->window[axis] = g->window[axis] ? g->window[axis] : size;
    g->stride[axis] = MAX(g->stride[axis], 1);
    g->dilation[axis] = MAX(g->dilation[axis], 1);
    if (MAX(MAX(g->window[axis], g->stride[axis]),
            MAX(g->dilation[axis], MAX(g->padding[axis], g->padding[axis + 2]))) > MOST_SIDE)
        return LAYER_INVALID(error, l, "a window, stride, dilation or padding is limited to %d",
                             MOST_SIDE);
    uint64_t stride = g->stride[axis],
             reach = (uint64_t)(g->window[axis] - 1) * g->dilation[axis] + 1;
    if (g->padding_rule >= STOCHSIM_PAD_SAME_UPPER) {
        uint64_t needed = (divide_up(size, stride) - 1) * stride + reach,
                 total = needed - MIN(needed, size);
        g->padding[axis] = (uint32_t)(total + (g->padding_rule == STOCHSIM_PAD_SAME_LOWER)) / 2;
        g->padding[axis + 2] = (uint32_t)total - g->padding[axis];
    }
    l->asked_padding[axis] = g->padding[axis];
    l->asked_padding[axis + 2] = g->padding[axis + 2];
    uint64_t padded = (uint64_t)size + g->padding[axis] + g->padding[axis + 2];
    if (reach > padded)
        return LAYER_INVALID(error, l, "its window is larger than its input, which is %u by %u",
                             l->in.height, l->in.width);
    uint64_t last = (padded - reach) / stride;
    if (g->padding_rule == STOCHSIM_PAD_ROUNDING_UP && (padded - reach) % stride &&
        (last + 1) * stride < (uint64_t)size + g->padding[axis])
        g->padding[axis + 2] += (uint32_t)(++last * stride + reach - padded);
    if (!has_weights(l) && (MAX(g->padding[axis], g->padding[axis + 2]) >= reach ||
                            (is_padded(l) && g->dilation[axis] > size)))
        return LAYER_INVALID(error, l, "%s", "a pool's window would lie wholly in the padding");
    *n_outputs = (uint32_t)MIN(last + 1, UINT32_MAX);
    return STOCHSIM_OK;
}

static stochsim_status fit_windows(layer *l, stochsim_error *error) {
    stochsim_layer *g = &l->given;
    g->n_groups = has_weights(l) ? MAX(g->n_groups, 1) : l->in.channels;
    l->out.channels = has_weights(l) ? g->n_outputs : l->in.channels;
    if (!l->out.channels || l->in.channels % g->n_groups || l->out.channels % g->n_groups)
        return LAYER_INVALID(error, l,
                             "%u groups do not divide its %u input and %u output channels",
                             g->n_groups, l->in.channels, l->out.channels);
    TRY(fit_axis(l, 0, l->in.height, &l->out.height, error));
    TRY(fit_axis(l, 1, l->in.width, &l->out.width, error));
    uint32_t n_channels = l->in.channels / g->n_groups;
    double fan_in = (double)g->window[0] * g->window[1] * n_channels;
    if (has_weights(l) && l->is_bare && fan_in * g->n_outputs > MOST_WEIGHTS)
        return LAYER_INVALID(error, l, "%s", "it is limited to 2^28 weights");
    if (has_weights(l) && !l->is_bare && fan_in * g->n_outputs != (double)g->n_weights)
        return LAYER_INVALID(
            error, l,
            "it has %zu weights for each output, but its input of %u by %u by %u needs %.0f",
            g->n_weights / g->n_outputs, l->in.channels, l->in.height, l->in.width, fan_in);
    if (fan_in > MOST_FAN_IN)
        return LAYER_INVALID(error, l, "its fan-in is %.0f, and the limit is %d", fan_in,
                             MOST_FAN_IN);
    if (fan_in * g->n_groups * l->out.height * l->out.width > MOST_IN_WINDOWS)
        return LAYER_INVALID(error, l, "%s", "its windows together are limited to 2^26 values");
    l->n_taps = g->window[0] * g->window[1];
    l->summary.fan_in = l->n_window_inputs = (uint32_t)fan_in;
    return STOCHSIM_OK;
}

static stochsim_status copy_numbers(arena *memory, const layer *l, const char *what,
                                    const double **numbers, size_t n_numbers,
                                    stochsim_error *error) {
    for (size_t i = 0; i < n_numbers; i++)
        if (!(fabs((*numbers)[i]) < 1e100))
            return LAYER_INVALID(error, l, "%s %zu is %g", what, i, (*numbers)[i]);
    double *copy = ARENA_ARRAY(memory, double, n_numbers);
    if (!copy)
        return NO_MEMORY(error);
    *numbers = memcpy(copy, *numbers, n_numbers * sizeof *copy);
    return STOCHSIM_OK;
}

static stochsim_status copy_weights(arena *memory, layer *l, stochsim_error *error) {
    stochsim_layer *g = &l->given;
    if (l->is_bare)
        return STOCHSIM_OK;
    if (!g->weights)
        return LAYER_INVALID(error, l, "%s", "it has no weights");
    TRY(copy_numbers(memory, l, "weight", &g->weights, g->n_weights, error));
    return g->biases ? copy_numbers(memory, l, "bias", &g->biases, g->n_outputs, error)
                     : STOCHSIM_OK;
}

static stochsim_status check_circuit(const layer *l, stochsim_error *error) {
    const stochsim_summary *circuit =
        l->given.circuit ? stochsim_circuit_summary(l->given.circuit) : NULL;
    if (!circuit || circuit->n_inputs != 1 || circuit->n_outputs != 1)
        return LAYER_INVALID(error, l, "%s",
                             "an activation is a circuit with one input and one output");
    return STOCHSIM_OK;
}

static stochsim_status shape_pair(layer *l, stochsim_shape seen, stochsim_error *error) {
    stochsim_shape other = l->other;
    if (l->given.kind == STOCHSIM_CONCATENATE) {
        if (seen.height != other.height || seen.width != other.width)
            return LAYER_INVALID(error, l, "%s", "its two inputs differ in height or width");
        l->summary.shape = l->out =
            (stochsim_shape){seen.channels + other.channels, seen.height, seen.width};
        return STOCHSIM_OK;
    }
    bool is_by_channel =
        count_positions(other) == 1 && (other.channels == seen.channels || other.channels == 1);
    if (count_positions(seen) == 1 && count_values(other) > count_values(seen) &&
        (seen.channels == other.channels || seen.channels == 1)) {
        /* The order does not matter, and the smaller comes second. */
        size_t first = l->inputs[0];
        l->inputs[0] = l->inputs[1];
        l->inputs[1] = first;
        l->summary.shape = l->in = l->out = other;
        l->other = seen;
        return STOCHSIM_OK;
    }
    return are_equal(seen, other) || is_by_channel
               ? STOCHSIM_OK
               : LAYER_INVALID(error, l, "%s", "its two inputs differ in shape");
}

static stochsim_status shape_transposed(layer *l, stochsim_shape seen, stochsim_error *error) {
    const uint32_t sizes[] = {seen.channels, seen.height, seen.width}, *axes = l->given.window;
    if (axes[0] > 2 || axes[1] > 2 || axes[0] == axes[1])
        return LAYER_INVALID(error, l, "%s", "it must name two different axes, from 0 to 2");
    l->summary.shape = l->out =
        (stochsim_shape){sizes[axes[0]], sizes[axes[1]], sizes[3 - axes[0] - axes[1]]};
    return STOCHSIM_OK;
}

static stochsim_status shape_moved(layer *l, stochsim_shape seen, stochsim_error *error) {
    const stochsim_layer *g = &l->given;
    stochsim_shape out = {g->n_outputs, g->window[0], g->window[1]};
    if (g->kind == STOCHSIM_RESHAPE &&
        (!is_within_limit(out) || count_values(out) != count_values(seen)))
        return LAYER_INVALID(error, l, "it cannot make %u by %u by %u values of %zu", out.channels,
                             out.height, out.width, count_values(seen));
    if (g->kind == STOCHSIM_SLICE && (uint64_t)g->window[0] + g->n_outputs > seen.channels)
        return LAYER_INVALID(error, l, "its input has only %u channels", seen.channels);
    if (MAX(MAX(g->padding[0], g->padding[1]), MAX(g->padding[2], g->padding[3])) > MOST_SIDE)
        return LAYER_INVALID(error, l, "its padding is limited to %d", MOST_SIDE);
    window_shape windows = windows_of(l);
    l->summary.shape = l->out = g->kind == STOCHSIM_RESHAPE ? out
                                : g->kind == STOCHSIM_PAD
                                    ? padded_input(&windows)
                                    : (stochsim_shape){g->n_outputs, seen.height, seen.width};
    return STOCHSIM_OK;
}

static stochsim_status shape_adaptive(layer *l, stochsim_shape seen, stochsim_error *error) {
    const uint32_t *size = l->given.window;
    l->summary.shape = l->out = (stochsim_shape){seen.channels, size[0] ? size[0] : seen.height,
                                                 size[1] ? size[1] : seen.width};
    if (MAX(size[0], size[1]) > MOST_SIDE)
        return LAYER_INVALID(error, l, "a pool's result is limited to %d on a side", MOST_SIDE);
    l->n_window_inputs = l->n_taps =
        (uint32_t)(divide_up(seen.height, l->out.height) * divide_up(seen.width, l->out.width));
    return STOCHSIM_OK;
}

static stochsim_status check_range(const layer *l, stochsim_error *error) {
    const stochsim_layer *g = &l->given;
    return g->low <= g->high
               ? STOCHSIM_OK
               : LAYER_INVALID(error, l, "it cannot clip from %g to %g", g->low, g->high);
}

static stochsim_status take_channel_numbers(arena *memory, layer *l, stochsim_shape seen,
                                            stochsim_error *error) {
    const stochsim_layer *g = &l->given;
    if (g->n_weights != g->n_outputs || (g->n_outputs != 1 && g->n_outputs != seen.channels))
        return LAYER_INVALID(error, l, "it has %zu factors for %u channels", g->n_weights,
                             seen.channels);
    TRY(copy_weights(memory, l, error));
    if (g->kind != STOCHSIM_QUANTISE)
        return STOCHSIM_OK;
    for (size_t i = 0; i < g->n_weights; i++)
        if (!(g->weights[i] > 0))
            return LAYER_INVALID(error, l, "its steps must be positive, and one is %g",
                                 g->weights[i]);
    if ((unsigned)g->rounding > STOCHSIM_ROUND_FROM_ZERO)
        return LAYER_INVALID(error, l, "its rounding, %d, is unknown", (int)g->rounding);
    return check_range(l, error);
}

/* `seen` is the input's shape in the model. */
static stochsim_status shape_layer(stochsim_network *network, layer *l, stochsim_shape seen,
                                   stochsim_error *error) {
    stochsim_layer *g = &l->given;
    l->out = l->in;
    l->summary.shape = seen;
    switch (g->kind) {
    case STOCHSIM_DENSE:
        *g = (stochsim_layer){g->kind,
                              g->name,
                              .n_outputs = g->n_outputs,
                              .weights = g->weights,
                              .biases = g->biases,
                              .n_weights = g->n_weights};
        l->in = network->design.is_binary ? flat(l->in) : l->in;
        TRY(fit_windows(l, error));
        l->summary.shape = l->out;
        return copy_weights(&network->memory, l, error);
    case STOCHSIM_CONVOLUTION:
    case STOCHSIM_AVERAGE_POOL:
    case STOCHSIM_MAX_POOL:
        if (!are_equal(l->in, seen))
            return LAYER_INVALID(error, l, "%s", "its input has been flattened");
        TRY(fit_windows(l, error));
        l->summary.shape = l->out;
        return has_weights(l) ? copy_weights(&network->memory, l, error) : STOCHSIM_OK;
    case STOCHSIM_FLATTEN:
        l->summary.shape = flat(seen);
        if (g->n_outputs && g->n_outputs != count_values(seen))
            return LAYER_INVALID(error, l, "it cannot make %u values of %zu", g->n_outputs,
                                 count_values(seen));
        return STOCHSIM_OK;
    case STOCHSIM_ADD:
    case STOCHSIM_MULTIPLY:
    case STOCHSIM_CONCATENATE:
        return shape_pair(l, seen, error);
    case STOCHSIM_TRANSPOSE:
        return shape_transposed(l, seen, error);
    case STOCHSIM_RESHAPE:
    case STOCHSIM_SLICE:
    case STOCHSIM_PAD:
        return shape_moved(l, seen, error);
    case STOCHSIM_ADAPTIVE_AVERAGE_POOL:
    case STOCHSIM_ADAPTIVE_MAX_POOL:
        return shape_adaptive(l, seen, error);
    case STOCHSIM_RESCALE:
    case STOCHSIM_LEAKY_RELU:
    case STOCHSIM_QUANTISE:
        return take_channel_numbers(&network->memory, l, seen, error);
    case STOCHSIM_CLIP:
        return check_range(l, error);
    case STOCHSIM_ELU:
        return fabs(g->low) < 1e100 ? STOCHSIM_OK
                                    : LAYER_INVALID(error, l, "its alpha is %g", g->low);
    case STOCHSIM_ACTIVATION:
        network->has_circuits = true;
        return check_circuit(l, error);
    default:
        return (unsigned)g->kind <= STOCHSIM_QUANTISE
                   ? STOCHSIM_OK
                   : LAYER_INVALID(error, l, "its kind, %d, is unknown", (int)g->kind);
    }
}

static stochsim_status take_layer(stochsim_network *network, size_t index, name_set *names,
                                  stochsim_error *error) {
    layer *l = &network->layers[index];
    const char *name =
        l->given.name ? l->given.name : arena_printf(&network->memory, "layer%zu", index);
    size_t n_names = names->names.count;
    if (name_set_find(names, name) == SIZE_MAX)
        l->summary.name = l->given.name = name_set_add(names, &network->memory, name);
    TRY(arena_status(&network->memory, error));
    if (names->names.count == n_names)
        return INVALID(error, "two layers are called '%s'", name);
    stochsim_shape seen[2];
    for (size_t k = 0; k < 2; k++) {
        if (l->given.n_skipped[k] > index)
            return LAYER_INVALID(error, l, "%s", "it reads from before the network's input");
        l->inputs[k] = index - l->given.n_skipped[k] - 1;
        seen[k] =
            l->inputs[k] == NOWHERE ? network->input : network->layers[l->inputs[k]].summary.shape;
    }
    bool follows_streams = l->inputs[0] != NOWHERE && !network->design.is_binary;
    l->in = follows_streams ? network->layers[l->inputs[0]].out : seen[0];
    if (l->inputs[0] == NOWHERE &&
        (l->given.kind == STOCHSIM_FLATTEN || l->given.kind == STOCHSIM_DENSE))
        l->in = flat(l->in);
    l->other = seen[1];
    TRY(shape_layer(network, l, seen[0], error));
    l->summary.n_input_channels = l->in.channels;
    if (!is_within_limit(l->out))
        return LAYER_INVALID(error, l, "%s", "its result is limited to 2^26 values");
    return STOCHSIM_OK;
}

static stochsim_status spread_scales(arena *memory, const layer *l, const char *what,
                                     const double *given, size_t n_given, size_t n_channels,
                                     double **scales, stochsim_error *error) {
    if (!given || (n_given != 1 && n_given != n_channels))
        return LAYER_INVALID(error, l, "it has %zu %s scales for %zu channels", given ? n_given : 0,
                             what, n_channels);
    *scales = ARENA_ARRAY(memory, double, n_channels);
    for (size_t i = 0; *scales && i < n_channels; i++) {
        (*scales)[i] = given[n_given > 1 ? i : 0];
        if (!((*scales)[i] > 1e-100 && (*scales)[i] < 1e100))
            return LAYER_INVALID(error, l, "its %s scales must be positive, and one is %g", what,
                                 (*scales)[i]);
    }
    return arena_status(memory, error);
}

stochsim_status take_scales(stochsim_network *network, const stochsim_given_scales *scales,
                            stochsim_error *error) {
    arena *memory = &network->memory;
    for (layer *l = network->layers; l < network->layers + network->n_layers; l++, scales++) {
        if (!scales->input_scales && !scales->weight_scales)
            continue;
        if (!has_weights(l) || !network->design.is_binary)
            return LAYER_INVALID(error, l, "%s",
                                 "only a binary design's layers with weights take scales");
        TRY(spread_scales(memory, l, "input", scales->input_scales, scales->n_input_scales,
                          l->in.channels, &l->input_scales, error));
        TRY(spread_scales(memory, l, "weight", scales->weight_scales, scales->n_weight_scales,
                          l->out.channels, &l->weight_scales, error));
        l->input_reaches = l->input_scales;
        l->input_offsets = ARENA_ARRAY(memory, double, l->in.channels);
    }
    return arena_status(memory, error);
}

stochsim_status take_layers(stochsim_network *network, const stochsim_layer *layers,
                            size_t n_layers, stochsim_error *error) {
    if (n_layers < 1 || n_layers > MOST_LAYERS)
        return INVALID(error, "a network has 1 to %d layers, not %zu", MOST_LAYERS, n_layers);
    if (!is_within_limit(network->input))
        return INVALID(error, "a sample has 1 to 2^26 values, not %u by %u by %u",
                       network->input.channels, network->input.height, network->input.width);
    double n_weights = 0, n_values = 0, n_products = 0;
    for (size_t i = 0; i < n_layers; i++)
        n_weights += (double)layers[i].n_weights;
    if (n_weights > MOST_WEIGHTS)
        return INVALID(error, "a network is limited to 2^28 weights, and this has %.0f", n_weights);
    network->layers = ARENA_ARRAY(&network->memory, layer, n_layers);
    if (!network->layers)
        return NO_MEMORY(error);
    network->n_layers = n_layers;
    name_set names = {0};
    for (size_t i = 0; i < n_layers; i++) {
        layer *l = &network->layers[i];
        l->given = layers[i];
        l->is_bare = network->is_bare;
        TRY(take_layer(network, i, &names, error));
        n_values += (double)count_values(l->out);
        n_products += (double)count_values(l->out) * l->n_window_inputs;
        if (n_values > MOST_OF_ALL_LAYERS || n_products > MOST_PRODUCTS)
            return LAYER_INVALID(
                error, l, "%s",
                "here the network passes its limit of 2^28 values or 2^36 products for a sample");
    }
    return STOCHSIM_OK;
}
