/* The formats whose pixels stb_image makes, as in release 1.0. Other JPEG decoders round otherwise.
 */
#ifndef APPS_THROUGH_STB_H
#define APPS_THROUGH_STB_H

#include "apps/lib/pictures/decoder.h"

bool decode_whole_file(decoder *d,
                       bool (*decode_bytes)(decoder *d, const uint8_t *bytes, size_t n_bytes));
/* After decoder_begin. A JPEG must be libjpeg's own, as a bad table makes stb_image overrun it. */
bool decode_with_stb(decoder *d, const uint8_t *bytes, size_t n_bytes);

#endif
