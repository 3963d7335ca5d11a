#include "apps/io/saving.h"

#include "apps/base/output.h"
#include "apps/io/pictures/plain_png.h"
#include "sim/support/pool.h"

#include <stdlib.h>

enum { MOST_PICTURES = 256, MOST_BYTES = 48 << 20 };

typedef struct {
    chore writing;
    image picture;
    size_t n_planes;
    char *path;
} unwritten;

static thread_pool pool = IDLE_POOL;
static unwritten ring[MOST_PICTURES];
static size_t n_begun, n_finished, n_bytes;

void image_save(const image *picture, size_t n_planes, const char *path) {
    file_contents png = encode_png(picture, n_planes);
    present(png.bytes);
    output *out = output_open(path);
    fwrite(png.bytes, 1, png.n_bytes, out->file);
    output_finish(out);
    free(png.bytes);
}

static void write_picture(void *context) {
    unwritten *u = context;
    image_save(&u->picture, u->n_planes, u->path);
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

void save_later(image *picture, size_t n_planes, char *path) {
    while (n_begun - n_finished == MOST_PICTURES || n_bytes > MOST_BYTES)
        finish_oldest();
    unwritten *u = &ring[n_begun++ % MOST_PICTURES];
    u->picture = *picture;
    u->n_planes = n_planes;
    u->path = path;
    n_bytes += picture->width * picture->height;
    picture->pixels = NULL;
    pool_submit(&pool, &u->writing, write_picture, u);
}

void finish_saving(void) {
    while (n_finished < n_begun)
        finish_oldest();
}
