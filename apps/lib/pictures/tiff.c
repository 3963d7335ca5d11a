/* TIFF, through libtiff. Grey and RGB samples are read as stored, since libtiff's own conversion
 * drops the low byte of 16-bit ones and applies alpha; it converts the other colour spaces. */
#include "apps/lib/pictures/decoder.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>
#include <unistd.h>

static _Thread_local char last_error[256];
/* Some of libtiff's decoders report damage, fill in the missing pixels and then succeed. */
static _Thread_local bool has_met_damage;

__attribute__((format(printf, 2, 0))) static void keep_error(const char *module, const char *format,
                                                             va_list arguments) {
    (void)module;
    vsnprintf(last_error, sizeof last_error, format, arguments);
    has_met_damage = true;
}

/* libjpeg gives only its first warning for a strip, so a harmless one may hide damage, unless it is
 * of spare bytes before the end marker. */
static bool tells_of_damage(const char *module, const char *message) {
    if (same(module, "JPEGLib") || same(module, "LibJpeg"))
        return !strstr(message, "extraneous bytes before marker 0xd9");
    return starts_with(module, "Fax") || starts_with(module, "PackBits") ||
           starts_with(message, "Improper JPEG strip");
}

__attribute__((format(printf, 2, 0))) static void
judge_tiff_warning(const char *module, const char *format, va_list arguments) {
    char message[sizeof last_error];
    vsnprintf(message, sizeof message, format, arguments);
    if (!module || !tells_of_damage(module, message))
        return;
    memcpy(last_error, message, sizeof message);
    has_met_damage = true;
}

static void install_handlers(void) {
    TIFFSetErrorHandler(keep_error);
    TIFFSetWarningHandler(judge_tiff_warning);
}

static bool refuse_damaged(stochsim_error *error) {
    return REFUSE(error, "cannot read this TIFF, which may be truncated: %s", last_error);
}

static uint16_t short_field(TIFF *tiff, uint32_t tag, uint16_t otherwise) {
    TIFFGetField(tiff, tag, &otherwise);
    return otherwise;
}

/* A strip is a tile as wide as the picture. */
typedef struct {
    TIFF *tiff;
    uint32_t tile_width, tile_height;
    size_t n_bits, n_channels, stored_channels, n_planes, row_bytes;
    bool is_inverted;
} tile_layout;

static uint16_t unpack_sample(const tile_layout *l, const void *row, size_t index) {
    if (l->n_bits == 16)
        return ((const uint16_t *)row)[index];
    const uint8_t *bytes = row;
    if (l->n_bits == 8)
        return bytes[index];
    unsigned sample = 0;
    for (size_t bit = index * l->n_bits; bit < (index + 1) * l->n_bits; bit++)
        sample = sample << 1 | ((unsigned)bytes[bit / 8] >> (7 - bit % 8) & 1U);
    return (uint16_t)sample;
}

/* Reads one plane of one tile into `band`, which holds whole rows of the picture. */
static bool read_tile(decoder *d, const tile_layout *l, uint32_t x, uint32_t y, uint16_t plane,
                      uint8_t *tile, uint16_t *band) {
    size_t n_rows = MIN(l->tile_height, d->picture.height - y),
           n_columns = MIN(l->tile_width, d->picture.width - x);
    tmsize_t wanted = (tmsize_t)(n_rows * l->row_bytes);
    has_met_damage = false;
    tmsize_t n_read =
        TIFFIsTiled(l->tiff)
            ? TIFFReadEncodedTile(l->tiff, TIFFComputeTile(l->tiff, x, y, 0, plane), tile, wanted)
            : TIFFReadEncodedStrip(l->tiff, TIFFComputeStrip(l->tiff, y, plane), tile, wanted);
    if (n_read != wanted || has_met_damage)
        return refuse_damaged(d->error);
    for (size_t row = 0; row < n_rows; row++) {
        uint16_t *to = band + (row * d->picture.width + x) * l->n_channels + plane;
        for (size_t column = 0; column < n_columns; column++) {
            for (size_t channel = 0; channel < l->n_channels / l->n_planes; channel++) {
                uint16_t sample = unpack_sample(l, tile + row * l->row_bytes,
                                                column * l->stored_channels + channel);
                to[column * l->n_channels + channel] =
                    (uint16_t)(l->is_inverted ? d->full_scale - sample : sample);
            }
        }
    }
    return true;
}

static bool read_samples(decoder *d, tile_layout *l) {
    size_t width = d->picture.width, height = d->picture.height;
    bool is_tiled = TIFFIsTiled(l->tiff);
    l->tile_width = (uint32_t)width;
    l->tile_height = (uint32_t)height;
    TIFFGetField(l->tiff, TIFFTAG_TILEWIDTH, &l->tile_width);
    TIFFGetField(l->tiff, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &l->tile_height);
    l->tile_height = (uint32_t)MIN(l->tile_height, height);
    l->row_bytes = (l->tile_width * l->stored_channels * l->n_bits + 7) / 8;
    if (!l->tile_width || !l->tile_height || l->row_bytes > (size_t)MAX_PIXELS * 8 / l->tile_height)
        return REFUSE(d->error, "damaged TIFF: its strips or tiles have an impossible size");
    uint8_t *tile = arena_alloc(&d->memory, l->tile_height, l->row_bytes);
    uint16_t *band = ARENA_ARRAY(&d->memory, uint16_t, l->n_channels * width * l->tile_height);
    bool is_read = tile && band;
    for (uint32_t y = 0; y < height && is_read; y += l->tile_height) {
        for (size_t plane = 0; plane < l->n_planes; plane++)
            for (size_t x = 0; x < width && is_read; x += l->tile_width)
                is_read = read_tile(d, l, (uint32_t)x, y, (uint16_t)plane, tile, band);
        for (size_t row = 0; row < MIN(l->tile_height, height - y); row++)
            decoder_put_words(d, y + row, band + row * width * l->n_channels, l->n_channels);
    }
    return is_read;
}

static bool read_converted(decoder *d, TIFF *tiff) {
    size_t width = d->picture.width, height = d->picture.height;
    char reason[1024];
    if (!TIFFRGBAImageOK(tiff, reason))
        return REFUSE(d->error, "this kind of TIFF is not supported (%.200s)" CONVERT_HINT, reason);
    uint32_t *packed = ARENA_ARRAY(&d->memory, uint32_t, width * height);
    uint8_t *row = ARENA_ARRAY(&d->memory, uint8_t, 3 * width);
    if (!packed || !row)
        return false;
    has_met_damage = false;
    /* Asking for the file's own orientation leaves the rows as stored. */
    bool is_read = TIFFReadRGBAImageOriented(tiff, (uint32_t)width, (uint32_t)height, packed,
                                             (int)d->orientation, 1) &&
                   !has_met_damage;
    for (size_t y = 0; y < height && is_read; y++) {
        for (size_t i = 0; i < 3 * width; i++)
            row[i] = (uint8_t)(packed[y * width + i / 3] >> 8 * (i % 3));
        decoder_put_bytes(d, y, row, 3);
    }
    return is_read || refuse_damaged(d->error);
}

static bool read_page(decoder *d, TIFF *tiff) {
    uint32_t width = 0, height = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    d->orientation = short_field(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    uint16_t space = short_field(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    uint16_t format = short_field(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    tile_layout l = {tiff,
                     .n_bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1),
                     .n_channels = space == PHOTOMETRIC_RGB ? 3 : 1,
                     .stored_channels = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
                     .n_planes = 1,
                     .is_inverted = space == PHOTOMETRIC_MINISWHITE};
    if ((format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID) || l.n_bits < 1 ||
        l.n_bits > 16)
        return REFUSE(
            d->error,
            "TIFF with signed, floating-point or 32-bit samples is not supported" CONVERT_HINT);
    if (space > PHOTOMETRIC_RGB)
        return decoder_begin(d, width, height, UINT8_MAX) && read_converted(d, tiff);
    if (l.stored_channels < l.n_channels)
        return REFUSE(d->error, "damaged TIFF: RGB with fewer than three samples");
    if (short_field(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE) {
        l.n_planes = l.n_channels;
        l.stored_channels = 1;
    }
    return decoder_begin(d, width, height, (1U << l.n_bits) - 1) && read_samples(d, &l);
}

/* libtiff gets the descriptor so that it can map the file. Version 4.5 otherwise fails on some
 * tiled files. */
static TIFF *open_tiff(FILE *file) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    lseek(fileno(file), 0, SEEK_SET);
    return TIFFFdOpen(fileno(file), "TIFF", "r");
}

/* Returns the number after a key, or 1 if the key is not there. */
static unsigned long size_in_description(const char *description, const char *key) {
    const char *found = strstr(description, key);
    return found ? strtoul(found + strlen(key), NULL, 10) : 1;
}

/* ImageJ, OME and tifffile say in the first page's description what the pages are. */
static bool check_description(const char *text, unsigned n_samples, size_t n_pages,
                              stochsim_error *error) {
    size_t n_channels = MAX(size_in_description(text, "\nchannels="),
                            size_in_description(text, " SizeC=\"") / n_samples);
    size_t n_slices =
        MAX(size_in_description(text, "\nslices="), size_in_description(text, " SizeZ=\""));
    size_t n_times =
        MAX(size_in_description(text, "\nframes="), size_in_description(text, " SizeT=\""));
    if (size_in_description(text, "\nimages=") > n_pages || strstr(text, "\"truncated\": true"))
        return REFUSE(error, "this stack has pictures that are not TIFF pages, as ImageJ writes "
                             "those over 4 GB; save it as an image sequence");
    if (n_pages > 1 && (n_channels > 1 || (n_slices > 1 && n_times > 1)))
        return REFUSE(error, "this is a hyperstack, whose pages are channels or slices as well as "
                             "frames; save one channel and one slice");
    return true;
}

static bool visit_pages(TIFF *tiff, page_visitor *visit, void *context, size_t *n_pages,
                        stochsim_error *error) {
    const char *text = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    char description[1 << 14];
    snprintf(description, sizeof description, "%s", text);
    unsigned n_samples = MAX(short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1), 1U);
    for (*n_pages = 0;;) {
        uint32_t kind = 0;
        TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
        bool is_picture = !*n_pages || !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
        if (is_picture && visit)
            visit(context, TIFFCurrentDirOffset(tiff));
        *n_pages += is_picture;
        if (TIFFLastDirectory(tiff))
            return check_description(description, n_samples, *n_pages, error);
        if (!TIFFReadDirectory(tiff))
            return refuse_damaged(error);
    }
}

bool tiff_each_page(FILE *file, page_visitor *visit, void *context, stochsim_error *error) {
    TIFF *tiff = open_tiff(file);
    if (!tiff)
        return refuse_damaged(error);
    bool is_sound = visit_pages(tiff, visit, context, &(size_t){0}, error);
    TIFFCleanup(tiff);
    return is_sound;
}

static bool read_wanted_page(decoder *d, TIFF *tiff) {
    size_t n_pages = 0;
    if (d->request.page)
        return TIFFSetSubDirectory(tiff, d->request.page) ? read_page(d, tiff)
                                                          : refuse_damaged(d->error);
    if (!read_page(d, tiff) || !visit_pages(tiff, NULL, NULL, &n_pages, d->error))
        return false;
    return n_pages == 1 ||
           REFUSE(d->error, "a TIFF of several pages serves only as frames, and named .tif; "
                            "ImageMagick splits it: convert FILE page%%04d.png");
}

bool decode_tiff(decoder *d) {
    TIFF *tiff = open_tiff(d->file);
    if (!tiff)
        return refuse_damaged(d->error);
    bool is_read = read_wanted_page(d, tiff);
    TIFFCleanup(tiff);
    return is_read;
}
