/* The exact answers of the built-in image jobs. */
#ifndef APPS_MODELS_H
#define APPS_MODELS_H

#include "apps/lib/jobs/kept_values.h"
#include "apps/lib/jobs/true_mask.h"

enum { MAX_MODEL_PARAMS = 3 };

/* What a model reads, for one plane of one frame. */
typedef struct {
    const image *by_age; /* by_age[age] is the picture that many frames back. */
    uint32_t position;
    kept_code *kept; /* By kept value, then pixel. The model replaces them by the next frame's. */
} model_frame;

typedef struct {
    const char *name;
    const char *params[MAX_MODEL_PARAMS];
    void (*compute)(const model_frame *in, const double *params, uint8_t *result);
    bool is_mask;
} exact_model;

extern const exact_model FRAME_DIFFERENCE, KERNEL_DENSITY, LEARNT_BACKGROUND, ROBERTS, MEDIAN,
    CONTRAST, GAMMA;

/* A pixel's value is its grey level / 256, so this is round(256 value), held to 0..255. */
static inline uint8_t grey_of(double value) {
    double level = 256 * value + 0.5;
    return level >= UINT8_MAX ? UINT8_MAX : level > 0 ? (uint8_t)level : 0;
}

static inline uint32_t code_of_pixel(const stochsim_input *input, uint8_t level) {
    return input->is_mask_pixel ? level > INT8_MAX : level;
}

static inline uint8_t neighbour(const image *picture, size_t x, size_t y, long dx, long dy) {
    return picture->pixels[step_within(y, dy, picture->height) * picture->width +
                           step_within(x, dx, picture->width)];
}

#endif
