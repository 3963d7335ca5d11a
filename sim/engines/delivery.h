/* How far a pass has got, so that one engine can go on where another stopped. */
#ifndef SIM_DELIVERY_H
#define SIM_DELIVERY_H

#include "sim/support/support.h"

/* Lanes are ordered by block, and then within it. */
typedef struct {
    size_t block;
    uint64_t lane;
} lane_place;

/* The lanes before `start` are finished. From there to `end`, the counts of the first n_lengths
 * lengths have been handed over. */
typedef struct {
    lane_place start, end;
    size_t n_lengths;
} delivery;

static inline bool is_delivered(const delivery *delivered, const stochsim_work *work) {
    return delivered->start.block + 1 == work->n_blocks &&
           delivered->start.lane >= work->blocks[delivered->start.block].n_lanes;
}

#endif
