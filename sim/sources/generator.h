/* Which random stream is which, and a plain one-unit generator for the host.
 * kernels/random.h gives the same numbers from separate code. */
#ifndef SIM_GENERATOR_H
#define SIM_GENERATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    PURPOSE_SOURCE,
    PURPOSE_SHARED,
    PURPOSE_LFSR_SEEDS,
    PURPOSE_FAULT,
    PURPOSE_STUCK, /* It ignores the frame. */
    PURPOSE_BURST_START,
    PURPOSE_BURST_ENTER,
    PURPOSE_BURST_LEAVE,
    PURPOSE_COST_INPUTS,
    PURPOSE_NETWORK,
    PURPOSE_CHIP, /* It ignores frame and unit, follows the user's trial, and serves every lane. */
    PURPOSE_SEARCH
} stream_purpose;

enum { PURPOSE_SHIFT = 28 };

static inline uint32_t stream_id(stream_purpose purpose, uint32_t number) {
    return (uint32_t)purpose << PURPOSE_SHIFT | number;
}

static inline bool is_chip_stream(uint32_t stream) {
    return stream >> PURPOSE_SHIFT == PURPOSE_CHIP;
}

/* The mask to apply to the frame's position before it seeds this stream. */
static inline uint32_t stream_frame_mask(uint32_t stream) {
    return stream >> PURPOSE_SHIFT == PURPOSE_STUCK || is_chip_stream(stream) ? 0 : UINT32_MAX;
}

/* One frame of one trial. */
typedef struct {
    uint64_t seed;
    uint32_t trial, frame;
} stream_key;

typedef struct {
    uint32_t x, y, z;
} unit_generator;

unit_generator unit_generator_start(stream_key key, uint32_t unit, uint32_t stream);

static inline uint32_t unit_draw(unit_generator *g) {
    uint32_t result = g->x, y = g->y - g->x, z = g->z - g->y;
    g->x = 3323815723U * g->z;
    g->y = y << 6 | y >> 26;
    g->z = z << 22 | z >> 10;
    return result;
}

#endif
