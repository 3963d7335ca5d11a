/* JPEG. libjpeg reads the coefficients, which finds any that are missing, and writes them out again
 * in the plainest form. No value changes on the way. stb_image then makes pixels of them. */
#include "apps/lib/pictures/through_stb.h"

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
    struct jpeg_compress_struct out;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    struct jpeg_source_mgr source;
    struct jpeg_destination_mgr destination;
    const uint8_t *unread, *end;
    jmp_buf escape;
    bool has_run_out;
    LIST(uint8_t) plain;
} transcoder;

static _Noreturn void refuse(transcoder *t, const char *cause) {
    if (t->has_run_out)
        describe_error(t->decoder->error, TRUNCATED);
    else
        describe_error(t->decoder->error, "cannot read this JPEG: %s", cause);
    longjmp(t->escape, 1);
}

static void stop_at_error(j_common_ptr jpeg) {
    transcoder *t = jpeg->client_data;
    char message[JMSG_LENGTH_MAX + sizeof CONVERT_HINT];
    int code = jpeg->err->msg_code;
    jpeg->err->format_message(jpeg, message);
    if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)
        memcpy(message + strlen(message), CONVERT_HINT, sizeof CONVERT_HINT);
    t->decoder->memory.failed |= code == JERR_OUT_OF_MEMORY;
    refuse(t, message);
}

/* Spare bytes and odd headers lose no picture data. But with no end marker after them, spare bytes
 * are what is left of padding that has been taken for data. */
static void judge_warning(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    bool is_spare = code == JWRN_EXTRANEOUS_DATA && !((transcoder *)jpeg->client_data)->has_run_out;
    if (level < 0 && !is_spare && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL &&
        code != JWRN_ADOBE_XFORM)
        stop_at_error(jpeg);
}

/* With 512 bytes at hand, libjpeg-turbo takes a short cut that passes over impossible codes. Some
 * cameras write no end marker, so one follows the file. */
static boolean read_on(j_decompress_ptr in) {
    static const JOCTET END_MARKER[] = {0xff, JPEG_EOI};
    transcoder *t = in->client_data;
    size_t n_bytes = MIN((size_t)(t->end - t->unread), 500);
    t->has_run_out = !n_bytes;
    t->source.next_input_byte = n_bytes ? t->unread : END_MARKER;
    t->source.bytes_in_buffer = n_bytes ? n_bytes : sizeof END_MARKER;
    t->unread += n_bytes;
    return TRUE;
}

static void skip(j_decompress_ptr in, long n_bytes) {
    transcoder *t = in->client_data;
    size_t n_left = (size_t)MAX(n_bytes, 0);
    for (; n_left > t->source.bytes_in_buffer; read_on(in))
        n_left -= t->source.bytes_in_buffer;
    t->source.next_input_byte += n_left;
    t->source.bytes_in_buffer -= n_left;
}

static void do_nothing(j_decompress_ptr in) {
    (void)in;
}

static void count_scans(j_common_ptr jpeg) {
    transcoder *t = jpeg->client_data;
    if (t->in.input_scan_number > MOST_SCANS)
        refuse(t, "it has more than the limit of 500 scans");
}

static void make_room(j_compress_ptr out) {
    transcoder *t = out->client_data;
    t->plain.count = t->plain.capacity;
    t->plain.items =
        arena_grow(&t->decoder->memory, t->plain.items, t->plain.count, &t->plain.capacity, 1);
    if (t->plain.count == t->plain.capacity || t->plain.count > INT32_MAX / 2)
        refuse(t, "it is too large");
    t->destination.next_output_byte = t->plain.items + t->plain.count;
    t->destination.free_in_buffer = t->plain.capacity - t->plain.count;
}

static boolean make_more_room(j_compress_ptr out) {
    make_room(out);
    return TRUE;
}

static void count_written(j_compress_ptr out) {
    transcoder *t = out->client_data;
    t->plain.count = t->plain.capacity - t->destination.free_in_buffer;
}

static jpeg_saved_marker_ptr find_marker(const transcoder *t, const char *title) {
    jpeg_saved_marker_ptr marker = t->in.marker_list;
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

/* A file that stops between two scans gives no warning. One that ends properly may leave out
 * detail, but no colour. */
static bool has_every_scan(const transcoder *t) {
    const struct jpeg_decompress_struct *in = &t->in;
    for (int c = 0; c < in->num_components; c++) {
        if (!in->comp_info[c].quant_table)
            return false;
        for (int k = 0; in->progressive_mode && k < DCTSIZE2; k++)
            if (t->has_run_out ? in->coef_bits[c][k] : in->coef_bits[c][0] < 0)
                return false;
    }
    return true;
}

typedef struct {
    struct jpeg_decompress_struct in;
    struct jpeg_error_mgr errors;
    jmp_buf escape;
} header_reader;

static void stop_looking(j_common_ptr jpeg) {
    longjmp(((header_reader *)jpeg->client_data)->escape, 1);
}

static void ignore_warning(j_common_ptr jpeg, int level) {
    (void)jpeg;
    (void)level;
}

static void read_header(header_reader *h, FILE *file, const uint8_t *bytes, size_t n_bytes) {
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

/* That of the JPEG in `file`, or if that is NULL in `bytes`. It is 0 by 0 if none is found. */
static stated_size look_at_size(decoder *d, FILE *file, const uint8_t *bytes, size_t n_bytes) {
    header_reader h = {0};
    h.in.err = jpeg_std_error(&h.errors);
    h.in.client_data = &h;
    h.errors.error_exit = stop_looking;
    h.errors.emit_message = ignore_warning;
    read_header(&h, file, bytes, n_bytes);
    d->memory.failed |= h.errors.msg_code == JERR_OUT_OF_MEMORY;
    stated_size size =
        h.in.comp_info ? (stated_size){h.in.image_width, h.in.image_height} : (stated_size){0};
    jpeg_destroy_decompress(&h.in);
    return size;
}

/* A camera may add previews, depth maps and the like. They are smaller, or the file declares them.
 */
static bool check_what_follows(transcoder *t) {
    enum { MOST_TRIES = 100 };
    decoder *d = t->decoder;
    const uint8_t *next = t->has_run_out ? t->end : t->unread - t->source.bytes_in_buffer;
    for (int i = 0;
         i < MOST_TRIES && (next = memmem(next, (size_t)(t->end - next), "\xff\xd8\xff", 3));
         i++, next++) {
        stated_size size = look_at_size(d, NULL, next, (size_t)(t->end - next));
        if (!size.width)
            continue;
        if (size.width * size.height >= d->picture.width * d->picture.height &&
            !find_marker(t, "MPF"))
            return refuse_several(d, "JPEG files joined together");
        d->found.has_companions = true;
    }
    return true;
}

static bool transcode(transcoder *t) {
    decoder *d = t->decoder;
    if (setjmp(t->escape))
        return false;
    jpeg_create_decompress(&t->in);
    jpeg_create_compress(&t->out);
    t->in.progress = &t->progress;
    t->out.dest = &t->destination;
    t->in.src = &t->source;
    jpeg_save_markers(&t->in, EXIF_MARKER, UINT16_MAX);
    jpeg_save_markers(&t->in, MULTI_PICTURE_MARKER, sizeof "MPF" + 1);
    jpeg_read_header(&t->in, TRUE);
    if (t->in.data_precision != 8)
        refuse(t, "its samples have more than 8 bits" CONVERT_HINT);
    if (t->in.arith_code) /* Nothing shows where such data are missing. */
        refuse(t, "arithmetic coding is not supported" CONVERT_HINT);
    if (!decoder_begin(d, t->in.image_width, t->in.image_height, UINT8_MAX))
        return false;
    jvirt_barray_ptr *coefficients = jpeg_read_coefficients(&t->in);
    if (!has_every_scan(t))
        refuse(t, "some of its scans are missing");
    d->orientation = exif_orientation(d, find_marker(t, "Exif"));
    jpeg_copy_critical_parameters(&t->in, &t->out);
    jpeg_write_coefficients(&t->out, coefficients);
    jpeg_finish_compress(&t->out);
    return check_what_follows(t);
}

static bool decode_bytes(decoder *d, const uint8_t *bytes, size_t n_bytes) {
    transcoder t = {d,
                    .progress.progress_monitor = count_scans,
                    .unread = bytes,
                    .end = bytes + n_bytes,
                    .source = {.init_source = do_nothing,
                               .fill_input_buffer = read_on,
                               .skip_input_data = skip,
                               .resync_to_restart = jpeg_resync_to_restart,
                               .term_source = do_nothing},
                    .destination = {.init_destination = make_room,
                                    .empty_output_buffer = make_more_room,
                                    .term_destination = count_written}};
    t.in.err = t.out.err = jpeg_std_error(&t.errors);
    t.in.client_data = t.out.client_data = &t;
    t.errors.error_exit = stop_at_error;
    t.errors.emit_message = judge_warning;
    bool is_read = transcode(&t);
    jpeg_destroy_compress(&t.out);
    jpeg_destroy_decompress(&t.in);
    return is_read && decode_with_stb(d, t.plain.items, t.plain.count);
}

/* A first look at the header alone refuses a huge picture before its file is read. */
bool decode_jpeg(decoder *d) {
    stated_size size = look_at_size(d, d->file, NULL, 0);
    if (size.width * size.height > MAX_PIXELS)
        return decoder_begin(d, size.width, size.height, UINT8_MAX);
    rewind(d->file);
    return decode_whole_file(d, decode_bytes);
}
