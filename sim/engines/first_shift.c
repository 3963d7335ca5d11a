#include "sim/engines/first_shift.h"

#include <time.h>

first_shift first_shift_begin(work_forecast *forecast, const engine_pass *pass, kernel_request *ask,
                              void *context) {
    first_shift shift = {
        forecast, pass, ask, context, pass_operations(pass), .time_noted = seconds_now()};
    forecast->seen_operations += shift.operations;
    return shift;
}

static void note_time(first_shift *shift, double share_done) {
    double now = seconds_now();
    shift->forecast->timed_seconds += now - shift->time_noted;
    shift->forecast->timed_operations += (share_done - shift->share_done) * shift->operations;
    shift->time_noted = now;
    shift->share_done = share_done;
}

/* What the CPU cannot finish in time it should leave, since its threads slow the device's start by
 * more than their work saves. */
bool should_leave_to_gpu(void *context, double share_done) {
    first_shift *shift = context;
    const schedule *program = shift->pass->program;
    if (share_done > 0)
        note_time(shift, share_done);
    if (!shift->is_kernel_ready && is_worth_a_kernel(shift->forecast, program))
        shift->is_kernel_ready = shift->ask(shift->context, shift->pass);
    double left = (1 - share_done) * shift->operations;
    return shift->is_kernel_ready &&
           (*shift->is_kernel_ready || outlasts_compilation(shift->forecast, program, left));
}

stochsim_status first_shift_end(first_shift *shift, bool is_finished) {
    const stochsim_work *work = shift->pass->work;
    const struct timespec pause = {.tv_nsec = 5000000};
    if (is_finished) {
        note_time(shift, 1);
        return STOCHSIM_OK;
    }
    for (; shift->is_kernel_ready && !*shift->is_kernel_ready; nanosleep(&pause, NULL))
        if (work->progress && !work->progress(work->context, shift->share_done))
            return STOCHSIM_CANCELLED;
    return STOCHSIM_OK;
}
