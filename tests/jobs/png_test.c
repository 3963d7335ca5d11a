#include "apps/lib/pictures/plain_png.h"
#include "tests/support.h"

#include <stdlib.h>
#include <string.h>

/* About one address in a thousand once changed the bytes. The blocks that are kept move the packer.
 */
Test(png, equal_pictures_give_equal_bytes_at_any_address) {
    enum { WIDTH = 21, HEIGHT = 13, N_TRIES = 20000 };
    uint8_t pixels[WIDTH * HEIGHT];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = scatter(i, 0) % 2 ? UINT8_MAX : 0;
    file_contents *files = test_alloc(N_TRIES, sizeof *files);
    size_t n_different = 0;
    for (size_t i = 0; i < N_TRIES; i++) {
        files[i] = encode_png(&(image){WIDTH, HEIGHT, pixels}, 1);
        n_different += files[i].n_bytes != files->n_bytes ||
                       memcmp(files[i].bytes, files->bytes, files->n_bytes) != 0;
    }
    cr_expect_eq(n_different, 0);
    for (size_t i = 0; i < N_TRIES; i++)
        free(files[i].bytes);
}
