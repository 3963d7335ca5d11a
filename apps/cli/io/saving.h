/* Writes pictures while other work goes on. */
#ifndef APPS_SAVING_H
#define APPS_SAVING_H

#include "apps/lib/pictures/image.h"

/* Both write a file at once, or die. */
void save_bytes(file_contents contents, const char *path);
void image_save(const image *picture, size_t n_planes, const char *path);

void start_saving(unsigned n_threads);
/* Gives work to the saving threads. Waits while too many bytes are held by earlier work. */
void do_later(void (*work)(void *context), void *context, size_t n_bytes);
/* Saves the picture on one of those threads, and then frees its pixels and the path. */
void save_later(image *picture, size_t n_planes, char *path);
/* Waits until all that work is done. */
void finish_saving(void);

#endif
