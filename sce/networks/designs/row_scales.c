#include "sce/networks/designs/row_scales.h"

#include "sce/networks/designs/weights.h"

#include <math.h>
#include <string.h>

/* Magnitudes have the order of their bits, and compilers vectorise the largest of whole numbers. */
ALSO_FOR_AVX2 static double largest_of(const double *values, size_t n_values) {
    int64_t largest = 0;
    for (size_t i = 0; i < n_values; i++) {
        int64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        largest = MAX(largest, bits & INT64_MAX);
    }
    double magnitude = 0;
    memcpy(&magnitude, &largest, sizeof magnitude);
    return magnitude;
}

/* Each value has a scale, or all have the first. */
ALSO_FOR_AVX2 static void encode_shares(const stochsim_design *design,
                                        const double *restrict values,
                                        const double *restrict scales, bool is_one_scale,
                                        size_t n_values, int32_t *restrict codes) {
    const double one = 1U << design->bits, tiny = 1e-300;
    if (design->kind->code_in_row) {
        for (size_t i = 0; i < n_values; i++)
            codes[i] = design->kind->code_in_row(values[i], scales[is_one_scale ? 0 : i]);
        return;
    }
    for (size_t i = 0; is_one_scale && i < n_values; i++)
        codes[i] = nearest_code(values[i] * (one / (*scales + tiny)));
    for (size_t i = 0; !is_one_scale && i < n_values; i++)
        codes[i] = nearest_code(values[i] * (one / (scales[i] + tiny)));
}

static size_t encode_chunk_of_weights(const layer_planner *p, size_t neuron, size_t chunk,
                                      double limit, double *room) {
    layer *l = p->l;
    const layer_stage *s = &l->stage;
    size_t own = neuron_of_chunk(l, neuron, chunk), n = products_of(s, own), n_clipped = 0;
    const double *weights = l->given.weights + neuron * l->n_window_inputs + chunk * s->n_products;
    uint32_t *words = s->weights->words + own * s->n_padded;
    for (size_t i = 0; p->design->clip > 0 && i < n; i++) {
        room[i] = fmax(fmin(weights[i], limit), -limit);
        n_clipped += room[i] != weights[i];
    }
    weights = p->design->clip > 0 ? room : weights;
    l->weight_scales[own] = largest_of(weights, n);
    encode_shares(p->design, weights, &l->weight_scales[own], true, n, (int32_t *)words);
    for (size_t i = 0; i < n; i++)
        words[i] = sign_and_magnitude((int32_t)words[i]);
    return n_clipped;
}

static stochsim_status encode_weights_in_rows(const layer_planner *p) {
    layer *l = p->l;
    layer_stage *s = &l->stage;
    s->weights = weight_codes_new((size_t)s->shape.out.channels * s->n_padded);
    l->weight_scales = ARENA_ARRAY(&p->network->memory, double, s->shape.out.channels);
    double *room = ARENA_ARRAY(&p->network->memory, double, s->n_products);
    if (!s->weights || !l->weight_scales || !room)
        return NO_MEMORY(p->error);
    memset(s->weights->words, 0, s->weights->n_words * sizeof *s->weights->words);
    double limit = p->design->clip > 0 ? fit_weights(p, p->design->clip) : 0, n_clipped = 0;
    for (size_t neuron = 0; !l->is_bare && neuron < l->out.channels; neuron++)
        for (size_t chunk = 0; chunk < s->n_chunks; chunk++)
            n_clipped += (double)encode_chunk_of_weights(p, neuron, chunk, limit, room);
    l->summary.clipped_weights = n_clipped / l->out.channels / l->n_window_inputs;
    l->summary.weight_scale = l->summary.input_scale = NAN;
    return STOCHSIM_OK;
}

stochsim_status plan_chunks(const layer_planner *p) {
    const double most_counts = 0x1p28;
    layer *l = p->l;
    layer_stage *s = &l->stage;
    uint32_t chunk = MIN(p->design->chunk, l->n_window_inputs);
    s->n_chunks = (uint32_t)divide_up(l->n_window_inputs, chunk);
    s->n_last_products = l->n_window_inputs - (s->n_chunks - 1) * chunk;
    if ((double)count_values(l->out) * s->n_chunks > most_counts)
        return LAYER_INVALID(p->error, l, "%s",
                             "its chunks are limited to 2^28 counts; choose a larger chunk");
    uint32_t n_groups = l->given.n_groups * s->n_chunks;
    s->shape = (window_shape){.in = {n_groups * chunk, l->out.height, l->out.width},
                              .out = {l->out.channels * s->n_chunks, l->out.height, l->out.width},
                              .n_groups = n_groups,
                              .window = {1, 1},
                              .stride = {1, 1},
                              .dilation = {1, 1},
                              .n_taps = 1,
                              .n_inputs = chunk};
    l->gain = 1;
    TRY(count_products(p));
    return encode_weights_in_rows(p);
}

/* What one place of the windows reads at each position. */
static void gather_place(const layer *l, const double *inputs, size_t input, double *values) {
    const stochsim_layer *g = &l->given;
    const double *picture = inputs + input / l->n_taps * count_positions(l->in);
    size_t tap = input % l->n_taps, y = tap / g->window[1] * g->dilation[0] - g->padding[0];
    for (size_t row = 0; row < l->out.height; row++, y += g->stride[0]) {
        size_t x = tap % g->window[1] * g->dilation[1] - g->padding[1];
        for (size_t column = 0; column < l->out.width; column++, x += g->stride[1])
            *values++ = y < l->in.height && x < l->in.width ? picture[y * l->in.width + x] : 0;
    }
}

ALSO_FOR_AVX2 static void raise_scales(const double *restrict values, size_t n_values,
                                       double *restrict scales) {
    for (size_t i = 0; i < n_values; i++)
        scales[i] = MAX(scales[i], fabs(values[i]));
}

void encode_rows(const stochsim_design *design, const layer *l, const double *inputs, double *room,
                 int32_t *codes, double *scales) {
    const layer_stage *s = &l->stage;
    size_t n_positions = count_positions(l->out);
    for (size_t group = 0, first = 0; group < s->shape.n_groups; group++) {
        size_t n = products_of(s, group * group_rows(&s->shape));
        if (l->given.kind == STOCHSIM_DENSE) {
            *scales = largest_of(inputs + first, n);
            encode_shares(design, inputs + first, scales, true, n, codes);
        } else {
            memset(scales, 0, n_positions * sizeof *scales);
            for (size_t i = 0; i < n; i++) {
                gather_place(l, inputs, first + i, room + i * n_positions);
                raise_scales(room + i * n_positions, n_positions, scales);
            }
            for (size_t i = 0; i < n; i++)
                encode_shares(design, room + i * n_positions, scales, false, n_positions,
                              codes + i * n_positions);
        }
        memset(codes + n * n_positions, 0, (s->n_products - n) * n_positions * sizeof *codes);
        first += n;
        codes += s->n_products * n_positions;
        scales += n_positions;
    }
}

ALSO_FOR_AVX2 static void add_chunk(const int32_t *restrict counts,
                                    const double *restrict of_weights,
                                    const double *restrict of_inputs, size_t n_rows,
                                    size_t n_positions, double of_a_count,
                                    double *restrict values) {
    for (size_t row = 0; n_positions == 1 && row < n_rows; row++)
        values[row] += counts[row] * (of_weights[row] * of_a_count) * *of_inputs;
    for (size_t row = 0; n_positions > 1 && row < n_rows;
         row++, counts += n_positions, values += n_positions)
        for (size_t i = 0; i < n_positions; i++)
            values[i] += counts[i] * (of_weights[row] * of_a_count) * of_inputs[i];
}

void decode_rows(const layer *l, const int32_t *counts, const double *scales,
                 const double *corrections, uint32_t length, double *values) {
    const layer_stage *s = &l->stage;
    size_t n_positions = count_positions(l->out), n_rows = group_rows(&s->shape);
    for (size_t neuron = 0; neuron < l->out.channels; neuron++) {
        double base = (l->given.biases ? l->given.biases[neuron] : 0) +
                      (corrections ? corrections[neuron] : 0);
        for (size_t i = 0; i < n_positions; i++)
            values[neuron * n_positions + i] = base;
    }
    for (size_t group = 0; group < s->shape.n_groups; group++)
        add_chunk(counts + group * n_rows * n_positions, l->weight_scales + group * n_rows,
                  scales + group * n_positions, n_rows, n_positions, 1.0 / length,
                  values + group / s->n_chunks * n_rows * n_positions);
}
