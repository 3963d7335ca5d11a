/* PNG, through libpng's classic interface: the simplified one applies gamma and alpha. */
#include "apps/base/output.h"
#include "apps/io/pictures/decoder.h"

#include <png.h>
#include <stdlib.h>
#include <zlib.h>

static void ignore_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static void stop_reading(png_structp png, png_const_charp message) {
    decoder *d = png_get_error_ptr(png);
    if (feof(d->file))
        describe_error(d->error, TRUNCATED);
    else
        describe_error(d->error, "cannot read this PNG: %s", message);
    png_longjmp(png, 1);
}

/* An interlaced picture is held whole, and any other a row at a time. */
static bool read_rows(decoder *d, png_structp png, png_infop info, uint8_t **buffer) {
    png_init_io(png, d->file);
    png_set_sig_bytes(png, 2);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    bool is_deep = png_get_bit_depth(png, info) == 16;
    if (!decoder_begin(d, png_get_image_width(png, info), png_get_image_height(png, info),
                       is_deep ? UINT16_MAX : UINT8_MAX))
        return false;
    png_set_expand(png);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
    int n_passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t row_bytes = png_get_rowbytes(png, info), n_channels = png_get_channels(png, info);
    *buffer = allocate(n_passes > 1 ? d->picture.height : 1, row_bytes);
    for (int pass = 1; pass <= n_passes; pass++) {
        for (size_t y = 0; y < d->picture.height; y++) {
            void *row = *buffer + (n_passes > 1 ? y * row_bytes : 0);
            png_read_row(png, row, NULL);
            if (pass == n_passes && is_deep)
                decoder_put_words(d, y, row, n_channels);
            else if (pass == n_passes)
                decoder_put_bytes(d, y, row, n_channels);
        }
    }
    png_read_end(png, NULL);
    return true;
}

static bool read_or_jump(decoder *d, png_structp png, png_infop info, uint8_t **buffer) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_rows(d, png, info, buffer);
}

bool decode_png(decoder *d) {
    png_structp png =
        present(png_create_read_struct(PNG_LIBPNG_VER_STRING, d, stop_reading, ignore_warning));
    png_infop info = present(png_create_info_struct(png));
    uint8_t *buffer = NULL;
    bool is_read = read_or_jump(d, png, info, &buffer);
    png_destroy_read_struct(&png, &info, NULL);
    free(buffer);
    return is_read;
}

static void stop_writing(png_structp png, png_const_charp message) {
    const output *out = png_get_error_ptr(png);
    output_check(out);
    die("%s: cannot write: %s", out->path, message);
}

void image_save(const image *picture, const char *path) {
    output *out = output_open(path);
    png_structp png =
        present(png_create_write_struct(PNG_LIBPNG_VER_STRING, out, stop_writing, ignore_warning));
    png_infop info = present(png_create_info_struct(png));
    png_init_io(png, out->file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Masks are runs and stochastic pictures are noise, so a search for matches gains little. */
    png_set_filter(png, 0, PNG_FILTER_SUB);
    png_set_compression_strategy(png, Z_RLE);
    png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height, 8,
                 PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (size_t y = 0; y < picture->height; y++)
        png_write_row(png, picture->pixels + y * picture->width);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    output_finish(out);
}
