/* PNG files of 8-bit samples, through ISA-L. It packs five times as fast as the zlib behind libpng
 * and unpacks three times as fast, and on a GPU that sets the pace of a job. */
#ifndef APPS_PLAIN_PNG_H
#define APPS_PLAIN_PNG_H

#include "apps/lib/pictures/decoder.h"

/* Reads a sound file with one picture and nothing unusual. For any other it returns false, with no
 * message and no picture, and the caller then tries libpng. */
bool decode_plain_png(decoder *d, const uint8_t *bytes, size_t n_bytes);

/* One plane is grey, and three are colours. The bytes are NULL if memory has run out. */
file_contents encode_png(const image *picture, size_t n_planes);

enum { PNG_MARK_BYTES = 512 };
/* Says whether encode_png wrote a file, from its first PNG_MARK_BYTES bytes. The mark is a flush of
 * the compressed data after their first 8 bytes. Unlike a text chunk, it is lost when an editor
 * saves the picture again. */
bool has_our_mark(const uint8_t *bytes, size_t n_bytes);

#endif
