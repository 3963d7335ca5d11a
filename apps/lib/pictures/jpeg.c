/* JPEG, through libjpeg with its default settings, as in Pillow and OpenCV. libjpeg only warns of
 * missing or damaged data and fills in grey, so most of its warnings are refusals here. */
#include "apps/lib/pictures/decoder.h"

#include <jerror.h>
#include <jpeglib.h>
#include <libexif/exif-data.h>
#include <setjmp.h>
#include <string.h>

/* Each scan passes over the whole picture, and encoders write about ten. */
enum { MOST_SCANS = 500, EXIF_MARKER = JPEG_APP0 + 1, MULTI_PICTURE_MARKER = JPEG_APP0 + 2 };

typedef struct {
    decoder *decoder;
    struct jpeg_decompress_struct in;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    struct jpeg_source_mgr source;
    const uint8_t *unread, *end;
    jmp_buf escape;
    bool has_run_out;
} jpeg_reader;

static _Noreturn void refuse_jpeg(jpeg_reader *r, const char *cause) {
    if (r->has_run_out)
        describe_error(r->decoder->error, TRUNCATED);
    else
        describe_error(r->decoder->error, "cannot read this JPEG: %s", cause);
    longjmp(r->escape, 1);
}

static void stop_at_jpeg_error(j_common_ptr jpeg) {
    jpeg_reader *r = jpeg->client_data;
    char message[JMSG_LENGTH_MAX + sizeof CONVERT_HINT];
    int code = jpeg->err->msg_code;
    jpeg->err->format_message(jpeg, message);
    if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)
        memcpy(message + strlen(message), CONVERT_HINT, sizeof CONVERT_HINT);
    r->decoder->memory.failed |= code == JERR_OUT_OF_MEMORY;
    refuse_jpeg(r, message);
}

/* Spare bytes and odd headers lose no picture data. But spare bytes with no end marker after them
 * mean that the file was cut and padded, and that some of the padding was decoded as data. */
static void judge_jpeg_warning(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    bool is_spare =
        code == JWRN_EXTRANEOUS_DATA && !((jpeg_reader *)jpeg->client_data)->has_run_out;
    if (level < 0 && !is_spare && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL &&
        code != JWRN_ADOBE_XFORM)
        stop_at_jpeg_error(jpeg);
}

/* Gives libjpeg 500 bytes at a time, because with 512 or more libjpeg-turbo takes a fast path that
 * does not notice impossible codes. Some cameras write no end marker, so one is added at the end.
 */
static boolean fill_input(j_decompress_ptr in) {
    static const JOCTET END_MARKER[] = {0xff, JPEG_EOI};
    jpeg_reader *r = in->client_data;
    size_t n_bytes = MIN((size_t)(r->end - r->unread), 500);
    r->has_run_out = !n_bytes;
    r->source.next_input_byte = n_bytes ? r->unread : END_MARKER;
    r->source.bytes_in_buffer = n_bytes ? n_bytes : sizeof END_MARKER;
    r->unread += n_bytes;
    return TRUE;
}

static void skip_input(j_decompress_ptr in, long n_bytes) {
    jpeg_reader *r = in->client_data;
    size_t n_left = (size_t)MAX(n_bytes, 0);
    for (; n_left > r->source.bytes_in_buffer; fill_input(in))
        n_left -= r->source.bytes_in_buffer;
    r->source.next_input_byte += n_left;
    r->source.bytes_in_buffer -= n_left;
}

static void do_nothing(j_decompress_ptr in) {
    (void)in;
}

static void count_scans(j_common_ptr jpeg) {
    jpeg_reader *r = jpeg->client_data;
    if (r->in.input_scan_number > MOST_SCANS)
        refuse_jpeg(r, "it has more than the limit of 500 scans");
}

static jpeg_saved_marker_ptr find_marker(const jpeg_reader *r, const char *title) {
    jpeg_saved_marker_ptr marker = r->in.marker_list;
    size_t n_bytes = strlen(title) + 1;
    while (marker && (marker->data_length <= n_bytes || memcmp(marker->data, title, n_bytes) != 0))
        marker = marker->next;
    return marker;
}

static unsigned exif_orientation(decoder *d, jpeg_saved_marker_ptr marker) {
    ExifData *exif = marker ? exif_data_new_from_data(marker->data, marker->data_length) : NULL;
    d->memory.failed |= marker && !exif;
    if (!exif)
        return 1;
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    unsigned orientation =
        entry && entry->size >= 2 ? exif_get_short(entry->data, exif_data_get_byte_order(exif)) : 1;
    exif_data_unref(exif);
    return orientation;
}

/* libjpeg gives no warning if a file stops between two scans. A file with an end marker may leave
 * out fine detail, but must have a scan of each component. */
static bool has_every_scan(const jpeg_reader *r) {
    const struct jpeg_decompress_struct *in = &r->in;
    for (int c = 0; c < in->num_components; c++) {
        if (!in->comp_info[c].quant_table)
            return false;
        for (int k = 0; in->progressive_mode && k < DCTSIZE2; k++)
            if (r->has_run_out ? in->coef_bits[c][k] : in->coef_bits[c][0] < 0)
                return false;
    }
    return true;
}

typedef struct {
    struct jpeg_decompress_struct in;
    struct jpeg_error_mgr errors;
    jmp_buf escape;
} header_reader;

static void stop_header_reading(j_common_ptr jpeg) {
    longjmp(((header_reader *)jpeg->client_data)->escape, 1);
}

static void ignore_warning(j_common_ptr jpeg, int level) {
    (void)jpeg;
    (void)level;
}

static void read_jpeg_header(header_reader *h, FILE *file, const uint8_t *bytes, size_t n_bytes) {
    if (setjmp(h->escape))
        return;
    jpeg_create_decompress(&h->in);
    if (file)
        jpeg_stdio_src(&h->in, file);
    else
        jpeg_mem_src(&h->in, bytes, n_bytes);
    jpeg_read_header(&h->in, TRUE);
}

typedef struct {
    uint64_t width, height;
} stated_size;

/* Reads the size from the header in `file`, or if that is NULL in `bytes`. Returns 0 by 0 if there
 * is no header. */
static stated_size read_stated_size(decoder *d, FILE *file, const uint8_t *bytes, size_t n_bytes) {
    header_reader h = {0};
    h.in.err = jpeg_std_error(&h.errors);
    h.in.client_data = &h;
    h.errors.error_exit = stop_header_reading;
    h.errors.emit_message = ignore_warning;
    read_jpeg_header(&h, file, bytes, n_bytes);
    d->memory.failed |= h.errors.msg_code == JERR_OUT_OF_MEMORY;
    stated_size size =
        h.in.comp_info ? (stated_size){h.in.image_width, h.in.image_height} : (stated_size){0};
    jpeg_destroy_decompress(&h.in);
    return size;
}

/* Refuses files that are joined together. A camera may add previews and depth maps after a picture,
 * but those are smaller than it, or its MPF marker declares them. */
static bool check_what_follows(jpeg_reader *r, bool declares_others) {
    enum { MOST_TRIES = 100 };
    decoder *d = r->decoder;
    const uint8_t *next = r->has_run_out ? r->end : r->unread - r->source.bytes_in_buffer;
    for (int i = 0;
         i < MOST_TRIES && (next = memmem(next, (size_t)(r->end - next), "\xff\xd8\xff", 3));
         i++, next++) {
        stated_size size = read_stated_size(d, NULL, next, (size_t)(r->end - next));
        if (!size.width)
            continue;
        if (size.width * size.height >= d->picture.width * d->picture.height && !declares_others)
            return refuse_several(d, "JPEG files joined together");
        d->found.has_companions = true;
    }
    return true;
}

/* JPEG stores each ink inverted, so a colour is its ink's sample scaled by that of black. */
static void convert_inks(uint8_t *samples, size_t width) {
    for (size_t x = 0; x < width; x++, samples += 4)
        for (size_t c = 0; c < N_COLOURS; c++)
            samples[c] = (uint8_t)((samples[c] * samples[3] + UINT8_MAX / 2) / UINT8_MAX);
}

static bool read_scanlines(jpeg_reader *r) {
    decoder *d = r->decoder;
    size_t n_channels = (size_t)r->in.output_components;
    uint8_t *row = arena_alloc(&d->memory, d->picture.width, n_channels);
    for (size_t y = 0; row && y < d->picture.height; y++) {
        jpeg_read_scanlines(&r->in, &row, 1);
        if (r->in.out_color_space == JCS_CMYK)
            convert_inks(row, d->picture.width);
        decoder_put_bytes(d, y, row, n_channels);
    }
    return row;
}

static bool decompress(jpeg_reader *r) {
    decoder *d = r->decoder;
    if (setjmp(r->escape))
        return false;
    jpeg_create_decompress(&r->in);
    r->in.progress = &r->progress;
    r->in.src = &r->source;
    jpeg_save_markers(&r->in, EXIF_MARKER, UINT16_MAX);
    jpeg_save_markers(&r->in, MULTI_PICTURE_MARKER, sizeof "MPF" + 1);
    jpeg_read_header(&r->in, TRUE);
    if (r->in.data_precision != 8)
        refuse_jpeg(r, "its samples have more than 8 bits" CONVERT_HINT);
    if (r->in.arith_code) /* libjpeg cannot tell when such data are cut short. */
        refuse_jpeg(r, "arithmetic coding is not supported" CONVERT_HINT);
    if (r->in.out_color_space == JCS_UNKNOWN)
        refuse_jpeg(r, "it is not in grey, RGB or CMYK" CONVERT_HINT);
    if (!decoder_begin(d, r->in.image_width, r->in.image_height, UINT8_MAX))
        return false;
    jpeg_start_decompress(&r->in); /* This reads all the scans, if there are several. */
    if (!has_every_scan(r))
        refuse_jpeg(r, "some of its scans are missing");
    d->orientation = exif_orientation(d, find_marker(r, "Exif"));
    bool declares_others = find_marker(r, "MPF");
    if (!read_scanlines(r))
        return false;
    jpeg_finish_decompress(&r->in);
    return check_what_follows(r, declares_others);
}

static bool decode_jpeg_bytes(decoder *d, const uint8_t *bytes, size_t n_bytes) {
    jpeg_reader r = {d, .progress.progress_monitor = count_scans, .unread = bytes,
                     .end = bytes + n_bytes,
                     .source = {.init_source = do_nothing,
                                .fill_input_buffer = fill_input,
                                .skip_input_data = skip_input,
                                .resync_to_restart = jpeg_resync_to_restart,
                                .term_source = do_nothing}};
    r.in.err = jpeg_std_error(&r.errors);
    r.in.client_data = &r;
    r.errors.error_exit = stop_at_jpeg_error;
    r.errors.emit_message = judge_jpeg_warning;
    bool is_read = decompress(&r);
    jpeg_destroy_decompress(&r.in);
    return is_read;
}

/* A first look at the header alone refuses a huge picture before its file is read. */
bool decode_jpeg(decoder *d) {
    stated_size size = read_stated_size(d, d->file, NULL, 0);
    if (size.width * size.height > MAX_PIXELS)
        return decoder_begin(d, size.width, size.height, UINT8_MAX);
    rewind(d->file);
    return decode_whole_file(d, decode_jpeg_bytes);
}
