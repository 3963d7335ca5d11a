#include "sce/networks/run/coding.h"

#include "sce/networks/designs/row_scales.h"
#include "sce/networks/model/exact.h"

#include <float.h>
#include <math.h>

/* A little past a calibrated scale is only the streams' noise. */
static const double NOISY_REACH = 1.1;

double highest_input(const stochsim_network *network) {
    return network->is_calibrated || network->design.is_binary ? DBL_MAX : 1;
}

double lowest_input(const stochsim_network *network) {
    return network->design.is_unipolar ? 0 : -highest_input(network);
}

double input_scale_of(const stochsim_network *network, size_t index) {
    return network->design.is_binary ? network->layers[index].summary.input_scale
                                     : network->input_scale;
}

ALSO_FOR_AVX2 static uint64_t count_inside(const double *values, size_t n_values, double low,
                                           double high) {
    uint64_t n_inside = 0;
    for (size_t i = 0; i < n_values; i++)
        n_inside += (values[i] >= low) & (values[i] <= high);
    return n_inside;
}

bool are_inputs_valid(const stochsim_network *network, const double *inputs, size_t n_values) {
    return count_inside(inputs, n_values, lowest_input(network), highest_input(network)) ==
           n_values;
}

stochsim_status refuse_inputs(const stochsim_network *network, const stochsim_samples *all,
                              stochsim_error *error) {
    return check_inputs(network, all->n_samples, all->inputs, lowest_input(network),
                        highest_input(network), error);
}

size_t count_row_scales(const layer *l) {
    return l->stage.n_chunks ? l->stage.shape.n_groups * count_positions(l->out) : 0;
}

size_t count_row_room(const layer *l) {
    return l->stage.n_chunks ? l->stage.n_products * count_positions(l->out) : 0;
}

/* Both return how many values lie further from their offset than they may reach. */
ALSO_FOR_AVX2 static uint64_t encode_values(const stochsim_design *design,
                                            const double *restrict values, size_t n_values,
                                            double offset, double scale, double reach,
                                            int32_t *restrict codes) {
    const stochsim_design own = *design;
    double factor = 1 / scale;
    uint64_t n_far = 0;
    for (size_t i = 0; i < n_values; i++) {
        n_far += fabs(values[i] - offset) > reach;
        codes[i] = code_of(&own, (values[i] - offset) * factor);
    }
    return n_far;
}

ALSO_FOR_AVX2 static uint64_t encode_single_values(const stochsim_design *design, const layer *l,
                                                   const double *restrict values,
                                                   int32_t *restrict codes) {
    const stochsim_design own = *design;
    const double *restrict offsets = l->input_offsets, *restrict scales = l->input_scales,
                           *restrict reaches = l->input_reaches;
    uint64_t n_far = 0;
    for (size_t i = 0, n = l->in.channels; i < n; i++) {
        n_far += fabs(values[i] - offsets[i]) > NOISY_REACH * reaches[i];
        codes[i] = code_of(&own, (values[i] - offsets[i]) * (1 / scales[i]));
    }
    return n_far;
}

static uint64_t encode_channels(const stochsim_design *design, const layer *l, const double *values,
                                int32_t *codes) {
    size_t n = count_positions(l->in);
    if (n == 1)
        return encode_single_values(design, l, values, codes);
    uint64_t n_far = 0;
    for (size_t c = 0; c < l->in.channels; c++)
        n_far += encode_values(design, values + c * n, n, l->input_offsets[c], l->input_scales[c],
                               NOISY_REACH * l->input_reaches[c], codes + c * n);
    return n_far;
}

stochsim_status encode_inputs(layer_coder coder, const double *inputs, int32_t *codes,
                              clipping_tally *tally, stochsim_error *error) {
    const stochsim_network *network = coder.plan->network;
    const stochsim_design *design = &network->design;
    const layer *l = &network->layers[coder.index];
    size_t n_values = count_values(l->in), n_codes = count_values(l->stage.shape.in);
    bool is_unipolar = design->is_binary && l->stage.counting != COUNT_SIGNED;
    double scale = input_scale_of(network, coder.index),
           reach = scale * (network->is_calibrated ? NOISY_REACH : 1 + 1e-9);
    uint64_t n_far = 0;
    for (size_t s = 0; s < coder.n_samples; s++, inputs += n_values, codes += n_codes) {
        if (coder.index == 0 && !are_inputs_valid(network, inputs, n_values))
            return refuse_inputs(network, coder.all, error);
        if (is_unipolar && count_inside(inputs, n_values, 0, DBL_MAX) < n_values)
            return LAYER_INVALID(error, l,
                                 "%s's inputs are unipolar, but some of this layer's are negative",
                                 design->name);
        if (l->stage.n_chunks)
            encode_rows(design, l, inputs, coder.room, codes,
                        coder.row_scales + s * count_row_scales(l));
        else if (l->input_scales)
            n_far += encode_channels(design, l, inputs, codes);
        else
            n_far +=
                encode_values(design, inputs, n_values, network->input_offset, scale, reach, codes);
    }
    tally->n_seen += coder.n_samples * n_values;
    tally->n_clipped += n_far;
    return STOCHSIM_OK;
}

/* `bases` is NULL, or is added to each value too. */
ALSO_FOR_AVX2 static void decode_channel(const int32_t *restrict counts, size_t n_counts,
                                         const double *restrict bases, double base, double gain,
                                         double floor, double *restrict values) {
    for (size_t i = 0; !bases && i < n_counts; i++) {
        double value = base + gain * counts[i];
        values[i] = value < floor ? floor : value;
    }
    for (size_t i = 0; bases && i < n_counts; i++) {
        double value = bases[i] + base + gain * counts[i];
        values[i] = value < floor ? floor : value;
    }
}

/* A channel's numbers are worked out once, and serve all the samples. */
static void decode_channels(layer_coder coder, const int32_t *counts, uint32_t length, double floor,
                            double *values) {
    enum { MOST_CHANNELS = 1024 };
    const layer *l = &coder.plan->network->layers[coder.index];
    const double *corrections = corrections_of(coder.plan, coder.index);
    size_t n = count_positions(l->out);
    bool is_by_position = l->n_bases_a_channel > 1;
    double bases[MOST_CHANNELS], gains[MOST_CHANNELS];
    for (size_t first = 0; first < l->out.channels; first += MOST_CHANNELS) {
        size_t n_channels = MIN(l->out.channels - first, MOST_CHANNELS);
        for (size_t c = 0; c < n_channels; c++) {
            bases[c] = is_by_position ? 0 : base_of(&coder.plan->network->design, l, first + c, 0);
            bases[c] += corrections ? corrections[first + c] : -0.0;
            gains[c] = gain_of(l, first + c) / length;
        }
        for (size_t s = 0, at = first * n; s < coder.n_samples; s++, at += count_values(l->out)) {
            for (size_t c = 0; n == 1 && c < n_channels; c++) {
                double value = bases[c] + gains[c] * counts[at + c];
                values[at + c] = value < floor ? floor : value;
            }
            for (size_t c = 0; n > 1 && c < n_channels; c++)
                decode_channel(counts + at + c * n, n,
                               is_by_position ? l->bases + (first + c) * n : NULL, bases[c],
                               gains[c], floor, values + at + c * n);
        }
    }
}

void decode_counts(layer_coder coder, const int32_t *counts, uint32_t length, double floor,
                   double *values) {
    const layer *l = &coder.plan->network->layers[coder.index];
    if (!l->stage.n_chunks) {
        decode_channels(coder, counts, length, floor, values);
        return;
    }
    const double *corrections = corrections_of(coder.plan, coder.index);
    size_t n_values = count_values(l->out);
    for (size_t s = 0; s < coder.n_samples; s++, values += n_values) {
        decode_rows(l, counts + s * count_values(l->stage.shape.out),
                    coder.row_scales + s * count_row_scales(l), corrections, length, values);
        for (size_t i = 0; floor > -INFINITY && i < n_values; i++)
            values[i] = values[i] < floor ? floor : values[i];
    }
}

void add_counts_of_chunks(layer_coder coder, const int32_t *counts, int32_t *totals) {
    const layer *l = &coder.plan->network->layers[coder.index];
    size_t in_a_group = count_values(l->out) / l->given.n_groups;
    for (size_t group = 0; group < coder.n_samples * l->given.n_groups;
         group++, totals += in_a_group)
        for (size_t chunk = 0; chunk < l->stage.n_chunks; chunk++)
            for (size_t i = 0; i < in_a_group; i++)
                totals[i] = (chunk ? totals[i] : 0) + *counts++;
}
