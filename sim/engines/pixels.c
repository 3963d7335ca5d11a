#include "sim/engines/pixels.h"

enum { WORD_BITS = 32, PIXEL_BITS = 8 };

static stochsim_status check_masks(const pixel_source *source, const stochsim_circuit *circuit,
                                   const stochsim_work *work, stochsim_error *error) {
    EACH (input, circuit->inputs)
        if (!input->is_mask_pixel)
            return INVALID(error, "the input '%s' is not a pixel of a mask", input->name);
    for (size_t i = 0; i < work->n_blocks; i++)
        if (source->masks[i].width * source->masks[i].height != work->blocks[i].n_lanes)
            return INVALID(error, "a block needs a lane for each pixel of its mask");
    return STOCHSIM_OK;
}

stochsim_status pixels_check(const pixel_source *source, const stochsim_circuit *circuit,
                             const stochsim_work *work, stochsim_error *error) {
    if (source->masks)
        return check_masks(source, circuit, work, error);
    EACH (input, circuit->inputs)
        if (input->is_pixel ? input->age >= source->n_ages : !work->read)
            return INVALID(error, "the input '%s' is not a pixel of the given pictures",
                           input->name);
    for (size_t i = 0; i < work->n_blocks * source->n_ages; i++) {
        const stochsim_picture *picture = source->pictures[i].picture;
        if (picture->width * picture->height != work->blocks[i / source->n_ages].n_lanes)
            return INVALID(error, "a block needs a lane for each pixel of its pictures");
    }
    return STOCHSIM_OK;
}

static void read_levels(const pixel_source *source, stochsim_span span, const stochsim_input *input,
                        uint32_t *restrict codes) {
    const stochsim_picture *picture = picture_of_input(source, span.block, input)->picture;
    const uint8_t *pixels = picture->pixels;
    if (!input->dx && !input->dy) {
        for (size_t i = 0; i < span.n_lanes; i++)
            codes[i] = pixels[span.lane + i];
        return;
    }
    size_t width = picture->width, x = span.lane % width, y = span.lane / width;
    for (size_t i = 0; i < span.n_lanes; x = 0, y++) {
        const uint8_t *row = pixels + step_within(y, input->dy, picture->height) * width;
        for (; x < width && i < span.n_lanes; x++)
            codes[i++] = row[step_within(x, input->dx, width)];
    }
}

static uint32_t bit_at(const uint32_t *words, size_t index) {
    return words[index / WORD_BITS] >> index % WORD_BITS & 1U;
}

static void read_mask_bits(const stochsim_packed_mask *mask, stochsim_span span,
                           const stochsim_input *input, uint32_t *codes) {
    size_t width = mask->width, x = span.lane % width, y = span.lane / width;
    for (size_t i = 0; i < span.n_lanes; x = 0, y++) {
        size_t row = step_within(y, input->dy, mask->height) * width;
        for (; x < width && i < span.n_lanes; x++)
            codes[i++] = bit_at(mask->words, row + step_within(x, input->dx, width));
    }
}

void pixels_read(const pixel_source *source, stochsim_span span, const stochsim_input *input,
                 uint32_t *codes) {
    if (source->masks) {
        read_mask_bits(&source->masks[span.block], span, input, codes);
        return;
    }
    read_levels(source, span, input, codes);
    for (size_t i = 0; input->is_mask_pixel && i < span.n_lanes; i++)
        codes[i] >>= PIXEL_BITS - 1;
}

/* Returns from 1 to 32 bits, and reads no word that has none of them. */
static uint32_t bits_at(const uint32_t *words, size_t first, size_t n_bits) {
    const uint32_t *word = words + first / WORD_BITS;
    size_t shift = first % WORD_BITS;
    uint64_t both = *word | (shift + n_bits > WORD_BITS ? (uint64_t)word[1] << WORD_BITS : 0);
    return (uint32_t)(both >> shift) & low_bits((unsigned)n_bits);
}

static inline void copy_bits(uint32_t *restrict to, size_t at, const uint32_t *restrict from,
                             size_t first, size_t n_bits) {
    size_t n_head = MIN(n_bits, (WORD_BITS - at % WORD_BITS) % WORD_BITS);
    if (n_head)
        to[at / WORD_BITS] |= bits_at(from, first, n_head) << at % WORD_BITS;
    size_t n_words = (n_bits - n_head) / WORD_BITS, n_tail = (n_bits - n_head) % WORD_BITS;
    unsigned shift = (first + n_head) % WORD_BITS;
    to += (at + n_head) / WORD_BITS;
    from += (first + n_head) / WORD_BITS;
    for (size_t i = 0; i < n_words; i++)
        to[i] = shift ? from[i] >> shift | from[i + 1] << (WORD_BITS - shift) : from[i];
    if (n_tail)
        to[n_words] |= bits_at(from + n_words, shift, n_tail);
}

static void repeat_bit(uint32_t *to, size_t at, uint32_t bit, size_t n_bits) {
    for (size_t i = at; bit && i < at + n_bits; i++)
        to[i / WORD_BITS] |= 1U << i % WORD_BITS;
}

/* Each row of the span is a run of the mask's bits, between repeats of its row's two ends. */
ALSO_FOR_AVX2 static void shift_into_plane(const stochsim_packed_mask *mask, stochsim_span span,
                                           const stochsim_input *input, uint32_t *plane) {
    size_t width = mask->width, x = span.lane % width, y = span.lane / width;
    for (size_t at = 0; at < span.n_lanes; x = 0, y++) {
        size_t row = step_within(y, input->dy, mask->height) * width;
        size_t n_pixels = MIN(width - x, span.n_lanes - at);
        long first = (long)x + input->dx, end = first + (long)n_pixels;
        size_t n_left = MIN((size_t)MAX(-first, 0), n_pixels);
        size_t n_right = MIN((size_t)MAX(end - (long)width, 0), n_pixels);
        repeat_bit(plane, at, bit_at(mask->words, row), n_left);
        copy_bits(plane, at + n_left, mask->words, row + step_within(x, input->dx, width),
                  n_pixels - n_left - n_right);
        at += n_pixels;
        repeat_bit(plane, at - n_right, bit_at(mask->words, row + width - 1), n_right);
    }
}

void pixels_read_plane(const pixel_source *source, stochsim_span span, const stochsim_input *input,
                       uint32_t *plane) {
    shift_into_plane(&source->masks[span.block], span, input, plane);
}
