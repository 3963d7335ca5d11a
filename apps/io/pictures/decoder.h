/* What the readers of each image format share. */
#ifndef APPS_DECODER_H
#define APPS_DECODER_H

#include "apps/io/pictures/picture.h"
#include "sim/support/arena.h"
#include "sim/support/files.h"

typedef struct {
    FILE *file;
    uint32_t white_level;
    stochsim_error *error;
    image picture;
    arena memory; /* If that fails, a reader need only return false. */
    uint32_t full_scale, brightest;
    unsigned orientation; /* As in EXIF and TIFF; 0 is upright too. */
} decoder;

#define CONVERT_HINT "; ImageMagick converts it: convert FILE FILE.png"
#define TRUNCATED "the file ends before the picture does; it is truncated"

/* Checks the size, then allocates the picture. `full_scale` is the value of white. */
bool decoder_begin(decoder *d, uint64_t width, uint64_t height, uint32_t full_scale);
/* A pixel's samples are grey, or with three or more channels red, green and blue, and then any
 * others. */
void decoder_put_bytes(decoder *d, size_t y, const uint8_t *samples, size_t n_channels);
void decoder_put_words(decoder *d, size_t y, const uint16_t *samples, size_t n_channels);

/* The first two start after the two bytes that identify the format; the others at the start. */
bool decode_pnm(decoder *d, int kind);
bool decode_png(decoder *d);
bool decode_jpeg(decoder *d);
bool decode_bmp(decoder *d);
bool decode_tiff(decoder *d);

#endif
