/* Writes pictures while other work goes on. */
#ifndef APPS_SAVING_H
#define APPS_SAVING_H

#include "apps/io/pictures/image.h"

/* Writes a PNG file now, or dies. */
void image_save(const image *picture, size_t n_planes, const char *path);

void start_saving(unsigned n_threads);
/* Takes over the pixels and the path. Waits while too many pictures are unwritten. */
void save_later(image *picture, size_t n_planes, char *path);
void finish_saving(void);

#endif
