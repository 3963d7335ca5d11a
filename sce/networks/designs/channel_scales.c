#include "sce/networks/designs/channel_scales.h"

#include <math.h>

/* With fewer values than this, a channel takes the layer's scale. */
enum { FEWEST_SURVEYED = 8 };

/* The mean squared error that streams add to an input, on a scale of 1. With shifts a product errs
 * by about one count, and otherwise by the root of its count. The codes' own rounding is a floor.
 */
static double noise_of(const stochsim_design *design, stream_quality streams) {
    double length = streams.length, n_half_steps = 2U << design->bits;
    return MAX(streams.has_shifts ? 0.5 / (length * length) : 0.125 / length,
               0.5 / (n_half_steps * n_half_steps));
}

/* A wider scale clips less and adds more noise. The squared error is least where the values lie
 * past the limits by the noise times the scale, on average. */
static void fit_channel(const layer *l, size_t channel, double noise, bool is_centred) {
    enum { N_ROUNDS = 4 };
    const channel_survey *seen = &l->surveys[channel];
    double low = seen->lowest, high = seen->highest, offset = 0, scale = 0;
    for (int round = 0; round < N_ROUNDS; round++) {
        if (round && scale > 0) {
            high = limit_of_channel(seen, 1, noise * scale / 2);
            low = limit_of_channel(seen, -1, noise * scale / 2);
            low = l->lowest_input < 0 ? low : MAX(low, 0);
        }
        offset = is_centred ? (low + high) / 2 : 0;
        scale = MAX(MAX(high - offset, offset - low), 0);
    }
    l->input_offsets[channel] = offset;
    l->input_scales[channel] = scale;
}

static size_t channels_in_a_group(const layer *l) {
    return l->in.channels / l->given.n_groups;
}

/* The scales of the channels that a neuron reads. */
static size_t first_channel_of(const layer *l, size_t neuron) {
    return neuron / (l->out.channels / l->given.n_groups) * channels_in_a_group(l);
}

static void fit_outputs(const stochsim_design *design, const layer *l) {
    const double *weight = l->given.weights;
    for (size_t neuron = 0; neuron < l->out.channels; neuron++) {
        const double *scales = l->input_scales + first_channel_of(l, neuron);
        double largest = 0, squares = 0;
        for (size_t channel = 0; channel < channels_in_a_group(l); channel++) {
            for (size_t tap = 0; tap < l->n_taps; tap++) {
                double folded = fabs(*weight++) * scales[channel];
                largest = MAX(largest, folded);
                squares += folded * folded;
            }
        }
        l->weight_scales[neuron] =
            design->clip > 0 ? MIN(largest, design->clip * sqrt(squares / l->n_window_inputs))
                             : largest;
    }
}

/* Calibration may have missed a quiet channel's values. So it gets twice the layer's mean scale, as
 * far as its weights then stay within their outputs' scales. */
static void widen_quiet_channels(const layer *l, double *widest) {
    double mean = 0;
    for (size_t channel = 0; channel < l->in.channels; channel++)
        mean += l->input_scales[channel] / l->in.channels;
    for (size_t channel = 0; channel < l->in.channels; channel++)
        widest[channel] = mean > 0 ? 2 * mean : l->summary.input_scale;
    const double *weight = l->given.weights;
    for (size_t neuron = 0; neuron < l->out.channels; neuron++) {
        double *own = widest + first_channel_of(l, neuron), room = l->weight_scales[neuron];
        for (size_t channel = 0; channel < channels_in_a_group(l); channel++)
            for (size_t tap = 0; tap < l->n_taps; tap++, weight++)
                if (room > 0 && fabs(*weight) * own[channel] > room)
                    own[channel] = room / fabs(*weight);
    }
    for (size_t channel = 0; channel < l->in.channels; channel++)
        l->input_scales[channel] = MAX(l->input_scales[channel], widest[channel]);
}

/* The counts leave out what the offsets add, which at a picture's edge depends on the position. */
static stochsim_status add_offsets(layer *l, arena *memory, stochsim_error *error) {
    layer first_positions = *l;
    if (!is_padded(l))
        first_positions.out.height = first_positions.out.width = 1;
    l->n_bases_a_channel = count_positions(first_positions.out);
    l->bases = ARENA_ARRAY(memory, double, count_values(first_positions.out));
    double *by_tap = ARENA_ARRAY(memory, double, l->n_taps);
    size_t *tapped = ARENA_ARRAY(memory, size_t, l->n_taps * l->n_bases_a_channel);
    if (!l->bases || !by_tap || !tapped)
        return NO_MEMORY(error);
    window_shape windows = windows_of(l);
    for (size_t i = 0; i < l->n_taps * l->n_bases_a_channel; i++)
        tapped[i] = tapped_position(&windows, i / l->n_taps, i % l->n_taps);
    const double *weight = l->given.weights;
    for (size_t neuron = 0; neuron < l->out.channels; neuron++) {
        const double *offsets = l->input_offsets + first_channel_of(l, neuron);
        for (size_t channel = 0; channel < channels_in_a_group(l); channel++)
            for (size_t tap = 0; tap < l->n_taps; tap++)
                by_tap[tap] = (channel ? by_tap[tap] : 0) + *weight++ * offsets[channel];
        for (size_t position = 0; position < l->n_bases_a_channel; position++) {
            double base = l->given.biases ? l->given.biases[neuron] : 0;
            for (size_t tap = 0; tap < l->n_taps; tap++)
                base += tapped[position * l->n_taps + tap] == NOWHERE ? 0 : by_tap[tap];
            l->bases[neuron * l->n_bases_a_channel + position] = base;
        }
    }
    arena_release(memory, tapped);
    return STOCHSIM_OK;
}

stochsim_status encode_channel_weights(const stochsim_design *design, layer *l,
                                       stochsim_error *error) {
    layer_stage *s = &l->stage;
    s->weights = weight_codes_new((size_t)l->out.channels * s->n_padded);
    if (!s->weights)
        return NO_MEMORY(error);
    size_t n_clipped = 0;
    const double *weight = l->given.weights;
    for (size_t neuron = 0; neuron < l->out.channels; neuron++) {
        const double *scales = l->input_scales + first_channel_of(l, neuron);
        uint32_t *code = s->weights->words + neuron * s->n_padded, *end = code + s->n_padded;
        double factor = l->weight_scales[neuron] > 0 ? 1 / l->weight_scales[neuron] : 0;
        for (size_t channel = 0; channel < channels_in_a_group(l); channel++) {
            for (size_t tap = 0; tap < l->n_taps; tap++) {
                double share = *weight++ * scales[channel] * factor;
                n_clipped += fabs(share) > 1 + 1e-9;
                *code++ = sign_and_magnitude(code_of(design, share));
            }
        }
        while (code < end)
            *code++ = 0;
    }
    l->summary.clipped_weights = (double)n_clipped / (double)l->given.n_weights;
    return STOCHSIM_OK;
}

/* Inputs have a sign, so centring those that are never negative halves their scale. Then 0 has a
 * stream full of ones, whose products only shifts and a correction keep from erring. */
stochsim_status fit_channel_scales(const stochsim_design *design, layer *l, stream_quality streams,
                                   arena *memory, stochsim_error *error) {
    bool is_surveyed = l->surveys->n_values >= FEWEST_SURVEYED;
    bool is_centred =
        is_surveyed && design->centres_inputs && design->corrects_biases && streams.has_shifts;
    l->input_scales = ARENA_ARRAY(memory, double, l->in.channels);
    l->input_offsets = ARENA_ARRAY(memory, double, l->in.channels);
    l->weight_scales = ARENA_ARRAY(memory, double, l->out.channels);
    double *widest = ARENA_ARRAY(memory, double, l->in.channels);
    if (!l->input_scales || !l->input_offsets || !l->weight_scales || !widest)
        return NO_MEMORY(error);
    for (size_t channel = 0; is_surveyed && channel < l->in.channels; channel++)
        fit_channel(l, channel, noise_of(design, streams), is_centred);
    fit_outputs(design, l);
    widen_quiet_channels(l, widest);
    fit_outputs(design, l);
    l->input_reaches = widest;
    for (size_t c = 0; c < l->in.channels; c++) {
        double seen = MAX(l->surveys[c].highest - l->input_offsets[c],
                          l->input_offsets[c] - l->surveys[c].lowest);
        l->input_reaches[c] = MAX(l->input_scales[c], seen);
    }
    if (is_centred)
        TRY(add_offsets(l, memory, error));
    return encode_channel_weights(design, l, error);
}
