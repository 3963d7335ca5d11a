/* Tells formats apart by their contents, and turns their pictures upright. */
#include "apps/io/pictures/image.h"

#include "apps/io/pictures/plain_png.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool turn_upright(image *picture, unsigned orientation) {
    if (orientation < 2 || orientation > 8)
        return true;
    size_t width = picture->width, height = picture->height;
    bool swaps = orientation >= 5;
    bool flips_x = orientation == 2 || orientation == 3 || orientation >= 7;
    bool flips_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    image upright = swaps ? image_new(height, width) : image_new(width, height);
    for (size_t y = 0; upright.pixels && y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            size_t u = flips_x ? width - 1 - x : x, v = flips_y ? height - 1 - y : y;
            upright.pixels[swaps ? u * height + v : v * width + u] = picture->pixels[y * width + x];
        }
    }
    stochsim_picture_free(picture);
    *picture = upright;
    return upright.pixels;
}

/* On failure, the file is where it was: after its first two bytes. */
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

static bool decode(decoder *d, bool is_pipe) {
    int first = getc(d->file), second = getc(d->file);
    if (first == EOF)
        return REFUSE(d->error, "%s", ferror(d->file) ? strerror(errno) : "the file is empty");
    if (first == 'P' && second >= '1' && second <= '6')
        return decode_pnm(d, second - '0');
    if (first == 0x89 && second == 'P')
        return (!is_pipe && decode_png_quickly(d)) || decode_png(d);
    if (is_pipe || fseek(d->file, 0, SEEK_SET) != 0)
        return REFUSE(d->error, "a pipe must carry PGM, PPM or PNG pictures, as from ffmpeg -i "
                                "clip.mp4 -f image2pipe -c:v pgm -");
    if (first == 0xff && second == 0xd8)
        return decode_jpeg(d);
    if (first == 'B' && second == 'M')
        return decode_bmp(d);
    if (first == second && (first == 'I' || first == 'M'))
        return decode_tiff(d);
    return REFUSE(d->error,
                  "not a PNG, JPEG, TIFF, BMP or PNM picture" CONVERT_HINT
                  " (for video: ffmpeg -i FILE -f image2pipe -c:v pgm - | stochsim segment -)");
}

stochsim_status image_read(FILE *file, bool is_pipe, sample_levels *levels, image *picture,
                           stochsim_error *error) {
    decoder d = {.file = file, .white_level = levels->white_level, .error = error};
    stochsim_status status = decode(&d, is_pipe) ? STOCHSIM_OK : STOCHSIM_INVALID;
    if (d.memory.failed || (status == STOCHSIM_OK && !turn_upright(&d.picture, d.orientation)))
        status = NO_MEMORY(error);
    if (status != STOCHSIM_OK)
        stochsim_picture_free(&d.picture);
    arena_free(&d.memory);
    *picture = d.picture;
    levels->is_dim =
        d.full_scale == UINT16_MAX && !d.white_level && d.brightest && d.brightest < 1U << 12;
    return status;
}

void describe_dim_picture(const char *name, stochsim_error *note) {
    describe_error(note,
                   "%.800s is 16-bit but uses 12 bits or fewer, so it reads as nearly black; "
                   "--white-level 4095 rescales 12-bit data",
                   name);
}

/* A PNM file may hold several pictures, and to read only the first would hide the rest. */
static bool has_another_picture(FILE *file) {
    int c = getc(file);
    while (isspace(c))
        c = getc(file);
    return c == 'P' && isdigit(getc(file));
}

static stochsim_status read_only_picture(FILE *file, const char *path, sample_levels *levels,
                                         image *picture, stochsim_error *error) {
    bool is_pnm = ungetc(getc(file), file) == 'P';
    stochsim_status status = image_read(file, false, levels, picture, error);
    if (status == STOCHSIM_OK && is_pnm && has_another_picture(file)) {
        stochsim_picture_free(picture);
        return INVALID(error, "the file holds several pictures; give - as the frames, and the file "
                              "as standard input");
    }
    char start[256] = "";
    size_t n_bytes = status == STOCHSIM_INVALID && fseek(file, 0, SEEK_SET) == 0
                         ? fread(start, 1, sizeof start - 1, file)
                         : 0;
    if (foreign_kind(path, start, n_bytes))
        describe_error(error, "this is %s, not a picture", foreign_kind(path, start, n_bytes));
    return status;
}

stochsim_status image_load(const char *path, sample_levels *levels, image *picture,
                           stochsim_error *error) {
    *picture = (image){0};
    FILE *file = fopen(path, "re");
    if (!file)
        return INVALID(error, "%s: %s", path, strerror(errno));
    stochsim_error cause;
    stochsim_status status = read_only_picture(file, path, levels, picture, &cause);
    fclose(file);
    return status == STOCHSIM_OK ? status : FAIL(error, status, "%s: %s", path, cause.message);
}

stochsim_status stochsim_read_picture(const char *path, const stochsim_options *options,
                                      stochsim_picture *picture, stochsim_error *error) {
    sample_levels levels = {
        .white_level = options ? (uint32_t)stochsim_options_whole(options, "white-level") : 0};
    return image_load(path, &levels, picture, error);
}
