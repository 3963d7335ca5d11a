#include "sim/engines/guard.h"

static void read_checked(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    work_guard *guard = context;
    const stochsim_input *declared = &guard->circuit->inputs.items[input];
    if (guard->pixels) {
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
