/* The input is a stream of PNM pictures. */
#include "apps/lib/pictures/image.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    stochsim_error error;
    picture_found found;
    picture_request request = {{.white = n_bytes % 2 ? 4095 : 0}, .wants_colours = n_bytes % 3};
    FILE *file = present(fmemopen((void *)bytes, n_bytes, "r"));
    while (ungetc(getc(file), file) == 'P' &&
           image_read(file, true, request, &found, &error) == STOCHSIM_OK) {
        /* No pixel may be made up: a byte holds eight at most. */
        EXPECT(found.grey.pixels && found.grey.width * found.grey.height <= 8 * n_bytes);
        image picture = take_wanted_picture(&found);
        stochsim_picture_free(&picture);
    }
    fclose(file);
    return 0;
}
