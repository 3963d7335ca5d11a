/* A picture in 8-bit grey. */
#ifndef APPS_PICTURE_H
#define APPS_PICTURE_H

#include "sim/support/support.h"

enum { MAX_PIXELS = 1 << 28 };

typedef stochsim_picture image;

/* Black. Its pixels are NULL if memory has run out. */
image image_new(size_t width, size_t height);
/* The same, for one whose every pixel is about to be set. */
image image_to_fill(size_t width, size_t height);

#endif
