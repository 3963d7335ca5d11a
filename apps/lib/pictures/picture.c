#include "apps/lib/pictures/picture.h"

#include <stdlib.h>

image image_new(size_t width, size_t height) {
    return (image){width, height, calloc(MAX(width * height, 1), 1)};
}

image image_to_fill(size_t width, size_t height) {
    return (image){width, height, malloc(MAX(width * height, 1))};
}

void stochsim_picture_free(image *picture) {
    free(picture->pixels);
    picture->pixels = NULL;
}
