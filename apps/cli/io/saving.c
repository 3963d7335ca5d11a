#include "apps/cli/io/saving.h"

#include "apps/cli/base/output.h"
#include "apps/lib/pictures/plain_png.h"
#include "sim/support/pool.h"

#include <stdlib.h>

enum { MOST_TASKS = 256, BYTES_PER_THREAD = 4 << 20, FEWEST_BYTES = 48 << 20 };

static thread_pool pool = IDLE_POOL;
static struct {
    pool_task saving;
    size_t n_bytes;
} ring[MOST_TASKS];
static size_t n_begun, n_finished, n_held_bytes;

void save_bytes(file_contents contents, const char *path) {
    output *out = output_open(path);
    fwrite(contents.bytes, 1, contents.n_bytes, out->file);
    output_finish(out);
}

void image_save(const image *picture, size_t n_planes, const char *path) {
    file_contents png = encode_png(picture, n_planes);
    present(png.bytes);
    save_bytes(png, path);
    free(png.bytes);
}

static void finish_oldest(void) {
    size_t place = n_finished++ % MOST_TASKS;
    pool_wait(&pool, &ring[place].saving);
    n_held_bytes -= ring[place].n_bytes;
}

void start_saving(unsigned n_threads) {
    pool_start(&pool, n_threads);
}

void do_later(void (*work)(void *context), void *context, size_t n_bytes) {
    size_t most_bytes = MAX((size_t)pool.n_threads * BYTES_PER_THREAD, FEWEST_BYTES);
    while (n_begun - n_finished == MOST_TASKS || n_held_bytes > most_bytes)
        finish_oldest();
    size_t place = n_begun++ % MOST_TASKS;
    ring[place].n_bytes = n_bytes;
    n_held_bytes += n_bytes;
    pool_submit(&pool, &ring[place].saving, work, context);
}

typedef struct {
    image picture;
    size_t n_planes;
    char *path;
} queued_picture;

static void save_queued_picture(void *context) {
    queued_picture *queued = context;
    image_save(&queued->picture, queued->n_planes, queued->path);
    stochsim_picture_free(&queued->picture);
    free(queued->path);
    free(queued);
}

void save_later(image *picture, size_t n_planes, char *path) {
    queued_picture *queued = NEW(queued_picture, 1);
    *queued = (queued_picture){*picture, .n_planes = n_planes};
    queued->path = path;
    picture->pixels = NULL;
    do_later(save_queued_picture, queued, picture->width * picture->height);
}

void finish_saving(void) {
    while (n_finished < n_begun)
        finish_oldest();
}
