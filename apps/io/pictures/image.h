/* Reads pictures of any format. */
#ifndef APPS_IMAGE_H
#define APPS_IMAGE_H

#include "sim/support/files.h"

enum { MAX_PIXELS = 1 << 28 };

typedef stochsim_picture image;

/* Black. Its pixels are NULL if memory has run out. */
image image_new(size_t width, size_t height);

typedef struct {
    uint32_t white_level; /* Unless 0, it stands in for the largest value of samples deeper than 8
                             bits. */
    bool is_dim;          /* Set for a 16-bit file that uses only its low 12 bits. */
} sample_levels;

void describe_dim_picture(const char *name, stochsim_error *note);

/* Reads the picture that starts here. From a pipe, only PNM and PNG can be read. Errors do not name
 * the file. */
stochsim_status image_read(FILE *file, bool is_pipe, sample_levels *levels, image *picture,
                           stochsim_error *error);
/* These errors do. */
stochsim_status image_load(const char *path, sample_levels *levels, image *picture,
                           stochsim_error *error);

#endif
