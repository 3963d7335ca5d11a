/* PNG, through libpng's classic interface: the simplified one applies gamma and alpha. */
#include "apps/lib/pictures/decoder.h"

#include <png.h>
#include <string.h>

static void stop_at_png_error(png_structp png, png_const_charp message) {
    decoder *d = png_get_error_ptr(png);
    if (feof(d->file))
        describe_error(d->error, TRUNCATED);
    else
        describe_error(d->error, "cannot read this PNG: %s", message);
    png_longjmp(png, 1);
}

/* libpng only warns of a wrong checksum that it reaches after the last row. */
static void judge_png_warning(png_structp png, png_const_charp message) {
    if (strstr(message, "IDAT") && (strstr(message, "data check") || strstr(message, "ADLER32")))
        stop_at_png_error(png, message);
}

/* Turns a row of indices into red, green and blue in place. libpng would make a pixel black if its
 * index is outside the palette. */
static void look_up_colours(png_structp png, png_infop info, uint8_t *row, size_t width) {
    png_colorp palette = NULL;
    int n_colours = 0;
    png_get_PLTE(png, info, &palette, &n_colours);
    for (size_t x = width; x-- > 0;) {
        if (row[x] >= n_colours)
            png_error(png, OUTSIDE_PALETTE);
        png_color colour = palette[row[x]];
        memcpy(row + N_COLOURS * x, (uint8_t[]){colour.red, colour.green, colour.blue}, N_COLOURS);
    }
}

/* The only unknown chunk that libpng keeps for us is acTL, which starts with the number of frames.
 */
static bool is_animation(png_structp png, png_infop info) {
    png_unknown_chunkp control = NULL;
    return png_get_unknown_chunks(png, info, &control) > 0 && control->size >= 4 &&
           png_get_uint_32(control->data) > 1;
}

/* An interlaced picture is held whole, and any other a row at a time. */
static bool read_png(decoder *d, png_structp png, png_infop info) {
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
    bool has_palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    if (has_palette)
        png_set_packing(png);
    else
        png_set_expand(png);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
    int n_passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t n_channels = has_palette ? N_COLOURS : png_get_channels(png, info);
    size_t row_bytes = png_get_rowbytes(png, info) * (has_palette ? N_COLOURS : 1);
    uint8_t *buffer = arena_alloc(&d->memory, n_passes > 1 ? d->picture.height : 1, row_bytes);
    if (!buffer)
        return false;
    for (int pass = 1; pass <= n_passes; pass++) {
        for (size_t y = 0; y < d->picture.height; y++) {
            void *row = buffer + (n_passes > 1 ? y * row_bytes : 0);
            png_read_row(png, row, NULL);
            if (pass == n_passes && has_palette)
                look_up_colours(png, info, row, d->picture.width);
            if (pass == n_passes && is_deep)
                decoder_put_words(d, y, row, n_channels);
            else if (pass == n_passes)
                decoder_put_bytes(d, y, row, n_channels);
        }
    }
    png_read_end(png, NULL);
    return true;
}

static bool try_to_read_png(decoder *d, png_structp png, png_infop info) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_png(d, png, info);
}

bool decode_png(decoder *d) {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, d, stop_at_png_error, judge_png_warning);
    png_infop info = png_create_info_struct(png);
    d->memory.failed |= !info;
    bool is_read = info && try_to_read_png(d, png, info);
    png_destroy_read_struct(&png, &info, NULL);
    return is_read;
}
