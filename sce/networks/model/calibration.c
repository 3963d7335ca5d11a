#include "sce/networks/model/calibration.h"

#include "sce/networks/model/buffers.h"

#include <string.h>

typedef struct {
    stochsim_network *network;
    size_t *kept_as; /* By sample, 1 + its place among the kept ones, or 0. */
} calibrator;

void average_channels(const layer *l, const double *values, double *means) {
    size_t n_positions = count_positions(l->out);
    for (size_t channel = 0; channel < l->out.channels; channel++) {
        double sum = 0;
        for (size_t i = 0; i < n_positions; i++)
            sum += *values++;
        means[channel] = sum / (double)n_positions;
    }
}

static void note_layer(void *context, size_t sample, size_t index, const double *in,
                       const double *values) {
    const calibrator *c = context;
    const layer *l = &c->network->layers[index];
    size_t n_positions = count_positions(l->in);
    for (size_t channel = 0; l->surveys && channel < l->in.channels; channel++)
        survey_values(&l->surveys[channel], in + channel * n_positions, n_positions);
    if (l->kept_means && c->kept_as[sample])
        average_channels(l, values, l->kept_means + (c->kept_as[sample] - 1) * l->out.channels);
}

/* A correction's own noise is that of one value over the root of their number, so a few hundred
 * samples are plenty. All of them are in memory at once. */
static size_t most_kept_samples(const stochsim_network *network) {
    enum { PLENTY = 256, MOST_VALUES = 1 << 26 };
    return MAX(
        MIN(PLENTY, MOST_VALUES / (values_in_buffers(network) + count_values(network->input))), 1);
}

/* Steps of about the golden ratio spread the first few over all the samples too. */
static void keep_samples(calibrator *c, size_t n_samples, const double *inputs) {
    stochsim_network *network = c->network;
    size_t n_values = count_values(network->input), step = (size_t)(0.618 * (double)n_samples) + 1;
    while (common_divisor(step, n_samples) > 1)
        step++;
    network->n_kept_samples = MIN(n_samples, most_kept_samples(network));
    network->kept_samples =
        ARENA_ARRAY(&network->memory, double, network->n_kept_samples *n_values);
    c->kept_as = ARENA_ARRAY(&network->memory, size_t, n_samples);
    for (size_t i = 0; c->kept_as && network->kept_samples && i < network->n_kept_samples; i++) {
        size_t sample = i * step % n_samples;
        c->kept_as[sample] = i + 1;
        memcpy(network->kept_samples + i * n_values, inputs + sample * n_values,
               n_values * sizeof *inputs);
    }
}

stochsim_status calibrate(stochsim_network *network, size_t n_samples, const double *inputs,
                          value_range *ranges, stochsim_error *error) {
    calibrator c = {network, NULL};
    if (n_samples && network->design.corrects_biases)
        keep_samples(&c, n_samples, inputs);
    for (layer *l = network->layers; n_samples && l < network->layers + network->n_layers; l++) {
        if (has_weights(l) && network->design.scales == SCALES_BY_CHANNEL && !l->input_scales)
            l->surveys = ARENA_ARRAY(&network->memory, channel_survey, l->in.channels);
        if (has_weights(l) && network->n_kept_samples)
            l->kept_means =
                ARENA_ARRAY(&network->memory, double, network->n_kept_samples * l->out.channels);
    }
    TRY(arena_status(&network->memory, error));
    stochsim_status status = find_ranges(network, n_samples, inputs, ranges, note_layer, &c, error);
    arena_release(&network->memory, c.kept_as);
    return status;
}
