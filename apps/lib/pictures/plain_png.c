#include "apps/lib/pictures/plain_png.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>

static const uint8_t SIGNATURE[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};

/* A chunk is its body's size, its kind, its body and a checksum. */
enum { AT_KIND = 4, AT_BODY = 8, CHUNK_FRAME = 12, HEADER_BYTES = 13 };
enum { GREY = 0, RGB = 2, RGB_ALPHA = 6 };
enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH };
enum { MOST_UNPACKED_BYTES = 64 << 20, BYTES_BEFORE_FLUSH = 8 };

static uint32_t get_word(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static void put_word(uint8_t *bytes, size_t word) {
    for (size_t i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(word >> (24 - 8 * i));
}

static uint32_t checksum_of(const uint8_t *chunk) {
    return crc32_gzip_refl(0, chunk + AT_KIND, AT_BODY - AT_KIND + (size_t)get_word(chunk));
}

static bool is_kind(const uint8_t *chunk, const char *kind) {
    return memcmp(chunk + AT_KIND, kind, 4) == 0;
}

static bool is_whole(const uint8_t *chunk, const uint8_t *end) {
    size_t n_left = (size_t)(end - chunk);
    return n_left >= CHUNK_FRAME && get_word(chunk) <= n_left - CHUNK_FRAME &&
           get_word(chunk + AT_BODY + get_word(chunk)) == checksum_of(chunk);
}

/* A small first letter marks a chunk that readers may ignore, but acTL makes an animation. */
static bool may_be_ignored(const uint8_t *chunk) {
    return chunk[AT_KIND] >= 'a' && !is_kind(chunk, "acTL");
}

static bool inflate_chunks(const uint8_t *chunk, const uint8_t *end, struct inflate_state *state) {
    for (; is_whole(chunk, end); chunk += CHUNK_FRAME + get_word(chunk)) {
        if (is_kind(chunk, "IEND"))
            return chunk + CHUNK_FRAME == end && state->block_state == ISAL_BLOCK_FINISH;
        state->next_in = (uint8_t *)chunk + AT_BODY;
        state->avail_in = get_word(chunk);
        if (is_kind(chunk, "IDAT") ? isal_inflate(state) != ISAL_DECOMP_OK : !may_be_ignored(chunk))
            return false;
    }
    return false;
}

static inline int paeth(int left, int up, int corner) {
    int to_left = abs(up - corner), to_up = abs(left - corner),
        to_corner = abs(left + up - 2 * corner);
    int nearer = to_up <= to_corner ? up : corner;
    return to_left <= MIN(to_up, to_corner) ? left : nearer;
}

/* Each sample depends on the one to its left. Inlining makes `step` a constant, so that the left
 * sample stays in a register. */
static inline __attribute__((always_inline)) void
add_predictions(int filter, uint8_t *row, const uint8_t *above, size_t n_bytes, size_t step) {
    uint8_t left[4] = {0}, corner[4] = {0};
    for (size_t x = 0; x < n_bytes; x += step) {
        for (size_t c = 0; c < step; c++) {
            uint8_t up = above[x + c];
            int predicted = filter == FILTER_SUB       ? left[c]
                            : filter == FILTER_AVERAGE ? (left[c] + up) / 2
                                                       : paeth(left[c], up, corner[c]);
            row[x + c] = left[c] = (uint8_t)(row[x + c] + predicted);
            corner[c] = up;
        }
    }
}

static inline __attribute__((always_inline)) void
unfilter(int filter, uint8_t *row, const uint8_t *above, size_t n_bytes, size_t step) {
    if (filter == FILTER_SUB)
        add_predictions(FILTER_SUB, row, above, n_bytes, step);
    else if (filter == FILTER_AVERAGE)
        add_predictions(FILTER_AVERAGE, row, above, n_bytes, step);
    else if (filter == FILTER_PAETH)
        add_predictions(FILTER_PAETH, row, above, n_bytes, step);
    else if (filter == FILTER_UP)
        for (size_t x = 0; x < n_bytes; x++)
            row[x] = (uint8_t)(row[x] + above[x]);
}

/* Each line is a byte that names its filter, and then its samples. A line of zeros comes before the
 * picture's first, for the filters that look upwards. */
static bool put_lines(decoder *d, uint8_t *lines, size_t width, size_t height, size_t n_channels) {
    size_t n_bytes = width * n_channels;
    for (size_t y = 1; y <= height; y++)
        if (lines[y * (n_bytes + 1)] > FILTER_PAETH)
            return false;
    if (!decoder_begin(d, width, height, UINT8_MAX))
        return false;
    for (size_t y = 0; y < height; y++) {
        uint8_t *above = lines + y * (n_bytes + 1) + 1, *row = above + n_bytes + 1;
        if (n_channels == 1)
            unfilter(row[-1], row, above, n_bytes, 1);
        else if (n_channels == 3)
            unfilter(row[-1], row, above, n_bytes, 3);
        else
            unfilter(row[-1], row, above, n_bytes, 4);
        decoder_put_bytes(d, y, row, n_channels);
    }
    return true;
}

bool decode_plain_png(decoder *d, const uint8_t *bytes, size_t n_bytes) {
    const uint8_t *end = bytes + n_bytes;
    if (n_bytes < sizeof SIGNATURE || memcmp(bytes, SIGNATURE, sizeof SIGNATURE) != 0)
        return false;
    const uint8_t *first = bytes + sizeof SIGNATURE;
    if (!is_whole(first, end) || !is_kind(first, "IHDR") || get_word(first) != HEADER_BYTES)
        return false;
    const uint8_t *header = first + AT_BODY;
    size_t width = get_word(header), height = get_word(header + 4), colours = header[9];
    size_t n_channels = colours == GREY ? 1 : colours == RGB ? 3 : colours == RGB_ALPHA ? 4 : 0;
    size_t line_bytes = width * n_channels + 1;
    if (header[8] != 8 || !n_channels || header[10] || header[11] || header[12] || !width ||
        !height || line_bytes > MOST_UNPACKED_BYTES / height)
        return false;
    uint8_t *lines = malloc(line_bytes * (height + 1));
    struct inflate_state *state = malloc(sizeof *state);
    bool is_read = lines && state;
    if (is_read) {
        memset(lines, 0, line_bytes);
        isal_inflate_init(state);
        state->crc_flag = ISAL_ZLIB;
        state->next_out = lines + line_bytes;
        state->avail_out = (uint32_t)(line_bytes * height);
        is_read = inflate_chunks(first + CHUNK_FRAME + HEADER_BYTES, end, state) &&
                  !state->avail_out && put_lines(d, lines, width, height, n_channels);
    }
    free(state);
    free(lines);
    return is_read;
}

/* Writes the size, kind and checksum around a body that is in place. Returns where the next chunk
 * starts. */
static uint8_t *close_chunk(uint8_t *chunk, const char *kind, size_t n_bytes) {
    put_word(chunk, n_bytes);
    memcpy(chunk + AT_KIND, kind, 4);
    put_word(chunk + AT_BODY + n_bytes, checksum_of(chunk));
    return chunk + CHUNK_FRAME + n_bytes;
}

static inline __attribute__((always_inline)) void
filter_lines(const image *picture, size_t n_planes, uint8_t *restrict line) {
    size_t width = picture->width, height = picture->height / n_planes;
    for (size_t y = 0; y < height; y++, line += width * n_planes) {
        *line++ = FILTER_SUB;
        for (size_t c = 0; c < n_planes; c++) {
            const uint8_t *row = picture->pixels + (c * height + y) * width;
            line[c] = row[0];
            for (size_t x = 1; x < width; x++)
                line[x * n_planes + c] = (uint8_t)(row[x] - row[x - 1]);
        }
    }
}

typedef struct {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    uint8_t lines[];
} deflate_workspace;

/* Returns the packed size, or 0. The flush after the first bytes is our mark, so it must stay. It
 * also keeps ISA-L 2.30 from hashing an address with them, which would make the files of equal
 * pictures differ. */
static size_t deflate_lines(deflate_workspace *p, size_t n_bytes, uint8_t *packed, size_t room) {
    struct isal_zstream *stream = &p->stream;
    uint32_t n_first = (uint32_t)MIN(n_bytes - 1, BYTES_BEFORE_FLUSH);
    isal_deflate_init(stream);
    stream->level = 1;
    stream->level_buf = p->tables;
    stream->level_buf_size = sizeof p->tables;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->next_in = p->lines;
    stream->avail_in = n_first;
    stream->next_out = packed;
    stream->avail_out = (uint32_t)room;
    stream->flush = SYNC_FLUSH;
    bool is_packed = isal_deflate(stream) == COMP_OK;
    stream->avail_in = (uint32_t)n_bytes - n_first;
    stream->flush = NO_FLUSH;
    stream->end_of_stream = 1;
    is_packed = is_packed && isal_deflate(stream) == COMP_OK;
    return is_packed && stream->internal_state.state == ZSTATE_END ? stream->total_out : 0;
}

file_contents encode_png(const image *picture, size_t n_planes) {
    enum { SPARE_BYTES = 1024 };
    size_t height = picture->height / n_planes, n_bytes = (picture->width * n_planes + 1) * height;
    /* Noise grows a little. */
    size_t room = n_bytes + n_bytes / 8 + SPARE_BYTES;
    uint8_t *file = malloc(room + SPARE_BYTES), *chunk = file;
    deflate_workspace *p = malloc(sizeof *p + n_bytes);
    size_t n_packed = 0;
    if (file && p) {
        chunk = (uint8_t *)memcpy(file, SIGNATURE, sizeof SIGNATURE) + sizeof SIGNATURE;
        put_word(chunk + AT_BODY, picture->width);
        put_word(chunk + AT_BODY + 4, height);
        memcpy(chunk + AT_BODY + 8, (uint8_t[]){8, n_planes == 1 ? GREY : RGB, 0, 0, 0}, 5);
        chunk = close_chunk(chunk, "IHDR", HEADER_BYTES);
        if (n_planes == 1)
            filter_lines(picture, 1, p->lines);
        else
            filter_lines(picture, N_COLOURS, p->lines);
        n_packed = deflate_lines(p, n_bytes, chunk + AT_BODY, room);
    }
    free(p);
    if (!n_packed) {
        free(file);
        return (file_contents){0};
    }
    chunk = close_chunk(close_chunk(chunk, "IDAT", n_packed), "IEND", 0);
    return (file_contents){(char *)file, (size_t)(chunk - file)};
}

/* Says whether the data are whole blocks that hold so many bytes. */
static bool inflates_to(const uint8_t *packed, size_t n_packed, size_t n_bytes) {
    uint8_t unpacked[BYTES_BEFORE_FLUSH + 1];
    struct inflate_state state;
    isal_inflate_init(&state);
    state.crc_flag = ISAL_ZLIB;
    state.next_in = (uint8_t *)packed;
    state.avail_in = (uint32_t)n_packed;
    state.next_out = unpacked;
    state.avail_out = sizeof unpacked;
    return isal_inflate(&state) == ISAL_DECOMP_OK && state.total_out == n_bytes &&
           (state.block_state == ISAL_BLOCK_NEW_HDR || state.block_state == ISAL_BLOCK_HDR);
}

bool has_our_mark(const uint8_t *bytes, size_t n_bytes) {
    enum { AT_HEADER = sizeof SIGNATURE + AT_BODY };
    enum { AT_DATA_CHUNK = sizeof SIGNATURE + CHUNK_FRAME + HEADER_BYTES };
    static const uint8_t FLUSH[] = {0, 0, 0xff, 0xff};
    if (n_bytes < AT_DATA_CHUNK + AT_BODY || memcmp(bytes, SIGNATURE, sizeof SIGNATURE) != 0 ||
        !is_kind(bytes + AT_DATA_CHUNK, "IDAT"))
        return false;
    const uint8_t *header = bytes + AT_HEADER, *packed = bytes + AT_DATA_CHUNK + AT_BODY;
    uint64_t line_bytes = (uint64_t)get_word(header) * (header[9] == RGB ? N_COLOURS : 1) + 1;
    size_t n_first = MIN(line_bytes * get_word(header + 4) - 1, BYTES_BEFORE_FLUSH);
    for (size_t end = sizeof FLUSH; end <= n_bytes - AT_DATA_CHUNK - AT_BODY; end++)
        if (memcmp(packed + end - sizeof FLUSH, FLUSH, sizeof FLUSH) == 0 &&
            inflates_to(packed, end, n_first))
            return true;
    return false;
}
