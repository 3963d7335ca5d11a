/* What the readers of each image format share. */
#ifndef APPS_DECODER_H
#define APPS_DECODER_H

#include "apps/lib/pictures/levels.h"
#include "apps/lib/pictures/picture.h"
#include "sim/support/arena.h"
#include "sim/support/files.h"

typedef struct {
    sample_levels levels;
    bool wants_colours; /* Whether the planes of colour are wanted as well as the grey. */
    uint64_t page;      /* A TIFF page from tiff_each_page, or 0 if the file must have only one. */
} picture_request;

typedef struct {
    image grey, colours;
    sample_range samples;
    bool has_companions; /* The file also holds previews or the like, which were not read. */
    bool may_be_video;   /* Reading failed because the file is no picture, or is several. */
} picture_found;

typedef struct {
    FILE *file;
    picture_request request;
    stochsim_error *error;
    picture_found found;
    image picture; /* The grey picture, while it is being read. */
    arena memory;  /* When this runs out, a reader need only return false. */
    uint32_t full_scale;
    unsigned orientation; /* As in EXIF and TIFF; 0 is upright too. */
} decoder;

#define CONVERT_HINT "; ImageMagick converts it: convert FILE FILE.png"
#define OUTSIDE_PALETTE "a pixel's colour is not in its palette"
#define TRUNCATED "the file ends before the picture does; it is truncated"

/* Checks the size, then allocates the picture. `full_scale` is the value of white. */
bool decoder_begin(decoder *d, uint64_t width, uint64_t height, uint32_t full_scale);
/* A pixel's samples are grey, or with three or more channels red, green and blue, and then any
 * others. */
void decoder_put_bytes(decoder *d, size_t y, const uint8_t *samples, size_t n_channels);
void decoder_put_words(decoder *d, size_t y, const uint16_t *samples, size_t n_channels);

/* Reads the rest of the file into memory, and decodes that. */
bool decode_whole_file(decoder *d,
                       bool (*decode_bytes)(decoder *d, const uint8_t *bytes, size_t n_bytes));

/* Reports that the file holds several pictures, in the way that `what` says. Returns false. */
bool refuse_several(decoder *d, const char *what);

/* The first two start after the two bytes that identify the format; the others at the start. */
bool decode_pnm(decoder *d, int kind);
bool decode_png(decoder *d);
bool decode_jpeg(decoder *d);
bool decode_bmp(decoder *d);
bool decode_tiff(decoder *d);

/* Visits the pages of a TIFF file in order, without its thumbnails and masks. */
typedef void page_visitor(void *context, uint64_t page);
bool tiff_each_page(FILE *file, page_visitor *visit, void *context, stochsim_error *error);

#endif
