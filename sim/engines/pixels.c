#include "sim/engines/pixels.h"

stochsim_status pixels_check(const pixel_source *source, const stochsim_circuit *circuit,
                             const stochsim_work *work, stochsim_error *error) {
    EACH (input, circuit->inputs)
        if (!input->is_pixel || input->age >= source->n_ages)
            return INVALID(error, "the input '%s' is not a pixel of the given pictures",
                           input->name);
    for (size_t i = 0; i < work->n_blocks * source->n_ages; i++) {
        const stochsim_picture *picture = source->pictures[i].picture;
        if (picture->width * picture->height != work->blocks[i / source->n_ages].n_lanes)
            return INVALID(error, "a block needs a lane for each pixel of its pictures");
    }
    return STOCHSIM_OK;
}

static size_t moved_within(size_t position, long step, size_t size) {
    return (size_t)MIN(MAX((long)position + step, 0), (long)size - 1);
}

void pixels_read(const pixel_source *source, stochsim_span span, const stochsim_input *input,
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
        const uint8_t *row = pixels + moved_within(y, input->dy, picture->height) * width;
        for (; x < width && i < span.n_lanes; x++)
            codes[i++] = row[moved_within(x, input->dx, width)];
    }
}
