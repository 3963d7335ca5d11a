/* The input is a stream of PNM pictures. */
#include "apps/io/pictures/image.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    stochsim_error error;
    image picture;
    FILE *file = present(fmemopen((void *)bytes, n_bytes, "r"));
    while (ungetc(getc(file), file) == 'P' &&
           image_read(file, true, &(sample_levels){.white_level = n_bytes % 2 ? 4095 : 0}, &picture,
                      &error) == STOCHSIM_OK) {
        /* No pixel may be made up: a byte holds eight at most. */
        EXPECT(picture.pixels && picture.width * picture.height <= 8 * n_bytes);
        stochsim_picture_free(&picture);
    }
    fclose(file);
    return 0;
}
