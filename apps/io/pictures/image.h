/* Pictures as 8-bit grey: Rec. 601 of the stored samples, rounded once. */
#ifndef APPS_IMAGE_H
#define APPS_IMAGE_H

#include "apps/base/base.h"

enum { MAX_PIXELS = 1 << 28 };

typedef struct {
    size_t width, height;
    uint8_t *pixels;
    bool is_dim; /* A 16-bit file that uses only its low 12 bits. */
} image;

image image_new(size_t width, size_t height);
void image_free(image *picture);

/* Reads the picture that starts here. A white level other than 0 stands in for the largest value
 * of samples deeper than 8 bits. From a pipe, only PNM and PNG can be read. Errors do not name the
 * file. */
bool image_read(FILE *file, bool is_pipe, uint32_t white_level, image *picture,
                stochsim_error *error);
bool image_load(const char *path, uint32_t white_level, image *picture, stochsim_error *error);
/* Writes a PNG file, or dies. */
void image_save(const image *picture, const char *path);

#endif
