/* Tells formats apart by their contents, and turns their pictures upright. */
#include "apps/lib/pictures/image.h"

#include "apps/lib/pictures/plain_png.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool turn_upright(image *picture, size_t n_planes, unsigned orientation) {
    if (orientation < 2 || orientation > 8 || !picture->pixels)
        return true;
    size_t width = picture->width, height = picture->height / n_planes;
    bool swaps = orientation >= 5;
    bool flips_x = orientation == 2 || orientation == 3 || orientation >= 7;
    bool flips_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    image upright =
        swaps ? image_to_fill(height, width * n_planes) : image_to_fill(width, picture->height);
    for (size_t row = 0; upright.pixels && row < picture->height; row++) {
        uint8_t *plane = plane_of(&upright, row / height, n_planes).pixels;
        size_t y = row % height;
        for (size_t x = 0; x < width; x++) {
            size_t u = flips_x ? width - 1 - x : x, v = flips_y ? height - 1 - y : y;
            plane[swaps ? u * height + v : v * width + u] = picture->pixels[row * width + x];
        }
    }
    stochsim_picture_free(picture);
    *picture = upright;
    return upright.pixels;
}

/* On failure, this puts the file back to just after its first two bytes. */
static bool decode_png_quickly(decoder *d) {
    enum { MOST_MEGABYTES = 64 };
    struct stat info;
    file_contents file = {0};
    if (fstat(fileno(d->file), &info) != 0 || !S_ISREG(info.st_mode))
        return false;
    rewind(d->file);
    bool is_read = read_rest(d->file, MOST_MEGABYTES, &file, NULL) == STOCHSIM_OK &&
                   decode_plain_png(d, (const uint8_t *)file.bytes, file.n_bytes);
    free(file.bytes);
    if (!is_read)
        fseek(d->file, 2, SEEK_SET);
    return is_read;
}

static bool decode_any_format(decoder *d, bool is_pipe) {
    int first = getc(d->file), second = getc(d->file);
    if (first == EOF)
        return REFUSE(d->error, "%s", ferror(d->file) ? strerror(errno) : "the file is empty");
    if (first == 'P' && second >= '1' && second <= '6')
        return decode_pnm(d, second - '0');
    if (first == 0x89 && second == 'P')
        return (!is_pipe && decode_png_quickly(d)) || decode_png(d);
    if (is_pipe || fseek(d->file, 0, SEEK_SET) != 0)
        return REFUSE(d->error,
                      "a pipe must carry PGM, PPM or PNG pictures, as from " PIPE_FROM_FFMPEG);
    if (first == 0xff && second == 0xd8)
        return decode_jpeg(d);
    if (first == 'B' && second == 'M')
        return decode_bmp(d);
    if (first == second && (first == 'I' || first == 'M'))
        return decode_tiff(d);
    d->found.may_be_video = true;
    return REFUSE(d->error, "not a PNG, JPEG, TIFF, BMP or PNM picture" CONVERT_HINT);
}

/* To read only the first of several pictures would hide the rest. */
static bool check_for_another(decoder *d, int first_byte) {
    int c = getc(d->file);
    while (isspace(c))
        c = getc(d->file);
    if (first_byte == 'P' && c == 'P' && isdigit(getc(d->file)))
        return REFUSE(d->error, "the file holds several pictures; give - as the frames, and the "
                                "file as standard input");
    if (first_byte == 0x89 && c == 0x89 && getc(d->file) == 'P')
        return refuse_several(d, "PNG files joined together");
    return true;
}

stochsim_status image_read(FILE *file, bool is_pipe, picture_request request, picture_found *found,
                           stochsim_error *error) {
    decoder d = {file, request, .error = error};
    int first_byte = ungetc(getc(file), file);
    bool is_read = decode_any_format(&d, is_pipe) && (is_pipe || check_for_another(&d, first_byte));
    stochsim_status status = is_read ? STOCHSIM_OK : STOCHSIM_INVALID;
    if (d.memory.failed || (is_read && (!turn_upright(&d.picture, 1, d.orientation) ||
                                        !turn_upright(&d.found.colours, N_COLOURS, d.orientation))))
        status = NO_MEMORY(error);
    if (status != STOCHSIM_OK) {
        stochsim_picture_free(&d.picture);
        stochsim_picture_free(&d.found.colours);
    }
    arena_free(&d.memory);
    *found = d.found;
    found->grey = d.picture;
    return status;
}

static void describe_foreign_file(FILE *file, const char *path, picture_found *found,
                                  stochsim_error *error) {
    char start[256] = "";
    size_t n_bytes = fseek(file, 0, SEEK_SET) == 0 ? fread(start, 1, sizeof start - 1, file) : 0;
    const char *kind = foreign_kind(path, start, n_bytes);
    found->may_be_video &= !kind;
    if (kind)
        describe_error(error, "this is %s, not a picture", kind);
}

stochsim_status image_load(const char *path, picture_request request, picture_found *found,
                           stochsim_error *error) {
    *found = (picture_found){0};
    FILE *file = fopen(path, "re");
    if (!file)
        return INVALID(error, "%s: %s", path, strerror(errno));
    stochsim_error cause;
    stochsim_status status = image_read(file, false, request, found, &cause);
    if (status == STOCHSIM_INVALID)
        describe_foreign_file(file, path, found, &cause);
    fclose(file);
    return status == STOCHSIM_OK ? status : FAIL(error, status, "%s: %s", path, cause.message);
}

image take_wanted_picture(picture_found *found) {
    if (!found->colours.pixels)
        return found->grey;
    stochsim_picture_free(&found->grey);
    return found->colours;
}

stochsim_status stochsim_read_picture(const char *path, const stochsim_options *options,
                                      stochsim_picture *picture, stochsim_error *error) {
    picture_request request = {.wants_colours =
                                   options && stochsim_options_whole(options, "colour")};
    picture_found found;
    *picture = (image){0};
    TRY(levels_from(options, &request.levels, error));
    TRY(image_load(path, request, &found, error));
    *picture = take_wanted_picture(&found);
    return STOCHSIM_OK;
}
