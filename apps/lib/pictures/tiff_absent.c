#include "apps/lib/pictures/decoder.h"

bool tiff_each_page(FILE *file, page_visitor *visit, void *context, stochsim_error *error) {
    (void)file, (void)visit, (void)context;
    return REFUSE(error, "this build has no TIFF support (libtiff)" CONVERT_HINT);
}

bool decode_tiff(decoder *d) {
    return tiff_each_page(d->file, NULL, NULL, d->error);
}
