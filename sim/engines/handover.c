#include "sim/engines/handover.h"

#include <time.h>

gpu_handover handover_begin(work_forecast *forecast, const engine_pass *pass, kernel_request *ask,
                            void *context) {
    gpu_handover handover = {
        forecast, pass, ask, context, pass_operations(pass), .time_noted = seconds_now()};
    forecast->seen_operations += handover.operations;
    return handover;
}

static void note_time(gpu_handover *handover, double share_done) {
    double now = seconds_now();
    handover->forecast->timed_seconds += now - handover->time_noted;
    handover->forecast->timed_operations +=
        (share_done - handover->share_done) * handover->operations;
    handover->time_noted = now;
    handover->share_done = share_done;
}

/* The CPU leaves work that it cannot finish before the kernel is ready, since its threads slow the
 * device's start by more than their work saves. */
bool should_leave_to_gpu(void *context, double share_done) {
    gpu_handover *handover = context;
    const schedule *program = handover->pass->program;
    if (share_done > 0)
        note_time(handover, share_done);
    if (!handover->is_kernel_ready && is_worth_a_kernel(handover->forecast, program))
        handover->is_kernel_ready = handover->ask(handover->context, handover->pass);
    double left = (1 - share_done) * handover->operations;
    return handover->is_kernel_ready &&
           (*handover->is_kernel_ready || outlasts_compilation(handover->forecast, program, left));
}

stochsim_status handover_end(gpu_handover *handover, bool is_finished) {
    const stochsim_work *work = handover->pass->work;
    const struct timespec pause = {.tv_nsec = 5000000};
    if (is_finished) {
        note_time(handover, 1);
        return STOCHSIM_OK;
    }
    for (; handover->is_kernel_ready && !*handover->is_kernel_ready; nanosleep(&pause, NULL))
        if (work->progress && !work->progress(work->context, handover->share_done))
            return STOCHSIM_CANCELLED;
    return STOCHSIM_OK;
}
