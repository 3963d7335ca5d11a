/* Draws pictures and labels on a grey page. */
#ifndef APPS_CANVAS_H
#define APPS_CANVAS_H

#include "apps/lib/pictures/image.h"

/* The paper is grey, so that an all-white mask shows. */
enum { LINE_HEIGHT = 12, PAPER = 215 };

image canvas_new(size_t width, size_t height);
/* The size of a picture that is shrunk by a whole factor. */
size_t shrunk(size_t size, size_t factor);
/* Both cut off what does not fit. Characters outside ASCII show as question marks. */
void canvas_draw(image *canvas, size_t left, size_t top, const image *picture,
                 size_t shrink_factor);
void canvas_write(image *canvas, size_t left, size_t top, const char *text);
size_t text_width(const char *text);

#endif
