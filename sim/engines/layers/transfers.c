#include "sim/engines/layers/transfers.h"

#include <string.h>

/* Arrays are transposed so many samples at a time, which stay in the first cache. */
enum { TILE_SAMPLES = 16 };

static size_t words_in(tensor t) {
    return (size_t)t.n_rows * t.n_columns;
}

static void send_map(workspace *w, const window_shape *shape, size_t n_samples,
                     const placed_stage *p) {
    size_t n_columns = p->out.n_columns, n_words = shape->n_taps * n_columns;
    uint32_t *map = w->calls->open(w, p->map_at, n_words);
    if (!map)
        return;
    memset(map, 0xff, n_words * sizeof *map);
    for (size_t tap = 0; tap < shape->n_taps; tap++) {
        for (size_t position = 0; position < p->out.n_positions; position++) {
            size_t tapped = tapped_position(shape, position, tap);
            for (size_t sample = 0; tapped != NOWHERE && sample < n_samples; sample++)
                map[tap * n_columns + position * n_samples + sample] =
                    (uint32_t)(tapped * n_samples + sample);
        }
    }
    w->calls->send(w, p->map_at, n_words);
}

void send_plan(workspace *w, const layer_batch *b, const step_layout *places) {
    uint32_t *lengths = w->calls->open(w, places->lengths_at, b->n_lengths);
    if (lengths)
        memcpy(lengths, b->lengths, b->n_lengths * sizeof *lengths);
    w->calls->send(w, places->lengths_at, b->n_lengths);
    for (size_t i = 0; i < b->plan.n_stages; i++)
        if (places->stages[i].map_at)
            send_map(w, &stage_at(b, i)->shape, places->n_samples, &places->stages[i]);
}

/* The positions lie straight after the samples' numbers, so one transfer takes both. */
static void send_columns(workspace *w, const layer_batch *b, const step_layout *places, tensor t) {
    uint32_t *samples = w->calls->open(w, t.samples_at, 2 * (size_t)t.n_columns);
    for (uint32_t column = 0, position = 0, sample = 0; samples && column < t.n_columns; column++) {
        samples[column] = sample < b->n_samples ? b->samples[sample] : 0;
        samples[t.n_columns + column] = position < t.n_positions ? position : 0;
        if (++sample == places->n_samples) {
            sample = 0;
            position++;
        }
    }
    w->calls->send(w, t.samples_at, 2 * (size_t)t.n_columns);
}

static void send_codes(workspace *w, const layer_batch *b, const step_layout *places) {
    tensor t = places->stages->in;
    size_t n_values = (size_t)t.n_rows * t.n_positions;
    uint32_t *codes = w->calls->open(w, places->codes_at, words_in(t));
    for (size_t first = 0; codes && first < b->n_samples; first += TILE_SAMPLES) {
        size_t end = MIN(first + TILE_SAMPLES, b->n_samples);
        for (size_t row = 0, value = 0; row < t.n_rows; row++) {
            for (size_t position = 0; position < t.n_positions; position++, value++) {
                uint32_t *to = codes + row * t.n_columns + position * places->n_samples;
                for (size_t s = first; s < end; s++)
                    to[s] = sign_and_magnitude(b->codes[s * n_values + value]);
            }
        }
    }
    w->calls->send(w, places->codes_at, words_in(t));
}

void send_batch(workspace *w, const layer_batch *b, const step_layout *places) {
    bool has_draws = sources_of(b)->is_random || settings_of(b)->fault_rate > 0;
    send_codes(w, b, places);
    send_columns(w, b, places, places->stages->in);
    for (size_t i = 0; has_draws && i < b->plan.n_stages; i++)
        send_columns(w, b, places, places->stages[i].out);
}

static void copy_by_sample(const layer_batch *b, const step_layout *places, tensor t,
                           const uint32_t *found, uint32_t *words, size_t stride) {
    size_t n_values = (size_t)t.n_rows * t.n_positions;
    for (size_t first = 0; first < b->n_samples; first += TILE_SAMPLES) {
        size_t end = MIN(first + TILE_SAMPLES, b->n_samples);
        for (size_t row = 0, value = 0; row < t.n_rows; row++) {
            for (size_t position = 0; position < t.n_positions; position++, value++) {
                const uint32_t *from = found + row * t.n_columns + position * places->n_samples;
                for (size_t s = first; s < end; s++)
                    words[(s * n_values + value) * stride] = from[s];
            }
        }
    }
}

void fetch_counts(workspace *w, const layer_batch *b, const step_layout *places, size_t index) {
    const placed_stage *p = &places->stages[index];
    const stage_results *to = &b->results[index];
    const uint32_t *counts = w->calls->fetch(w, p->counts_at, b->n_lengths * words_in(p->out));
    for (size_t i = 0; counts && i < b->n_lengths; i++)
        copy_by_sample(b, places, p->out, counts + i * words_in(p->out),
                       (uint32_t *)to->counts + i * to->length_stride, 1);
}

void fetch_words(workspace *w, const layer_batch *b, const step_layout *places, tensor t,
                 uint32_t *words, size_t stride) {
    const uint32_t *found = w->calls->fetch(w, t.words_at, words_in(t));
    if (found)
        copy_by_sample(b, places, t, found, words, stride);
}

void send_words(workspace *w, const layer_batch *b, const step_layout *places, tensor t,
                const uint32_t *words) {
    uint32_t *to = w->calls->open(w, t.words_at, words_in(t));
    for (size_t s = 0; to && s < b->n_samples; s++)
        for (size_t row = 0; row < t.n_rows; row++)
            for (size_t position = 0; position < t.n_positions; position++)
                to[row * t.n_columns + position * places->n_samples + s] = *words++;
    w->calls->send(w, t.words_at, words_in(t));
}
