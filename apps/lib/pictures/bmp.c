/* BMP, through stb_image. That fills in what a truncated file lacks and misreads some rare kinds,
 * so the header is checked here first. */
#include "apps/lib/pictures/decoder.h"

#include <math.h>
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

static uint32_t little_endian(const uint8_t *bytes) {
    return (uint32_t)bytes[3] << 24 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[1] << 8 | bytes[0];
}

static bool decode_with_stb(decoder *d, const uint8_t *bytes, size_t n_bytes) {
    int width = 0, height = 0, n_channels = 0;
    uint8_t *samples = stbi_load_from_memory(bytes, (int)n_bytes, &width, &height, &n_channels, 0);
    bool is_read =
        samples && (size_t)width == d->picture.width && (size_t)height == d->picture.height;
    for (size_t y = 0; is_read && y < d->picture.height; y++)
        decoder_put_bytes(d, y, samples + y * d->picture.width * (size_t)n_channels,
                          (size_t)n_channels);
    stbi_image_free(samples);
    return is_read || REFUSE(d->error, "cannot read this picture: %s" CONVERT_HINT,
                             samples ? "its sizes disagree" : stbi_failure_reason());
}

/* stb_image would take such a pixel's colour from memory that was never set. */
static bool is_outside_palette(const uint8_t *row, size_t width, size_t depth, size_t n_colours) {
    for (size_t bit = 0; bit < width * depth; bit += depth)
        if (((size_t)row[bit / 8] >> (8 - depth - bit % 8) & ((1U << depth) - 1)) >= n_colours)
            return true;
    return false;
}

static bool decode_bmp_bytes(decoder *d, const uint8_t *bytes, size_t n_bytes) {
    enum {
        AT_FILE_SIZE = 2,
        AT_OFFSET = 10,
        AT_HEADER_SIZE = 14,
        AT_WIDTH = 18,
        AT_HEIGHT = 22,
        AT_DEPTH = 28,
        AT_COMPRESSION = 30,
        HEADER_END = 54
    };
    if (n_bytes >= AT_WIDTH && (bytes[AT_HEADER_SIZE] < 40 || bytes[AT_HEADER_SIZE] == 64))
        return REFUSE(d->error, "OS/2 BMP is not supported" CONVERT_HINT);
    if (n_bytes < HEADER_END)
        return REFUSE(d->error, TRUNCATED);
    if (bytes[AT_COMPRESSION] == 1 || bytes[AT_COMPRESSION] == 2)
        return REFUSE(d->error, "RLE-compressed BMP is not supported" CONVERT_HINT);
    size_t own_bytes = little_endian(bytes + AT_FILE_SIZE);
    if (own_bytes >= HEADER_END && own_bytes + HEADER_END <= n_bytes &&
        memcmp(bytes + own_bytes, "BM", 2) == 0)
        return refuse_several(d, "BMP files joined together");
    uint64_t width = little_endian(bytes + AT_WIDTH);
    uint64_t height = (uint64_t)llabs((int32_t)little_endian(bytes + AT_HEIGHT));
    if (!decoder_begin(d, width, height, UINT8_MAX))
        return false;
    size_t depth = bytes[AT_DEPTH], offset = little_endian(bytes + AT_OFFSET);
    uint64_t row_bits = width * depth, stride = (row_bits + 31) / 32 * 4;
    if (offset + stride * (height - 1) + (row_bits + 7) / 8 > n_bytes)
        return REFUSE(d->error, TRUNCATED);
    size_t palette_at = AT_HEADER_SIZE + (size_t)little_endian(bytes + AT_HEADER_SIZE);
    size_t n_colours = (offset - MIN(palette_at, offset)) / 4;
    bool has_short_palette = (depth == 1 || depth == 4 || depth == 8) && n_colours < 1U << depth;
    for (size_t y = 0; has_short_palette && y < height; y++)
        if (is_outside_palette(bytes + offset + y * stride, width, depth, n_colours))
            return REFUSE(d->error, "damaged BMP: " OUTSIDE_PALETTE);
    return decode_with_stb(d, bytes, n_bytes);
}

/* A first look at the header alone refuses a huge picture before its file is read. */
bool decode_bmp(decoder *d) {
    int width = 0, height = 0, n_channels = 0;
    if (stbi_info_from_file(d->file, &width, &height, &n_channels) &&
        (double)width * fabs((double)height) > MAX_PIXELS)
        return decoder_begin(d, (uint64_t)width, (uint64_t)llabs(height), UINT8_MAX);
    return decode_whole_file(d, decode_bmp_bytes);
}
