#include "apps/io/saving.h"

#include "apps/base/output.h"
#include "sim/support/pool.h"

#include <png.h>
#include <stdlib.h>
#include <zlib.h>

enum { MOST_PICTURES = 256, MOST_BYTES = 48 << 20 };

typedef struct {
    chore writing;
    image picture;
    char *path;
} unwritten;

static thread_pool pool = IDLE_POOL;
static unwritten ring[MOST_PICTURES];
static size_t n_begun, n_finished, n_bytes;

static void stop_writing(png_structp png, png_const_charp message) {
    const output *out = png_get_error_ptr(png);
    output_check(out);
    die("%s: cannot write: %s", out->path, message);
}

void image_save(const image *picture, const char *path) {
    output *out = output_open(path);
    png_structp png =
        present(png_create_write_struct(PNG_LIBPNG_VER_STRING, out, stop_writing, NULL));
    png_infop info = present(png_create_info_struct(png));
    png_init_io(png, out->file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Masks are runs and stochastic pictures are noise, so a search for matches gains little. */
    png_set_filter(png, 0, PNG_FILTER_SUB);
    png_set_compression_strategy(png, Z_RLE);
    png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height, 8,
                 PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (size_t y = 0; y < picture->height; y++)
        png_write_row(png, picture->pixels + y * picture->width);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    output_finish(out);
}

static void write_picture(void *context) {
    unwritten *u = context;
    image_save(&u->picture, u->path);
    stochsim_picture_free(&u->picture);
    free(u->path);
}

static void finish_oldest(void) {
    unwritten *u = &ring[n_finished++ % MOST_PICTURES];
    pool_wait(&pool, &u->writing);
    n_bytes -= u->picture.width * u->picture.height;
}

void start_saving(unsigned n_threads) {
    pool_start(&pool, n_threads);
}

void save_later(image *picture, char *path) {
    while (n_begun - n_finished == MOST_PICTURES || n_bytes > MOST_BYTES)
        finish_oldest();
    unwritten *u = &ring[n_begun++ % MOST_PICTURES];
    u->picture = *picture;
    u->path = path;
    n_bytes += picture->width * picture->height;
    picture->pixels = NULL;
    pool_submit(&pool, &u->writing, write_picture, u);
}

void finish_saving(void) {
    while (n_finished < n_begun)
        finish_oldest();
}
