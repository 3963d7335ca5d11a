/* What the launches on a device use, kept from one pass to the next.
 *
 * A pass is cut into batches of units, which may span many frames and trials, and a batch into
 * pieces of some cycles, each one launch. Batches take turns on the queues, so that one's
 * transfers overlap another's kernel. Pieces take turns on the sets of staging buffers. */
#ifndef SIM_OPENCL_LAUNCHER_H
#define SIM_OPENCL_LAUNCHER_H

#include "sim/engines/opencl/compiler.h"
#include "sim/engines/opencl/picture_cache.h"

/* The kernel's buffers, in the order of its arguments. */
enum {
    BUFFER_GIVEN,
    BUFFER_COUNTS,
    BUFFER_CARRIED,
    BUFFER_TABLE,
    BUFFER_RATES,
    BUFFER_STREAMS,
    N_BUFFERS
};

enum { N_QUEUES = 3, N_STAGING_SETS = 6 };

/* A command queue, and the buffers on the device that its kernels use. */
typedef struct {
    cl_command_queue commands;
    device_buffer buffers[N_BUFFERS];
} device_queue;

/* A piece's buffers on the host. */
typedef struct {
    staging_buffer buffers[N_BUFFERS];
} staging_set;

/* The owner sets the first four members, and leaves the others zero. */
typedef struct {
    const open_device *device;
    stochsim_engine_report *report;
    host_settings host;
    thread_pool packers;
    device_queue queues[N_QUEUES];
    staging_set staging[N_STAGING_SETS];
    picture_cache pictures;
} launcher;

#endif
