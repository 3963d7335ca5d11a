/* Turns a decoder's samples into grey, and into planes of colour. */
#include "apps/lib/pictures/decoder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RED = 299, GREEN = 587, BLUE = 114, ALL = RED + GREEN + BLUE };

bool decoder_begin(decoder *d, uint64_t width, uint64_t height, uint32_t full_scale) {
    if (!width || !height)
        return REFUSE(d->error, "the picture has no pixels");
    if (width > MAX_PIXELS / height)
        return REFUSE(d->error, "%" PRIu64 " x %" PRIu64 " is more than the limit of 2^28 pixels",
                      width, height);
    if (full_scale > UINT8_MAX && !d->request.levels.white && d->request.levels.black >= full_scale)
        return REFUSE(d->error, "black-level must be below this file's white, %u", full_scale);
    d->picture = image_to_fill(width, height);
    if (d->request.wants_colours)
        d->found.colours = image_to_fill(width, height * N_COLOURS);
    d->full_scale = full_scale;
    if (full_scale > UINT8_MAX)
        d->found.samples = (sample_range){full_scale, full_scale, 0};
    d->memory.failed |=
        !d->picture.pixels || (d->request.wants_colours && !d->found.colours.pixels);
    return !d->memory.failed;
}

bool refuse_several(decoder *d, const char *what) {
    d->found.may_be_video = true;
    return REFUSE(d->error,
                  "the file holds several pictures, as %s; FFmpeg splits it: ffmpeg -i FILE "
                  "-fps_mode passthrough frames/%%06d.png",
                  what);
}

static uint8_t *colour_row(const decoder *d, size_t colour, size_t y) {
    return plane_of(&d->found.colours, colour, N_COLOURS).pixels + y * d->picture.width;
}

void decoder_put_bytes(decoder *d, size_t y, const uint8_t *samples, size_t n_channels) {
    size_t width = d->picture.width;
    uint8_t *row = d->picture.pixels + y * width;
    for (size_t c = 0; d->request.wants_colours && c < N_COLOURS; c++) {
        uint8_t *plane_row = colour_row(d, c, y);
        for (size_t x = 0; x < width; x++)
            plane_row[x] = samples[x * n_channels + (n_channels < 3 ? 0 : c)];
    }
    if (n_channels == 1) {
        memcpy(row, samples, width);
        return;
    }
    if (n_channels < 3) {
        for (size_t x = 0; x < width; x++)
            row[x] = samples[x * n_channels];
        return;
    }
    for (size_t x = 0; x < width; x++, samples += n_channels)
        row[x] = (uint8_t)((unsigned)(RED * samples[0] + GREEN * samples[1] + BLUE * samples[2] +
                                      ALL / 2) /
                           ALL);
}

void decoder_put_words(decoder *d, size_t y, const uint16_t *samples, size_t n_channels) {
    static const uint64_t WEIGHTS[N_COLOURS] = {RED, GREEN, BLUE};
    bool is_deep = d->full_scale > UINT8_MAX;
    sample_levels levels = is_deep ? d->request.levels : (sample_levels){0};
    uint32_t white = levels.white ? levels.white : d->full_scale;
    uint64_t span = white - levels.black;
    sample_range range = d->found.samples;
    uint8_t *row = d->picture.pixels + y * d->picture.width;
    for (size_t x = 0; x < d->picture.width; x++, samples += n_channels) {
        uint64_t luma = 0;
        for (size_t c = 0; c < N_COLOURS; c++) {
            uint32_t sample = samples[n_channels < 3 ? 0 : c];
            uint64_t above_black = MIN(MAX(sample, levels.black), white) - levels.black;
            luma += WEIGHTS[c] * above_black;
            range.darkest = MIN(range.darkest, sample);
            range.brightest = MAX(range.brightest, sample);
            if (d->request.wants_colours)
                colour_row(d, c, y)[x] = (uint8_t)((above_black * UINT8_MAX + span / 2) / span);
        }
        row[x] = (uint8_t)((luma * UINT8_MAX + span * ALL / 2) / (span * ALL));
    }
    if (is_deep)
        d->found.samples = range;
}

bool decode_whole_file(decoder *d,
                       bool (*decode_bytes)(decoder *d, const uint8_t *bytes, size_t n_bytes)) {
    enum { MOST_MEGABYTES = 2047 };
    file_contents file;
    stochsim_status status = read_rest(d->file, MOST_MEGABYTES, &file, d->error);
    d->memory.failed |= status == STOCHSIM_NO_MEMORY;
    if (status != STOCHSIM_OK)
        return false;
    bool is_read = decode_bytes(d, (const uint8_t *)file.bytes, file.n_bytes);
    free(file.bytes);
    return is_read;
}
