/* Reads pictures of any format. */
#ifndef APPS_IMAGE_H
#define APPS_IMAGE_H

#include "apps/io/pictures/picture.h"
#include "sim/support/files.h"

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
