#include "apps/jobs/models.h"

#include <math.h>
#include <stdlib.h>

enum { N_LEVELS = 256 };

static void frame_difference(const image *frames, const double *params, uint8_t *result) {
    const uint8_t *current = frames[0].pixels, *previous = frames[1].pixels;
    uint8_t threshold = (uint8_t)params[0];
    for (size_t i = 0, n_pixels = frames[0].width * frames[0].height; i < n_pixels; i++)
        result[i] =
            (uint8_t)(MAX(current[i], previous[i]) - MIN(current[i], previous[i])) > threshold
                ? MOVING
                : 0;
}

static void kernel_density(const image *frames, const double *params, uint8_t *result) {
    double kernel[N_LEVELS];
    size_t history = (size_t)params[0];
    for (int distance = 0; distance < N_LEVELS; distance++)
        kernel[distance] = exp(-4.0 * distance / N_LEVELS);
    for (size_t i = 0; i < frames[0].width * frames[0].height; i++) {
        double total = 0;
        for (size_t age = 1; age <= history; age++)
            total += kernel[abs(frames[0].pixels[i] - frames[age].pixels[i])];
        result[i] = total / params[0] < params[1] ? MOVING : 0;
    }
}

static void roberts(const image *frames, const double *params, uint8_t *result) {
    (void)params;
    const image *p = &frames[0];
    for (size_t y = 0; y < p->height; y++)
        for (size_t x = 0; x < p->width; x++)
            *result++ = (uint8_t)((abs(neighbour(p, x, y, 0, 0) - neighbour(p, x, y, 1, 1)) +
                                   abs(neighbour(p, x, y, 1, 0) - neighbour(p, x, y, 0, 1)) + 1) /
                                  2);
}

/* The largest level that five of the nine reach, found bit by bit. */
static void median(const image *frames, const double *params, uint8_t *result) {
    (void)params;
    for (size_t y = 0; y < frames[0].height; y++) {
        for (size_t x = 0; x < frames[0].width; x++) {
            int window[9], level = 0;
            for (int i = 0; i < 9; i++)
                window[i] = neighbour(&frames[0], x, y, i % 3 - 1, i / 3 - 1);
            for (int bit = N_LEVELS / 2; bit; bit /= 2) {
                int n_reaching = 0;
                for (int i = 0; i < 9; i++)
                    n_reaching += window[i] >= level + bit;
                level += n_reaching >= 5 ? bit : 0;
            }
            *result++ = (uint8_t)level;
        }
    }
}

static void map_levels(const image *picture, const uint8_t *levels, uint8_t *result) {
    for (size_t i = 0; i < picture->width * picture->height; i++)
        result[i] = levels[picture->pixels[i]];
}

static void stretch_contrast(const image *frames, const double *params, uint8_t *result) {
    uint8_t levels[N_LEVELS];
    for (int level = 0; level < N_LEVELS; level++)
        levels[level] = grey_of(((double)level / N_LEVELS - params[0]) / (params[1] - params[0]));
    map_levels(&frames[0], levels, result);
}

static void correct_gamma(const image *frames, const double *params, uint8_t *result) {
    uint8_t levels[N_LEVELS];
    for (int level = 0; level < N_LEVELS; level++)
        levels[level] = grey_of(pow((double)level / N_LEVELS, params[0]));
    map_levels(&frames[0], levels, result);
}

const exact_model FRAME_DIFFERENCE = {"frame-difference", {"threshold"}, frame_difference, true};
const exact_model KERNEL_DENSITY = {"kernel-density", {"history", "density"}, kernel_density, true};
const exact_model ROBERTS = {"roberts", {NULL}, roberts, false};
const exact_model MEDIAN = {"median", {NULL}, median, false};
const exact_model CONTRAST = {"contrast", {"low", "high"}, stretch_contrast, false};
const exact_model GAMMA = {"gamma", {"exponent"}, correct_gamma, false};
