/* Drivers have been seen to miscompile a kernel and report nothing. So before a device first runs
 * some kind of work, it does a little of it, and the CPU does the same. */
#ifndef SIM_DEVICE_CHECK_H
#define SIM_DEVICE_CHECK_H

#include "sim/support/support.h"

/* Does the work on the device or on the CPU, and gives a digest of its results. */
typedef stochsim_status checked_work(void *context, bool is_on_device, uint64_t *digest,
                                     stochsim_error *error);

static inline stochsim_status check_device(const char *device_name, checked_work *work,
                                           void *context, stochsim_error *error) {
    uint64_t on_cpu = 0, on_device = 0;
    TRY(work(context, false, &on_cpu, error));
    TRY(work(context, true, &on_device, error));
    if (on_device != on_cpu)
        return FAIL(error, STOCHSIM_UNAVAILABLE,
                    "%s gave wrong results in a check against the CPU; its driver is at fault",
                    device_name);
    return STOCHSIM_OK;
}

#endif
