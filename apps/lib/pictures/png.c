/* PNG, through libpng's classic interface: the simplified one applies gamma and alpha. */
#include "apps/lib/pictures/decoder.h"

#include <png.h>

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

/* The only unknown chunk that is kept starts with the number of frames. */
static bool is_animation(png_structp png, png_infop info) {
    png_unknown_chunkp control = NULL;
    return png_get_unknown_chunks(png, info, &control) > 0 && control->size >= 4 &&
           png_get_uint_32(control->data) > 1;
}

/* An interlaced picture is held whole, and any other a row at a time. */
static bool read_rows(decoder *d, png_structp png, png_infop info) {
    png_init_io(png, d->file);
    png_set_sig_bytes(png, 2);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "acTL", 1);
    png_read_info(png, info);
    if (is_animation(png, info))
        return refuse_several(d, "an animated PNG");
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
    uint8_t *buffer = arena_alloc(&d->memory, n_passes > 1 ? d->picture.height : 1, row_bytes);
    if (!buffer)
        return false;
    for (int pass = 1; pass <= n_passes; pass++) {
        for (size_t y = 0; y < d->picture.height; y++) {
            void *row = buffer + (n_passes > 1 ? y * row_bytes : 0);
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

static bool read_or_jump(decoder *d, png_structp png, png_infop info) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_rows(d, png, info);
}

bool decode_png(decoder *d) {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, d, stop_reading, ignore_warning);
    png_infop info = png_create_info_struct(png);
    d->memory.failed |= !info;
    bool is_read = info && read_or_jump(d, png, info);
    png_destroy_read_struct(&png, &info, NULL);
    return is_read;
}
