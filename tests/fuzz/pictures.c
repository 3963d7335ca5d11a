/* The input is a picture's file. What our own reader of PNG accepts, libpng must read alike. */
#include "apps/lib/pictures/image.h"
#include "apps/lib/pictures/plain_png.h"
#include "tests/fuzz/fuzz.h"

#include <isa-l/crc.h>

/* A header may ask for gigabytes, which would take all the time. Here it gets no memory. */
/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*) */
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
    return "allocator_may_return_null=1:max_allocation_size_mb=32";
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

/* Otherwise no change would get past a chunk's checksum. */
static void mend_checksums(uint8_t *bytes, size_t n_bytes) {
    for (size_t at = 8; at + 12 <= n_bytes && !bytes[at] && !bytes[at + 1];) {
        size_t end = at + 8 + (size_t)(bytes[at + 2] << 8 | bytes[at + 3]);
        if (end + 4 > n_bytes)
            return;
        uint32_t checksum = crc32_gzip_refl(0, bytes + at + 4, end - at - 4);
        for (size_t i = 0; i < 4; i++)
            bytes[end + i] = (uint8_t)(checksum >> (24 - 8 * i));
        at = end + 4;
    }
}

static void free_found(picture_found *found) {
    stochsim_picture_free(&found->grey);
    stochsim_picture_free(&found->colours);
}

static void read_file(FILE *file, picture_request request) {
    stochsim_error error;
    picture_found found;
    rewind(file);
    if (image_read(file, false, request, &found, &error) == STOCHSIM_OK)
        EXPECT(found.grey.pixels && !found.colours.pixels == !request.wants_colours);
    free_found(&found);
}

static void compare_with_libpng(FILE *file, const uint8_t *bytes, size_t n_bytes) {
    stochsim_error error;
    decoder own = {.error = &error};
    picture_found found = {0};
    rewind(file);
    if (decode_plain_png(&own, bytes, n_bytes) &&
        image_read(file, true, own.request, &found, &error) == STOCHSIM_OK)
        EXPECT(found.grey.width == own.picture.width && found.grey.height == own.picture.height &&
               memcmp(found.grey.pixels, own.picture.pixels,
                      found.grey.width * found.grey.height) == 0);
    stochsim_picture_free(&own.picture);
    free_found(&found);
}

typedef LIST(uint64_t) page_list;

static void add_page(void *context, uint64_t page) {
    PUSH(*(page_list *)context, page);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    stochsim_error error;
    uint8_t *copy = (uint8_t *)as_text(bytes, n_bytes);
    if (*copy == 0x89)
        mend_checksums(copy, n_bytes);
    FILE *file = present(tmpfile());
    EXPECT(fwrite(copy, 1, n_bytes, file) == n_bytes && fflush(file) == 0);
    picture_request request = {{.black = n_bytes % 5 ? 0 : 100, .white = n_bytes % 2 ? 4095 : 0},
                               .wants_colours = n_bytes % 3};
    read_file(file, request);
    compare_with_libpng(file, copy, n_bytes);
    page_list pages = {0};
    if ((*copy == 'I' || *copy == 'M') && tiff_each_page(file, add_page, &pages, &error))
        EACH (page, pages) {
            request.page = *page;
            read_file(file, request);
        }
    free(pages.items);
    fclose(file);
    free(copy);
    return 0;
}
