/* Memory on a device, and the host's memory that transfers go through. Both only grow, so a run
 * seldom allocates. Start from {0}. */
#ifndef SIM_OPENCL_BUFFERS_H
#define SIM_OPENCL_BUFFERS_H

#include "sim/engines/opencl/device.h"

typedef struct {
    cl_mem memory;
    size_t n_bytes;
} device_buffer;

/* The driver allocates it, and so can pin it, and copy while the host does other work. */
typedef struct {
    device_buffer pinned;
    uint32_t *words;
} staging_buffer;

/* Growing loses the contents. */
stochsim_status reserve_on_device(const open_device *device, device_buffer *buffer, size_t n_bytes,
                                  stochsim_error *error);
stochsim_status reserve_staging(const open_device *device, staging_buffer *buffer, size_t n_words,
                                stochsim_error *error);
void release_on_device(device_buffer *buffer);
void release_staging(const open_device *device, staging_buffer *buffer);

#endif
