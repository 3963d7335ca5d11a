/* Under `auto`, the CPU begins a pass that suits a GPU. This file times the CPU, asks for a kernel
 * once that is worth it, and says when the GPU should take over. */
#ifndef SIM_HANDOVER_H
#define SIM_HANDOVER_H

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
} gpu_handover;

gpu_handover handover_begin(work_forecast *forecast, const engine_pass *pass, kernel_request *ask,
                            void *context);
/* The context is a gpu_handover. */
bool should_leave_to_gpu(void *context, double share_done);
/* Waits for the kernel unless the pass is finished. That may take minutes, so the caller can
 * cancel. */
stochsim_status handover_end(gpu_handover *handover, bool is_finished);

#endif
