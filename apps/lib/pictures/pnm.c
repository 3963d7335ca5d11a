/* PBM, PGM and PPM: P1 to P3 are plain text, and P4 to P6 raw. The header is width, height and,
 * but for PBM, maxval, with white space and # comments between them and one white space after. */
#include "apps/lib/pictures/decoder.h"

#include <ctype.h>

static int next_outside_comments(FILE *file) {
    int c = getc_unlocked(file);
    if (c == '#')
        while (c != '\n' && c != '\r' && c != EOF)
            c = getc_unlocked(file);
    return c;
}

/* Also consumes the one character that ends the number, and stores it in *ending. */
static bool read_pnm_number(decoder *d, bool is_one_digit, uint64_t *value, int *ending) {
    int c = next_outside_comments(d->file);
    while (isspace(c))
        c = next_outside_comments(d->file);
    if (c == EOF)
        return REFUSE(d->error, TRUNCATED);
    bool has_digit = isdigit(c);
    for (*value = 0; isdigit(c); c = next_outside_comments(d->file)) {
        *value = MIN(*value, UINT64_C(1) << 56) * 10 + (uint64_t)(c - '0');
        if (is_one_digit)
            return true;
    }
    *ending = c;
    if (!has_digit || (c != EOF && !isspace(c)))
        return REFUSE(d->error,
                      "damaged PNM: something other than a whole number where one belongs");
    return true;
}

static bool read_plain_row(decoder *d, bool is_bitmap, size_t n_samples, uint16_t *samples) {
    for (size_t i = 0; i < n_samples; i++) {
        uint64_t value = 0;
        int ending = 0;
        if (!read_pnm_number(d, is_bitmap, &value, &ending))
            return false;
        if (value > d->full_scale)
            return REFUSE(d->error, "damaged PNM: a sample is above maxval, %u", d->full_scale);
        samples[i] = (uint16_t)(is_bitmap ? !value : value);
    }
    return true;
}

static bool widen_raw_row(decoder *d, bool is_bitmap, const uint8_t *bytes, size_t n_samples,
                          uint16_t *samples) {
    for (size_t i = 0; i < n_samples; i++) {
        if (is_bitmap)
            samples[i] = !(bytes[i / 8] >> (7 - i % 8) & 1);
        else
            samples[i] = (uint16_t)(d->full_scale > UINT8_MAX ? bytes[2 * i] << 8 | bytes[2 * i + 1]
                                                              : bytes[i]);
        if (samples[i] > d->full_scale)
            return REFUSE(d->error, "damaged PNM: a sample is above maxval, %u", d->full_scale);
    }
    return true;
}

static bool read_raster(decoder *d, int kind) {
    bool is_bitmap = kind % 3 == 1, is_plain = kind <= 3, is_read = true;
    size_t n_channels = kind % 3 ? 1 : 3, n_samples = n_channels * d->picture.width;
    size_t n_bytes =
        is_bitmap ? (n_samples + 7) / 8 : n_samples * (d->full_scale > UINT8_MAX ? 2 : 1);
    uint16_t *samples = ARENA_ARRAY(&d->memory, uint16_t, n_samples);
    uint8_t *bytes = ARENA_ARRAY(&d->memory, uint8_t, n_bytes);
    if (!samples || !bytes)
        return false;
    for (size_t y = 0; y < d->picture.height && is_read; y++) {
        if (is_plain) {
            is_read = read_plain_row(d, is_bitmap, n_samples, samples);
        } else if (fread(bytes, 1, n_bytes, d->file) != n_bytes) {
            is_read = REFUSE(d->error, TRUNCATED);
        } else if (d->full_scale == UINT8_MAX) {
            decoder_put_bytes(d, y, bytes, n_channels);
            continue;
        } else {
            is_read = widen_raw_row(d, is_bitmap, bytes, n_samples, samples);
        }
        if (is_read)
            decoder_put_words(d, y, samples, n_channels);
    }
    return is_read;
}

bool decode_pnm(decoder *d, int kind) {
    uint64_t width = 0, height = 0, maxval = 1;
    int first_ending = ungetc(getc(d->file), d->file), ending = 0;
    if (!read_pnm_number(d, false, &width, &ending) ||
        !read_pnm_number(d, false, &height, &ending) ||
        (kind % 3 != 1 && !read_pnm_number(d, false, &maxval, &ending)))
        return false;
    if (maxval < 1 || maxval > UINT16_MAX)
        return REFUSE(d->error, "damaged PNM: maxval must be from 1 to 65535");
    /* The line feed would be the first sample, and would shift all the others. */
    if (kind > 3 && first_ending == '\r' && ending == '\r' &&
        ungetc(getc(d->file), d->file) == '\n')
        return REFUSE(d->error, "a raw PNM with Windows line ends was written as text, which "
                                "damages its samples; write it in binary mode");
    return decoder_begin(d, width, height, (uint32_t)maxval) && read_raster(d, kind);
}
