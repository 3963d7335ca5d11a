/* BMP, through stb_image. That fills in what a truncated file lacks and misreads some rare kinds,
 * so the header is checked here first. */
#include "apps/lib/pictures/through_stb.h"

#include <math.h>
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

static uint32_t little_endian(const uint8_t *bytes) {
    return (uint32_t)bytes[3] << 24 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[1] << 8 | bytes[0];
}

static bool decode_bytes(decoder *d, const uint8_t *bytes, size_t n_bytes) {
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
    uint64_t row_bits = width * bytes[AT_DEPTH], stride = (row_bits + 31) / 32 * 4;
    if (little_endian(bytes + AT_OFFSET) + stride * (height - 1) + (row_bits + 7) / 8 > n_bytes)
        return REFUSE(d->error, TRUNCATED);
    return decode_with_stb(d, bytes, n_bytes);
}

/* A first look at the header alone refuses a huge picture before its file is read. */
bool decode_bmp(decoder *d) {
    int width = 0, height = 0, n_channels = 0;
    if (stbi_info_from_file(d->file, &width, &height, &n_channels) &&
        (double)width * fabs((double)height) > MAX_PIXELS)
        return decoder_begin(d, (uint64_t)width, (uint64_t)llabs(height), UINT8_MAX);
    return decode_whole_file(d, decode_bytes);
}
