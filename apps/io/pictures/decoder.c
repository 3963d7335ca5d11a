/* Turns a decoder's samples into grey. */
#include "apps/io/pictures/decoder.h"

#include <inttypes.h>
#include <string.h>

enum { RED = 299, GREEN = 587, BLUE = 114, ALL = RED + GREEN + BLUE };

bool decoder_begin(decoder *d, uint64_t width, uint64_t height, uint32_t full_scale) {
    if (!width || !height)
        return REFUSE(d->error, "the picture has no pixels");
    if (width > MAX_PIXELS / height)
        return REFUSE(d->error, "%" PRIu64 " x %" PRIu64 " is more than the limit of 2^28 pixels",
                      width, height);
    d->picture = image_new(width, height);
    d->full_scale = full_scale;
    d->memory.failed |= !d->picture.pixels;
    return d->picture.pixels;
}

void decoder_put_bytes(decoder *d, size_t y, const uint8_t *samples, size_t n_channels) {
    size_t width = d->picture.width;
    uint8_t *row = d->picture.pixels + y * width;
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
    uint64_t white = d->white_level && d->full_scale > UINT8_MAX ? d->white_level : d->full_scale;
    size_t green = n_channels < 3 ? 0 : 1, blue = 2 * green;
    uint8_t *row = d->picture.pixels + y * d->picture.width;
    for (size_t x = 0; x < d->picture.width; x++, samples += n_channels) {
        uint64_t luma = RED * MIN(samples[0], white) + GREEN * MIN(samples[green], white) +
                        BLUE * MIN(samples[blue], white);
        row[x] = (uint8_t)((luma * UINT8_MAX + white * ALL / 2) / (white * ALL));
        d->brightest |= (uint32_t)(samples[0] | samples[green] | samples[blue]);
    }
}
