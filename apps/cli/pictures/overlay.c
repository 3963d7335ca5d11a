#include "apps/cli/pictures/overlay.h"

/* Blue, vermilion and yellow stay apart for colour-blind readers. */
static const uint8_t FOUND[] = {0, 114, 178}, FALSE_POSITIVE[] = {213, 94, 0},
                     MISSED[] = {240, 228, 66}, UNSCORED[] = {255, 255, 255};

/* Returns NULL where the frame is left as it is. */
static const uint8_t *tint_of(bool is_set, uint8_t wanted) {
    if (wanted == MOVING)
        return is_set ? FOUND : MISSED;
    if (!is_set)
        return NULL;
    return wanted <= TRUTH_SHADOW ? FALSE_POSITIVE : UNSCORED;
}

void draw_overlay(image *colours, const image *mask, const image *reference) {
    size_t n_pixels = mask->width * mask->height;
    for (size_t i = 0; i < n_pixels; i++) {
        const uint8_t *tint =
            tint_of(mask->pixels[i], reference->pixels ? reference->pixels[i] : TRUTH_UNKNOWN);
        for (size_t c = 0; tint && c < N_COLOURS; c++) {
            uint8_t *sample = &colours->pixels[c * n_pixels + i];
            *sample = (uint8_t)((*sample + 3 * tint[c]) / 4);
        }
    }
}
