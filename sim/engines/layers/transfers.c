#include "sim/engines/layers/transfers.h"

#include <string.h>

/* Arrays are turned in tiles of so many samples and values, which stay in the first cache. */
enum { TILE_SAMPLES = 16, TILE_VALUES = 128 };

static size_t words_in(tensor t) {
    return (size_t)t.n_rows * t.n_columns;
}

static void send_copy(workspace *w, uint32_t place, const uint32_t *words, size_t n_words) {
    uint32_t *to = w->calls->open(w, place, n_words);
    if (to)
        memcpy(to, words, n_words * sizeof *to);
    w->calls->send(w, place, n_words);
}

static void send_map(workspace *w, const layer *l, const layout *places, const layer_stage *s) {
    size_t n_words = (size_t)l->n_taps * s->n_columns, n_samples = places->n_samples;
    uint32_t *map = w->calls->open(w, s->map, n_words);
    if (!map)
        return;
    memset(map, 0xff, n_words * sizeof *map);
    for (size_t tap = 0; tap < l->n_taps; tap++) {
        for (size_t position = 0; position < s->n_positions; position++) {
            size_t tapped = tapped_position(l, position, tap);
            for (size_t sample = 0; tapped != NOWHERE && sample < n_samples; sample++)
                map[tap * s->n_columns + position * n_samples + sample] =
                    (uint32_t)(tapped * n_samples + sample);
        }
    }
    w->calls->send(w, s->map, n_words);
}

static void send_weights(workspace *w, const uint32_t *codes, const layer_stage *s) {
    size_t n_codes = (size_t)s->n_rows * s->n_padded;
    send_copy(w, s->codes, codes, n_codes);
    if (!s->weight_signs)
        return;
    uint32_t *signs = w->calls->open(w, s->weight_signs, n_codes);
    for (size_t i = 0; signs && i < n_codes; i++)
        signs[i] = 0U - (codes[i] >> 31);
    w->calls->send(w, s->weight_signs, n_codes);
}

void send_segment(workspace *w, const batch *b, const layout *places) {
    send_copy(w, places->lengths, b->lengths, b->n_lengths);
    for (size_t i = b->first; i <= b->last; i++) {
        const layer *l = &b->plan->network->layers[i];
        if (l->stage == STAGE_SUM || l->stage == STAGE_LARGEST)
            send_map(w, l, places, &places->layers[i].stage);
        if (l->stage == STAGE_SUM)
            send_weights(w, b->plan->faults.codes[i], &places->layers[i].stage);
    }
}

/* The positions follow the samples' numbers at once. */
static void send_columns(workspace *w, const batch *b, const layout *places, tensor t) {
    uint32_t *samples = w->calls->open(w, t.samples, 2 * (size_t)t.n_columns);
    for (uint32_t column = 0, position = 0, sample = 0; samples && column < t.n_columns; column++) {
        samples[column] = sample < b->n_samples ? b->samples[sample] : 0;
        samples[t.n_columns + column] = position < t.n_positions ? position : 0;
        if (++sample == places->n_samples) {
            sample = 0;
            position++;
        }
    }
    w->calls->send(w, t.samples, 2 * (size_t)t.n_columns);
}

static size_t first_column_of(tensor t, const layout *places, size_t value) {
    if (t.n_positions == 1)
        return value * t.n_columns;
    return value / t.n_positions * t.n_columns + value % t.n_positions * places->n_samples;
}

ALSO_FOR_AVX2 static void encode_values(const stochsim_design *design,
                                        const double *restrict values, double offset, double factor,
                                        size_t n_values, uint32_t *restrict codes) {
    const stochsim_design own = *design;
    for (size_t i = 0; i < n_values; i++)
        codes[i] = code_of(&own, (values[i] - offset) * factor);
}

static void send_codes(workspace *w, const batch *b, const layout *places) {
    const stochsim_network *network = b->plan->network;
    tensor t = places->layers[b->first].in;
    size_t n_values = (size_t)t.n_rows * t.n_positions;
    double factor = 1 / input_scale_of(network, b->first);
    uint32_t *codes = w->calls->open(w, places->generators.codes, words_in(t));
    uint32_t tile[TILE_SAMPLES][TILE_VALUES] = {{0}};
    for (size_t sample = 0; codes && sample < places->n_samples; sample += TILE_SAMPLES) {
        size_t n_samples = MIN(places->n_samples - sample, TILE_SAMPLES);
        for (size_t value = 0; value < n_values; value += TILE_VALUES) {
            size_t n_in_tile = MIN(n_values - value, TILE_VALUES);
            for (size_t s = 0; s < n_samples && sample + s < b->n_samples; s++)
                encode_values(&network->design, b->inputs + (sample + s) * n_values + value,
                              network->input_offset, factor, n_in_tile, tile[s]);
            for (size_t v = 0; v < n_in_tile; v++) {
                uint32_t *to = codes + first_column_of(t, places, value + v) + sample;
                for (size_t s = 0; s < n_samples; s++)
                    to[s] = tile[s][v];
            }
        }
    }
    w->calls->send(w, places->generators.codes, words_in(t));
}

void send_batch(workspace *w, const batch *b, const layout *places) {
    const run_plan *plan = b->plan;
    bool has_draws = plan->sources.is_random || plan->options->values.fault_rate > 0;
    send_codes(w, b, places);
    send_columns(w, b, places, places->layers[b->first].in);
    for (size_t i = b->first; has_draws && i <= b->last; i++)
        send_columns(w, b, places, places->layers[i].out);
}

static void deliver(const batch *b, const layout *places, size_t index, size_t length_index,
                    const uint32_t *counts) {
    const layer *l = &b->plan->network->layers[index];
    const result_sink *sink = &b->sinks[index];
    tensor t = places->layers[index].out;
    size_t n_values = count_values(l->out), start = length_index * sink->length_stride;
    for (size_t first = 0; first < b->n_samples; first += TILE_SAMPLES / 2) {
        size_t end = MIN(first + TILE_SAMPLES / 2, b->n_samples);
        for (size_t row = 0, value = 0; row < t.n_rows; row++) {
            count_meaning meaning = meaning_of(b->plan->network, l, row, b->lengths[length_index]);
            for (size_t position = 0; position < t.n_positions; position++, value++) {
                const uint32_t *from = counts + row * t.n_columns + position * places->n_samples;
                for (size_t s = first; sink->counts && s < end; s++)
                    sink->counts[start + s * n_values + value] = (int32_t)from[s];
                for (size_t s = first; sink->values && s < end; s++)
                    sink->values[start + s * n_values + value] =
                        meaning.base + meaning.gain * (int32_t)from[s];
            }
        }
    }
}

void fetch_counts(workspace *w, const batch *b, const layout *places, size_t index) {
    const placed_layer *p = &places->layers[index];
    const uint32_t *counts = w->calls->fetch(w, p->stage.counts, b->n_lengths * words_in(p->out));
    for (size_t i = 0; counts && i < b->n_lengths; i++)
        deliver(b, places, index, i, counts + i * words_in(p->out));
}

void fetch_words(workspace *w, const batch *b, const layout *places, tensor t, uint32_t *words,
                 size_t stride) {
    size_t n_values = (size_t)t.n_rows * t.n_positions;
    const uint32_t *found = w->calls->fetch(w, t.place, words_in(t));
    for (size_t value = 0; found && value < n_values; value++)
        for (size_t s = 0, column = first_column_of(t, places, value); s < b->n_samples; s++)
            words[(s * n_values + value) * stride] = found[column + s];
}

void send_words(workspace *w, const batch *b, const layout *places, tensor t,
                const uint32_t *words) {
    size_t n_values = (size_t)t.n_rows * t.n_positions;
    uint32_t *to = w->calls->open(w, t.place, words_in(t));
    for (size_t value = 0; to && value < n_values; value++)
        for (size_t s = 0, column = first_column_of(t, places, value); s < b->n_samples; s++)
            to[column + s] = words[s * n_values + value];
    w->calls->send(w, t.place, words_in(t));
}
