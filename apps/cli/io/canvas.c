#include "apps/cli/io/canvas.h"

#include "apps/cli/base/base.h"

#include <stb_easy_font.h>
#include <stdlib.h>
#include <string.h>

image canvas_new(size_t width, size_t height) {
    image canvas = image_new(width, height);
    memset(present(canvas.pixels), PAPER, width * height);
    return canvas;
}

size_t shrunk(size_t size, size_t factor) {
    return (size + factor - 1) / factor;
}

static void set_canvas_pixel(image *canvas, size_t x, size_t y, uint8_t level) {
    if (x < canvas->width && y < canvas->height)
        canvas->pixels[y * canvas->width + x] = level;
}

/* Takes every nth pixel. Averaging would smooth away the noise that a sheet is there to show. */
void canvas_draw(image *canvas, size_t left, size_t top, const image *picture,
                 size_t shrink_factor) {
    for (size_t y = 0; y < picture->height; y += shrink_factor)
        for (size_t x = 0; x < picture->width; x += shrink_factor)
            set_canvas_pixel(canvas, left + x / shrink_factor, top + y / shrink_factor,
                             picture->pixels[y * picture->width + x]);
}

static char *printable(const char *text) {
    char *copy = format_text("%s", text);
    for (char *c = copy; *c; c++)
        if ((unsigned char)*c < ' ' || (unsigned char)*c > '~')
            *c = '?';
    return copy;
}

size_t text_width(const char *text) {
    char *copy = printable(text);
    size_t width = (size_t)stb_easy_font_width(copy);
    free(copy);
    return width;
}

void canvas_write(image *canvas, size_t left, size_t top, const char *text) {
    enum { MOST_STROKES_IN_A_LETTER = 16 };
    typedef struct {
        float x, y, z;
        uint8_t colour[4];
    } corner;
    char *copy = printable(text);
    size_t n_corners = strlen(copy) * MOST_STROKES_IN_A_LETTER * 4;
    corner *corners = NEW(corner, n_corners);
    int n_strokes =
        stb_easy_font_print(0, 0, copy, NULL, corners, (int)(n_corners * sizeof *corners));
    for (const corner *c = corners; n_strokes-- > 0; c += 4)
        for (size_t y = (size_t)c[0].y; y < (size_t)c[2].y; y++)
            for (size_t x = (size_t)c[0].x; x < (size_t)c[2].x; x++)
                set_canvas_pixel(canvas, left + x, top + y, 0);
    free(corners);
    free(copy);
}
