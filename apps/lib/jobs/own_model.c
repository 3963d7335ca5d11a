#include "apps/lib/jobs/own_model.h"

#include "apps/lib/jobs/score.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { PIECE_PIXELS = 512, MOST_ANSWERS = 1 << 21, MOST_KEY_BITS = 20, IS_ASKED = 0x100 };

/* Some pixels of one row. */
typedef struct {
    const model_frame *in;
    size_t y, n_pixels;
    size_t columns[PIECE_PIXELS];
} row_piece;

static kept_code *kept_at(const model_frame *in, size_t value, size_t x, size_t y) {
    return &in->kept[(value * in->by_age->height + y) * in->by_age->width + x];
}

static uint32_t code_at(const own_model *m, const stochsim_input *input, const model_frame *in,
                        size_t x, size_t y) {
    if (input->is_kept)
        return *kept_at(in, kept_index(m->experiment->summary, input->next_output), x, y);
    if (input->is_position)
        return code_of_position(input, in->position);
    return code_of_pixel(input, neighbour(&in->by_age[input->age], x, y, input->dx, input->dy));
}

static stochsim_status read_value(const own_model *m, size_t output, size_t k, size_t n_pixels,
                                  double *value, stochsim_error *error) {
    const stochsim_experiment *e = m->experiment;
    const stochsim_output *declared = stochsim_output_at(e->circuit, output);
    *value = m->exact[output * n_pixels + k];
    if (!isnan(*value))
        return STOCHSIM_OK;
    return INVALID(error, "%s: the exact model gave no value for '%s'%s", e->summary->name,
                   declared->name,
                   declared->is_kept ? "; it has kept values of its own, so after the outputs' "
                                       "values it returns their next ones, from 0 to 1"
                                     : "");
}

static kept_code nearest_code(const stochsim_output *output, double value) {
    double code = rint(ldexp(value, (int)output->n_bits));
    return (kept_code)MIN(MAX(code, 0), low_bits(output->n_bits));
}

/* Sets the piece's pixels in `row`, and their kept codes. */
static stochsim_status ask_model(own_model *m, const row_piece *piece, uint8_t *row,
                                 stochsim_error *error) {
    const stochsim_circuit *circuit = m->experiment->circuit;
    const stochsim_summary *summary = m->experiment->summary;
    size_t n_pixels = piece->n_pixels;
    for (size_t i = 0; i < summary->n_inputs; i++) {
        const stochsim_input *input = stochsim_input_at(circuit, i);
        for (size_t k = 0; k < n_pixels; k++)
            m->values[i * n_pixels + k] =
                stochsim_decode(input, code_at(m, input, piece->in, piece->columns[k], piece->y));
    }
    TRY(stochsim_exact_batch(
        circuit, &(stochsim_model_batch){n_pixels, m->values, .exact = m->exact}, error));
    double threshold = mask_threshold(stochsim_output_at(circuit, m->output)), value = 0;
    for (size_t k = 0; k < n_pixels; k++) {
        size_t x = piece->columns[k];
        TRY(read_value(m, m->output, k, n_pixels, &value, error));
        row[x] = !m->makes_masks ? grey_of(value) : value > threshold ? MOVING : 0;
        for (size_t o = summary->n_outputs - summary->n_kept; o < summary->n_outputs; o++) {
            TRY(read_value(m, o, k, n_pixels, &value, error));
            *kept_at(piece->in, kept_index(summary, o), x, piece->y) =
                nearest_code(stochsim_output_at(circuit, o), value);
        }
    }
    return STOCHSIM_OK;
}

static unsigned key_bits_of(const own_model *m, const stochsim_input *input) {
    return input->is_position ? 0 : m->reads_masks ? 1 : input->n_bits;
}

/* Returns NULL if answers are not kept. */
static uint16_t *answer_at(const own_model *m, const model_frame *in, size_t x, size_t y) {
    const stochsim_experiment *e = m->experiment;
    if (!m->answers)
        return NULL;
    size_t key = 0;
    for (size_t i = 0; i < e->summary->n_inputs; i++) {
        const stochsim_input *input = stochsim_input_at(e->circuit, i);
        unsigned n_bits = key_bits_of(m, input);
        key = key << n_bits | (code_at(m, input, in, x, y) & low_bits(n_bits));
    }
    return &m->answers[key * (1 + e->summary->n_kept)];
}

static stochsim_status paint_piece(own_model *m, const model_frame *in, size_t first, size_t y,
                                   uint8_t *row, stochsim_error *error) {
    size_t n_pixels = MIN(PIECE_PIXELS, in->by_age->width - first);
    size_t n_kept = m->experiment->summary->n_kept;
    row_piece asked = {.in = in, .y = y};
    uint16_t *answers[PIECE_PIXELS];
    for (size_t k = 0; k < n_pixels; k++) {
        answers[k] = answer_at(m, in, first + k, y);
        if (!answers[k] || !*answers[k])
            asked.columns[asked.n_pixels++] = first + k;
        if (answers[k])
            *answers[k] |= IS_ASKED;
    }
    if (asked.n_pixels)
        TRY(ask_model(m, &asked, row, error));
    for (size_t k = 0; m->answers && k < asked.n_pixels; k++) {
        size_t x = asked.columns[k];
        uint16_t *answer = answers[x - first];
        assert(answer);
        answer[0] |= row[x];
        for (size_t value = 0; value < n_kept; value++)
            answer[1 + value] = *kept_at(in, value, x, y);
    }
    for (size_t k = 0; m->answers && k < n_pixels; k++) {
        row[first + k] = (uint8_t)answers[k][0];
        for (size_t value = 0; value < n_kept; value++)
            *kept_at(in, value, first + k, y) = answers[k][1 + value];
    }
    return STOCHSIM_OK;
}

static size_t count_answers(const own_model *m) {
    return ((size_t)1 << m->n_key_bits) * (1 + m->experiment->summary->n_kept);
}

static void make_room(own_model *m) {
    const stochsim_experiment *e = m->experiment;
    m->values = ARENA_ARRAY(&m->memory, double, PIECE_PIXELS * e->summary->n_inputs);
    m->exact = ARENA_ARRAY(&m->memory, double, PIECE_PIXELS * e->summary->n_outputs);
    for (size_t i = 0; i < e->summary->n_inputs; i++)
        m->n_key_bits += key_bits_of(m, stochsim_input_at(e->circuit, i));
    if (m->n_key_bits <= MOST_KEY_BITS && count_answers(m) <= MOST_ANSWERS)
        m->answers = ARENA_ARRAY(&m->memory, uint16_t, count_answers(m));
}

static void forget_other_positions(own_model *m, uint32_t position) {
    const stochsim_experiment *e = m->experiment;
    for (size_t i = 0; m->answers && i < e->summary->n_inputs; i++) {
        const stochsim_input *input = stochsim_input_at(e->circuit, i);
        if (!input->is_position || code_of_position(input, position) == m->position_code)
            continue;
        m->position_code = code_of_position(input, position);
        memset(m->answers, 0, count_answers(m) * sizeof *m->answers);
    }
}

stochsim_status paint_with_own_model(own_model *m, const model_frame *in, double share_done,
                                     uint8_t *pixels, stochsim_error *error) {
    if (!m->values)
        make_room(m);
    if (!m->values || !m->exact || m->memory.failed)
        return NO_MEMORY(error);
    forget_other_positions(m, in->position);
    size_t width = in->by_age->width;
    for (size_t y = 0; y < in->by_age->height; y++) {
        if (!report_progress(m->experiment, (progress_part){share_done, 0}, 0))
            return CANCELLED(error);
        for (size_t x = 0; x < width; x += PIECE_PIXELS)
            TRY(paint_piece(m, in, x, y, pixels + y * width, error));
    }
    return STOCHSIM_OK;
}
