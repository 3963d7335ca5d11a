/* Under `auto`, the CPU's part of a pass that suits a GPU. It is timed, asks for a kernel once that
 * is worth it, and ends when the GPU should take over. */
#ifndef SIM_FIRST_SHIFT_H
#define SIM_FIRST_SHIFT_H

#include "sim/engines/forecast.h"

#include <stdatomic.h>

/* Gives a flag that is set once the kernel is ready or has failed, or NULL if there is no device.
 */
typedef const atomic_bool *kernel_request(void *context, const engine_pass *pass);

typedef struct {
    work_forecast *forecast;
    const engine_pass *pass;
    kernel_request *ask;
    void *context;
    double operations, share_done, time_noted;
    const atomic_bool *is_kernel_ready; /* NULL until one is asked for. */
} first_shift;

first_shift first_shift_begin(work_forecast *forecast, const engine_pass *pass, kernel_request *ask,
                              void *context);
/* The context is a first_shift. */
bool should_leave_to_gpu(void *context, double share_done);
/* Waits for the kernel unless the pass is finished. That may take minutes, so the caller can
 * cancel. */
stochsim_status first_shift_end(first_shift *shift, bool is_finished);

#endif
