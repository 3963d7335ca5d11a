#include "apps/lib/pictures/through_stb.h"

#include <stb_image.h>
#include <stdlib.h>

enum { MOST_MEGABYTES = 2047 };

bool decode_with_stb(decoder *d, const uint8_t *bytes, size_t n_bytes) {
    int width = 0, height = 0, n_channels = 0;
    uint8_t *samples = stbi_load_from_memory(bytes, (int)n_bytes, &width, &height, &n_channels, 0);
    bool is_read =
        samples && (size_t)width == d->picture.width && (size_t)height == d->picture.height;
    for (size_t y = 0; is_read && y < d->picture.height; y++)
        decoder_put_bytes(d, y, samples + y * d->picture.width * (size_t)n_channels,
                          (size_t)n_channels);
    stbi_image_free(samples);
    return is_read || REFUSE(d->error, "cannot read this picture: %s" CONVERT_HINT,
                             samples ? "its sizes disagree" : stbi_failure_reason());
}

bool decode_whole_file(decoder *d,
                       bool (*decode_bytes)(decoder *d, const uint8_t *bytes, size_t n_bytes)) {
    file_contents file;
    stochsim_status status = read_rest(d->file, MOST_MEGABYTES, &file, d->error);
    d->memory.failed |= status == STOCHSIM_NO_MEMORY;
    if (status != STOCHSIM_OK)
        return false;
    bool is_read = decode_bytes(d, (const uint8_t *)file.bytes, file.n_bytes);
    free(file.bytes);
    return is_read;
}
