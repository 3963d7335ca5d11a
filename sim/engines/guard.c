#include "sim/engines/guard.h"

static void read_checked(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    work_guard *guard = context;
    const stochsim_input *declared = &guard->circuit->inputs.items[input];
    if (guard->pixels && declared->is_pixel) {
        pixels_read(guard->pixels, span, declared, codes);
        return;
    }
    guard->work->read(guard->work->context, span, input, codes);
    if (input_check_codes(declared, codes, span.n_lanes, NULL) != STOCHSIM_OK &&
        !atomic_exchange(&guard->has_bad_code, true))
        input_check_codes(declared, codes, span.n_lanes, &guard->bad_code);
}

static void write_once(void *context, stochsim_span span, size_t length_index, size_t output,
                       const uint64_t *counts) {
    work_guard *guard = context;
    const delivery *skipped = &guard->skipped;
    lane_place first_new = length_index < skipped->n_lengths ? skipped->end : skipped->start;
    if (guard->has_bad_code || span.block < first_new.block)
        return;
    size_t n_old = 0;
    if (span.block == first_new.block && span.lane < first_new.lane)
        n_old = (size_t)MIN(first_new.lane - span.lane, span.n_lanes);
    span.lane += n_old;
    span.n_lanes -= n_old;
    if (span.n_lanes)
        guard->work->write(guard->work->context, span, length_index, output, counts + n_old);
}

static bool keep_going(void *context, double share) {
    const work_guard *guard = context;
    const stochsim_work *work = guard->work;
    return !guard->has_bad_code && (!work->progress || work->progress(work->context, share));
}

stochsim_work guarded_work(work_guard *guard) {
    stochsim_work work = *guard->work;
    work.read = read_checked;
    work.write = write_once;
    work.progress = keep_going;
    work.context = guard;
    return work;
}

stochsim_status check_work(const stochsim_work *work, bool *has_lanes, stochsim_error *error) {
    for (size_t i = 0; i < work->n_lengths; i++)
        if (work->lengths[i] <= (i ? work->lengths[i - 1] : 0) ||
            work->lengths[i] > STOCHSIM_MAX_LENGTH)
            return INVALID(error, "lengths must ascend, from 1 to %u", STOCHSIM_MAX_LENGTH);
    for (size_t b = 0; b < work->n_blocks; b++) {
        const stochsim_block *block = &work->blocks[b];
        if (block->first_lane % STOCHSIM_UNIT_LANES || block->first_lane > STOCHSIM_MAX_LANES ||
            block->n_lanes > STOCHSIM_MAX_LANES - block->first_lane)
            return INVALID(error,
                           "a block must start on a multiple of 32 lanes, and end by lane 2^37");
        *has_lanes |= block->n_lanes > 0;
    }
    return STOCHSIM_OK;
}
