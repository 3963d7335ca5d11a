/* Moves lanes between the caller's blocks and an engine's bit planes.
 *
 * The blocks are laid end to end on one line of units. A plane is an array with a word for each
 * unit of some stretch of that line, and planes follow each other `stride` words apart. */
#ifndef SIM_PLANES_H
#define SIM_PLANES_H

#include "sim/engines/delivery.h"
#include "sim/engines/pass.h"

typedef struct {
    const schedule *program;
    const stochsim_work *work;
    const run_numbers *numbers;
    uint64_t *first_units; /* Of each block, and then the end of the line. */
    uint64_t n_units;
    /* Output o's count is in the planes from count_planes[o] to before count_planes[o + 1]. */
    uint32_t *count_planes;
    uint32_t n_count_planes;
    const pixel_source *pixels; /* It may be NULL. */
} unit_line;

/* A stretch's size is 1 or a multiple of UNIT_GROUP. Units outside every block, or from `end` on,
 * are idle. */
typedef struct {
    uint64_t first;
    size_t n_units, stride;
    uint64_t end;
} stretch;

enum { UNIT_GROUP = 4 };

/* The planes that say who each unit is. Its chip is the user's trial, even where trials are lanes.
 */
enum { ID_UNIT, ID_FRAME, ID_TRIAL, ID_CHIP, N_ID_PLANES };

/* Each block starts on a multiple of `alignment`. Check memory->failed afterwards. */
unit_line line_make(const engine_pass *pass, size_t alignment, arena *memory);
/* The block that a unit is in, or else follows. */
size_t line_block_at(const unit_line *line, uint64_t unit);
lane_place line_place_of(const unit_line *line, uint64_t unit);
/* The place may be from a line with another alignment. */
uint64_t line_unit_at(const unit_line *line, lane_place place);

void planes_identify(const unit_line *line, stretch units, uint32_t *planes);
/* Fills the planes of every input. */
void planes_read(const unit_line *line, stretch units, uint32_t *planes);
/* Hands over the counts of every output. */
void planes_write(const unit_line *line, stretch units, size_t length_index,
                  const uint32_t *planes);
/* Copies n_words of each of n_planes. */
void planes_copy(uint32_t *to, size_t to_stride, const uint32_t *from, size_t from_stride,
                 size_t n_planes, size_t n_words);

#endif
