/* A picture in 8-bit grey. */
#ifndef APPS_PICTURE_H
#define APPS_PICTURE_H

#include "sim/support/support.h"

enum { MAX_PIXELS = 1 << 28 };

typedef stochsim_picture image;

/* A picture in colour is its red, green and blue planes, one below the other. */
enum { N_COLOURS = 3 };

static inline image plane_of(const image *picture, size_t plane, size_t n_planes) {
    size_t height = picture->height / n_planes;
    return (image){picture->width, height, picture->pixels + plane * picture->width * height};
}

/* Returns a black picture. Its pixels are NULL if memory has run out. */
image image_new(size_t width, size_t height);
/* Does the same, but leaves the pixels unset for the caller to fill. */
image image_to_fill(size_t width, size_t height);

#endif
