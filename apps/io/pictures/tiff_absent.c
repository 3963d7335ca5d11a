#include "apps/io/pictures/decoder.h"

bool decode_tiff(decoder *d) {
    return REFUSE(d->error, "this build has no TIFF support (libtiff)" CONVERT_HINT);
}
