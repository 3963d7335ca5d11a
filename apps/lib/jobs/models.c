#include "apps/lib/jobs/models.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N_LEVELS = 256 };

static void frame_difference(const model_frame *in, const double *params, uint8_t *result) {
    const image *frames = in->by_age;
    const uint8_t *current = frames[0].pixels, *previous = frames[1].pixels;
    uint8_t threshold = (uint8_t)params[0];
    for (size_t i = 0, n_pixels = frames[0].width * frames[0].height; i < n_pixels; i++)
        result[i] =
            (uint8_t)(MAX(current[i], previous[i]) - MIN(current[i], previous[i])) > threshold
                ? MOVING
                : 0;
}

static void kernel_density(const model_frame *in, const double *params, uint8_t *result) {
    const image *frames = in->by_age;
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

ALSO_FOR_AVX2 static void learn_background(const model_frame *in, const double *params,
                                           uint8_t *result) {
    const uint8_t *restrict current = in->by_age->pixels;
    kept_code *restrict levels = in->kept;
    unsigned fraction_bits = (unsigned)params[2] & 15;
    int threshold = (int)params[0], top = (N_LEVELS << fraction_bits) - 1;
    bool is_early = in->position < params[1];
    int still_step = (is_early ? 2 : 1) << fraction_bits, moving_step = is_early ? still_step : 1;
    for (size_t i = 0, n_pixels = in->by_age->width * in->by_age->height; i < n_pixels; i++) {
        int gap = current[i] - (levels[i] >> fraction_bits);
        bool is_moving = abs(gap) > threshold;
        int step = is_moving ? moving_step : still_step;
        int moved = levels[i] + (gap > 0 ? step : 0) - (gap < 0 ? step : 0);
        levels[i] = (kept_code)((unsigned)moved > (unsigned)top ? levels[i] : moved);
        result[i] = is_moving ? MOVING : 0;
    }
}

static void roberts(const model_frame *in, const double *params, uint8_t *result) {
    const image *frames = in->by_age;
    (void)params;
    const image *p = &frames[0];
    for (size_t y = 0; y < p->height; y++)
        for (size_t x = 0; x < p->width; x++)
            *result++ = (uint8_t)((abs(neighbour(p, x, y, 0, 0) - neighbour(p, x, y, 1, 1)) +
                                   abs(neighbour(p, x, y, 1, 0) - neighbour(p, x, y, 0, 1)) + 1) /
                                  2);
}

enum { PIECE_PIXELS = 256 };

/* The largest level that five of the nine reach, found bit by bit for many pixels at once. */
static void find_medians(uint8_t rows[3][PIECE_PIXELS + 2], uint8_t *restrict levels) {
    memset(levels, 0, PIECE_PIXELS);
    for (uint8_t bit = N_LEVELS / 2; bit; bit /= 2) {
        for (size_t x = 0; x < PIECE_PIXELS; x++) {
            uint8_t tried = levels[x] | bit, n_reaching = 0;
            for (size_t i = 0; i < 9; i++)
                n_reaching = (uint8_t)(n_reaching + (rows[i / 3][x + i % 3] >= tried));
            levels[x] = n_reaching >= 5 ? tried : levels[x];
        }
    }
}

static void median(const model_frame *in, const double *params, uint8_t *result) {
    const image *frames = in->by_age;
    (void)params;
    uint8_t rows[3][PIECE_PIXELS + 2], levels[PIECE_PIXELS];
    size_t width = frames->width;
    for (size_t y = 0; y < frames->height; y++) {
        for (size_t first = 0; first < width; first += PIECE_PIXELS) {
            for (long dy = -1; dy <= 1; dy++)
                for (long dx = -1; dx <= PIECE_PIXELS; dx++)
                    rows[dy + 1][dx + 1] = neighbour(frames, first, y, dx, dy);
            find_medians(rows, levels);
            memcpy(result + y * width + first, levels, MIN(width - first, PIECE_PIXELS));
        }
    }
}

static void map_levels(const image *picture, const uint8_t *levels, uint8_t *result) {
    for (size_t i = 0; i < picture->width * picture->height; i++)
        result[i] = levels[picture->pixels[i]];
}

static void stretch_contrast(const model_frame *in, const double *params, uint8_t *result) {
    const image *frames = in->by_age;
    uint8_t levels[N_LEVELS];
    for (int level = 0; level < N_LEVELS; level++)
        levels[level] = grey_of(((double)level / N_LEVELS - params[0]) / (params[1] - params[0]));
    map_levels(&frames[0], levels, result);
}

static void correct_gamma(const model_frame *in, const double *params, uint8_t *result) {
    const image *frames = in->by_age;
    uint8_t levels[N_LEVELS];
    for (int level = 0; level < N_LEVELS; level++)
        levels[level] = grey_of(pow((double)level / N_LEVELS, params[0]));
    map_levels(&frames[0], levels, result);
}

const exact_model FRAME_DIFFERENCE = {"frame-difference", {"threshold"}, frame_difference, true};
const exact_model KERNEL_DENSITY = {"kernel-density", {"history", "density"}, kernel_density, true};
const exact_model LEARNT_BACKGROUND = {
    "learnt-background", {"threshold", "learning", "fraction_bits"}, learn_background, true};
const exact_model ROBERTS = {"roberts", {NULL}, roberts, false};
const exact_model MEDIAN = {"median", {NULL}, median, false};
const exact_model CONTRAST = {"contrast", {"low", "high"}, stretch_contrast, false};
const exact_model GAMMA = {"gamma", {"exponent"}, correct_gamma, false};
