/* Pictures, as 8-bit grey: Rec. 601 of the stored samples, rounded once. */
#ifndef STOCHSIM_PICTURES_H
#define STOCHSIM_PICTURES_H

#include "options.h"

STOCHSIM_BEGIN

typedef struct {
    size_t width, height;
    uint8_t *pixels; /* Row by row, with no gaps. */
} stochsim_picture;

/* A mask with a bit for each pixel. Pixel y * width + x is that bit of `words`, counted from the
 * lowest bit of the first word, with no gaps between rows. */
typedef struct {
    size_t width, height;
    uint32_t *words;
} stochsim_packed_mask;

/* Reads a PNG, JPEG, TIFF, BMP or PNM file that holds one picture. The options may be NULL. With
 * their `colour`, a picture is its red, green and blue planes, one below the other, here and in a
 * filter's frames and results. Free it with stochsim_picture_free, which leaves its size. */
stochsim_status stochsim_read_picture(const char *path, const stochsim_options *options,
                                      stochsim_picture *picture, stochsim_error *error);
void stochsim_picture_free(stochsim_picture *picture);

STOCHSIM_END
#endif
