#include "apps/lib/footage/video_ending.h"

#include "apps/lib/pictures/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const uint8_t *bytes;
    size_t size;
} mapped_file;

static const video_ending WHOLE = {.kind = SEEMS_WHOLE};

static video_ending cut_at(size_t n_whole_bytes) {
    return (video_ending){.kind = IS_CUT, .n_whole_bytes = n_whole_bytes};
}

static bool has_at(mapped_file f, size_t at, const char *text) {
    return at + strlen(text) <= f.size && memcmp(f.bytes + at, text, strlen(text)) == 0;
}

/* Returns 0 if the text is found nowhere later. */
static size_t find_last(mapped_file f, const char *text) {
    size_t at = f.size - 1;
    while (at && !has_at(f, at, text))
        at--;
    return at;
}

static size_t gif_palette_bytes(uint8_t flags) {
    return flags & 0x80 ? (size_t)6 << (flags & 7) : 0;
}

/* A frame is some extensions and then an image. The data of each are blocks that start with their
 * length, and the last of them is empty. */
static video_ending examine_gif(mapped_file f) {
    enum { AT_FLAGS = 10, HEADER_BYTES = 13, AT_IMAGE_FLAGS = 9, IMAGE_HEADER_BYTES = 11 };
    if (f.size < HEADER_BYTES)
        return WHOLE;
    size_t at = HEADER_BYTES + gif_palette_bytes(f.bytes[AT_FLAGS]), frame_start = at;
    while (at < f.size) {
        bool is_image = f.bytes[at] == ',';
        if (!is_image && f.bytes[at] != '!')
            return WHOLE;
        if (is_image && at + AT_IMAGE_FLAGS < f.size)
            at += gif_palette_bytes(f.bytes[at + AT_IMAGE_FLAGS]);
        at += is_image ? IMAGE_HEADER_BYTES : 2;
        while (at < f.size && f.bytes[at])
            at += 1 + (size_t)f.bytes[at];
        if (at++ < f.size && is_image)
            frame_start = at;
    }
    return frame_start == f.size ? WHOLE : cut_at(frame_start);
}

/* A frame is a control chunk and then chunks of data. The file's last chunk is IEND. */
static video_ending examine_apng(mapped_file f) {
    enum { SIGNATURE_BYTES = 8, AT_KIND = 4, CHUNK_FRAME = 12 };
    size_t frame_start = 0;
    for (size_t at = SIGNATURE_BYTES; at + AT_KIND <= f.size;) {
        const uint8_t *b = f.bytes + at;
        size_t n_bytes = (size_t)b[0] << 24 | (size_t)b[1] << 16 | (size_t)b[2] << 8 | b[3];
        if (has_at(f, at + AT_KIND, "IEND"))
            return WHOLE;
        if (has_at(f, at + AT_KIND, "fcTL"))
            frame_start = at;
        at += CHUNK_FRAME + n_bytes;
    }
    return cut_at(frame_start);
}

static size_t number_after(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? strtoul(found + strlen(key), NULL, 10) : 0;
}

/* The header gives the size, and a colour space such as C420jpeg, C422p10 or Cmono16. */
static size_t y4m_frame_bytes(const char *header) {
    size_t width = number_after(header, " W"), height = number_after(header, " H");
    const char *space = strstr(header, " C") ? strstr(header, " C") + 2 : "420";
    bool is_grey = starts_with(space, "mono");
    size_t across = starts_with(space, "444") ? 1 : starts_with(space, "411") ? 4 : 2;
    size_t down = starts_with(space, "420") ? 2 : 1;
    size_t n_samples = width * height * (starts_with(space, "444alpha") ? 2 : 1);
    if (!is_grey)
        n_samples += 2 * ((width + across - 1) / across) * ((height + down - 1) / down);
    bool is_deep = strlen(space) > 4 && (is_grey || space[3] == 'p') && strchr("19", space[4]);
    return n_samples * (is_deep ? 2 : 1);
}

/* The file and each frame start with a line of text. */
static video_ending examine_y4m(mapped_file f) {
    char header[256] = "";
    memcpy(header, f.bytes, MIN(f.size, sizeof header - 1));
    size_t at = strcspn(header, "\n");
    header[at++] = '\0';
    size_t n_frame_bytes = y4m_frame_bytes(header);
    while (at < f.size) {
        const uint8_t *line_end = memchr(f.bytes + at, '\n', f.size - at);
        size_t samples_at = line_end ? (size_t)(line_end + 1 - f.bytes) : f.size;
        if (f.bytes[at] != 'F')
            return WHOLE;
        if (!line_end || n_frame_bytes > f.size - samples_at)
            return cut_at(at);
        at = samples_at + n_frame_bytes;
    }
    return WHOLE;
}

/* Some webcams write no end markers, so the last picture is decoded to see whether it is whole. */
static video_ending examine_mjpeg(mapped_file f) {
    if (has_at(f, f.size - 2, "\xff\xd8"))
        return cut_at(f.size - 2);
    size_t at = find_last(f, "\xff\xd8\xff");
    if (find_last(f, "\xff\xd9") > at)
        return WHOLE;
    picture_found found = {0};
    FILE *file = fmemopen((void *)(f.bytes + at), f.size - at, "r");
    if (!file)
        return WHOLE;
    stochsim_status status = image_read(file, false, (picture_request){0}, &found, NULL);
    fclose(file);
    stochsim_picture_free(&found.grey);
    return status == STOCHSIM_INVALID ? cut_at(at) : WHOLE;
}

/* A page's header ends with the lengths of its segments. FFmpeg drops a page that is not whole. */
static video_ending examine_ogg(mapped_file f) {
    enum { HEADER_BYTES = 27 };
    size_t at = find_last(f, "OggS"), end = at + HEADER_BYTES;
    size_t n_segments = end <= f.size ? f.bytes[end - 1] : 0;
    end += n_segments;
    for (size_t i = 0; i < n_segments && end <= f.size; i++)
        end += f.bytes[at + HEADER_BYTES + i];
    return end > f.size ? cut_at(at) : WHOLE;
}

enum { TS_PACKET_BYTES = 188, TS_HEADER_BYTES = 4, TS_SYNC = 0x47 };

static unsigned ts_stream_of(const uint8_t *packet) {
    return (packet[1] & 0x1fU) << 8 | packet[2];
}

static bool ts_starts_unit(const uint8_t *packet) {
    return packet[1] & 0x40;
}

static bool ts_has_adaptation(const uint8_t *packet) {
    return packet[3] & 0x20;
}

/* Returns the header of the frame that starts in this packet, or NULL if none does. */
static const uint8_t *ts_frame_header(const uint8_t *packet) {
    enum { FRAME_HEADER_BYTES = 14 };
    size_t at = TS_HEADER_BYTES + (ts_has_adaptation(packet) ? 1 + (size_t)packet[4] : 0);
    bool is_there = ts_starts_unit(packet) && at + FRAME_HEADER_BYTES <= TS_PACKET_BYTES &&
                    memcmp(packet + at, "\0\0\1", 3) == 0 && (packet[at + 3] & 0xf0) == 0xe0;
    return is_there ? packet + at : NULL;
}

/* Returns the low 32 bits of the time at which a frame is shown. Marker bits lie among them. */
static uint32_t ts_time_shown(const uint8_t *header) {
    const uint8_t *t = header + 9;
    return (uint32_t)(t[0] >> 1) << 30 | (uint32_t)t[1] << 22 | (uint32_t)(t[2] >> 1) << 15 |
           (uint32_t)t[3] << 7 | (uint32_t)t[4] >> 1;
}

typedef struct {
    size_t n_shown_later; /* Than the frame itself. */
    bool are_reordered;
} earlier_frames;

/* Looks at the frames that are stored just before the one that starts at `start`. */
static earlier_frames ts_look_back(mapped_file f, size_t start, size_t stride) {
    enum { AT_FLAGS = 7, HAS_TIME = 0x80 };
    earlier_frames earlier = {0};
    const uint8_t *own = ts_frame_header(f.bytes + start), *next = own;
    for (size_t at = start, n_seen = 0; at >= stride && n_seen < MOST_STRANDED_FRAMES;) {
        at -= stride;
        const uint8_t *header = ts_frame_header(f.bytes + at);
        if (!header || ts_stream_of(f.bytes + at) != ts_stream_of(f.bytes + start))
            continue;
        if (!(header[AT_FLAGS] & own[AT_FLAGS] & HAS_TIME))
            break;
        earlier.n_shown_later += (int32_t)(ts_time_shown(header) - ts_time_shown(own)) > 0;
        earlier.are_reordered |= (int32_t)(ts_time_shown(header) - ts_time_shown(next)) > 0;
        next = header;
        n_seen++;
    }
    return earlier;
}

/* Returns where the last packet starts, which may not be whole; or 0 if the file does not end in
 * packets that are `stride` apart. */
static size_t ts_find_last_packet(mapped_file f, size_t stride) {
    enum { N_CHECKED = 6 };
    for (size_t at = f.size - 1; at + stride >= f.size && at >= N_CHECKED * stride; at--) {
        size_t n_found = 0;
        while (n_found < N_CHECKED && f.bytes[at - n_found * stride] == TS_SYNC)
            n_found++;
        if (n_found == N_CHECKED)
            return at;
    }
    return 0;
}

/* A frame starts in a new packet, so its last packet is padded unless the data happen to fill it.
 */
static video_ending examine_packets(mapped_file f, size_t last, size_t stride) {
    size_t n_left = f.size - last;
    bool is_torn = n_left < TS_PACKET_BYTES;
    size_t last_whole = is_torn ? last - stride : last, start = last_whole;
    while (start >= stride && !ts_frame_header(f.bytes + start))
        start -= stride;
    if (!ts_frame_header(f.bytes + start))
        return WHOLE;
    unsigned video = ts_stream_of(f.bytes + start);
    const uint8_t *packet = f.bytes + last_whole;
    while (ts_stream_of(packet) != video)
        packet -= stride;
    /* Padding is an adaptation field that is empty, has no flags, or ends in 0xff. */
    bool is_padded = ts_has_adaptation(packet) && packet[4] < TS_PACKET_BYTES - TS_HEADER_BYTES &&
                     (!packet[4] || !packet[5] || packet[TS_HEADER_BYTES + packet[4]] == 0xff);
    if (is_padded && !is_torn)
        return WHOLE;
    bool is_torn_in_video =
        is_torn && n_left >= TS_HEADER_BYTES && ts_stream_of(f.bytes + last) == video;
    bool is_frame_whole = is_torn_in_video ? ts_starts_unit(f.bytes + last) : is_padded;
    earlier_frames earlier = ts_look_back(f, start, stride);
    /* If frames are reordered, a lost one may come before the last that is stored. */
    if (is_frame_whole && !earlier.are_reordered)
        return cut_at(last);
    return (video_ending){.kind = is_torn ? IS_CUT : MAY_BE_CUT,
                          .n_whole_bytes = start,
                          .n_stranded_frames = earlier.n_shown_later};
}

/* Camcorders add 4 bytes to each packet, and some receivers add 16. */
static video_ending examine_transport_stream(mapped_file f) {
    static const size_t STRIDES[] = {TS_PACKET_BYTES, TS_PACKET_BYTES + 4, TS_PACKET_BYTES + 16};
    for (size_t i = 0; i < COUNT_OF(STRIDES); i++) {
        size_t last = ts_find_last_packet(f, STRIDES[i]);
        if (last)
            return examine_packets(f, last, STRIDES[i]);
    }
    return WHOLE;
}

video_ending examine_ending(const char *path, const char *format) {
    static const struct {
        const char *format;
        video_ending (*examine)(mapped_file f);
    } FORMATS[] = {{"gif", examine_gif},
                   {"apng", examine_apng},
                   {"yuv4mpegpipe", examine_y4m},
                   {"mjpeg", examine_mjpeg},
                   {"jpeg_pipe", examine_mjpeg},
                   {"ogg", examine_ogg},
                   {"mpegts", examine_transport_stream}};
    size_t i = 0;
    while (i < COUNT_OF(FORMATS) && !same(FORMATS[i].format, format))
        i++;
    int descriptor = i < COUNT_OF(FORMATS) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return WHOLE;
    struct stat info;
    size_t size = fstat(descriptor, &info) == 0 ? (size_t)info.st_size : 0;
    void *bytes = size > 1 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    close(descriptor);
    if (bytes == MAP_FAILED)
        return WHOLE;
    video_ending ending = FORMATS[i].examine((mapped_file){bytes, size});
    munmap(bytes, size);
    return ending;
}
