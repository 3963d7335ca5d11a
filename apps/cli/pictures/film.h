/* The file of --video. Like any output, it appears whole or not at all. All of these die on
 * failure. */
#ifndef APPS_FILM_H
#define APPS_FILM_H

#include "apps/cli/base/output.h"
#include "apps/cli/given_frames.h"

typedef struct {
    output *out; /* NULL without --video. */
    ffmpeg_run encoder;
    size_t width, height;
} film;

film film_open(const arguments *args, const given_frames *given);
/* A PNG file, and its size. */
void film_add(film *f, file_contents png, size_t width, size_t height);
void film_finish(film *f);

#endif
