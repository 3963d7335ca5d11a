/* JPEG and BMP, through stb_image. It fills in what a truncated file lacks and misreads some rare
 * kinds, so the file's structure is checked here first. */
#include "apps/io/pictures/decoder.h"

#include <libexif/exif-data.h>
#include <math.h>
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MEGABYTES = 2047 };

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

static size_t big_endian(const uint8_t *bytes) {
    return (size_t)bytes[0] << 8 | bytes[1];
}

static unsigned exif_orientation(decoder *d, const uint8_t *segment, size_t n_bytes) {
    ExifData *exif = exif_data_new_from_data(segment, (unsigned)n_bytes);
    d->memory.failed |= !exif;
    if (!exif)
        return 1;
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    unsigned orientation =
        entry && entry->size >= 2 ? exif_get_short(entry->data, exif_data_get_byte_order(exif)) : 1;
    exif_data_unref(exif);
    return orientation;
}

static bool read_segment(decoder *d, int marker, const uint8_t *body, size_t n_bytes) {
    enum { SOF_PROGRESSIVE = 0xc2, HUFFMAN_TABLES = 0xc4, FIRST_ARITHMETIC = 0xc9, APP1 = 0xe1 };
    if (marker == APP1 && !d->orientation && n_bytes > 6 && memcmp(body, "Exif\0", 6) == 0)
        d->orientation = exif_orientation(d, body, n_bytes);
    if (marker >> 4 != 0xc || marker == HUFFMAN_TABLES || n_bytes < 5 || d->picture.pixels)
        return true;
    if (marker > SOF_PROGRESSIVE)
        return REFUSE(d->error, "%s JPEG is not supported" CONVERT_HINT,
                      marker >= FIRST_ARITHMETIC ? "arithmetic-coded" : "lossless or hierarchical");
    if (body[0] != 8)
        return REFUSE(d->error, "%d-bit JPEG is not supported" CONVERT_HINT, body[0]);
    return decoder_begin(d, big_endian(body + 3), big_endian(body + 1), UINT8_MAX);
}

/* Walks the markers to the end of the picture. In coded data, 0xff is followed by 0 or a restart.
 */
static bool check_jpeg(decoder *d, const uint8_t *bytes, size_t n_bytes) {
    enum { FIRST_RESTART = 0xd0, END_OF_IMAGE = 0xd9 };
    for (size_t i = 2; i + 1 < n_bytes; i++) {
        int marker = bytes[i + 1];
        if (bytes[i] != 0xff || marker <= 1 || marker == 0xff ||
            (marker >= FIRST_RESTART && marker < END_OF_IMAGE))
            continue;
        if (marker == END_OF_IMAGE)
            return true;
        size_t length = i + 3 < n_bytes ? big_endian(bytes + i + 2) : n_bytes;
        if (length < 2 || i + 2 + length > n_bytes)
            break;
        if (!read_segment(d, marker, bytes + i + 4, length - 2))
            return false;
        i += 1 + length;
    }
    return REFUSE(d->error, TRUNCATED);
}

static uint32_t little_endian(const uint8_t *bytes) {
    return (uint32_t)bytes[3] << 24 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[1] << 8 | bytes[0];
}

static bool check_bmp(decoder *d, const uint8_t *bytes, size_t n_bytes) {
    enum {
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
    uint64_t width = little_endian(bytes + AT_WIDTH);
    uint64_t height = (uint64_t)llabs((int32_t)little_endian(bytes + AT_HEIGHT));
    if (!decoder_begin(d, width, height, UINT8_MAX))
        return false;
    uint64_t row_bits = width * bytes[AT_DEPTH], stride = (row_bits + 31) / 32 * 4;
    if (little_endian(bytes + AT_OFFSET) + stride * (height - 1) + (row_bits + 7) / 8 > n_bytes)
        return REFUSE(d->error, TRUNCATED);
    return true;
}

static bool check_and_decode(decoder *d, bool (*check)(decoder *, const uint8_t *, size_t)) {
    /* A first look at the header alone refuses a huge picture before its file is read. */
    int width = 0, height = 0, n_channels = 0;
    if (stbi_info_from_file(d->file, &width, &height, &n_channels) &&
        (double)width * fabs((double)height) > MAX_PIXELS)
        return decoder_begin(d, (uint64_t)width, (uint64_t)llabs(height), UINT8_MAX);
    file_contents file;
    stochsim_status status = read_rest(d->file, MOST_MEGABYTES, &file, d->error);
    d->memory.failed |= status == STOCHSIM_NO_MEMORY;
    if (status != STOCHSIM_OK)
        return false;
    const uint8_t *bytes = (const uint8_t *)file.bytes;
    bool is_read = check(d, bytes, file.n_bytes) && decode_with_stb(d, bytes, file.n_bytes);
    free(file.bytes);
    return is_read;
}

bool decode_jpeg(decoder *d) {
    return check_and_decode(d, check_jpeg);
}

bool decode_bmp(decoder *d) {
    return check_and_decode(d, check_bmp);
}
