/* What the launches on a device use, kept from one pass to the next.
 *
 * A pass is cut into batches of units, which may span many frames and trials, and a batch into
 * pieces of some cycles, each one launch. Batches take turns on the stations, so that one's
 * transfers overlap another's kernel. Pieces take turns on the trays. */
#ifndef SIM_OPENCL_LAUNCHER_H
#define SIM_OPENCL_LAUNCHER_H

#include "sim/engines/opencl/album.h"
#include "sim/engines/opencl/compiler.h"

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

enum { N_STATIONS = 3, N_TRAYS = 6 };

typedef struct {
    cl_command_queue queue;
    device_buffer buffers[N_BUFFERS];
} station;

/* A piece's buffers on the host. */
typedef struct {
    staging_buffer buffers[N_BUFFERS];
} tray;

/* Start from the first four. */
typedef struct {
    const open_device *device;
    stochsim_engine_report *report;
    host_share host;
    thread_pool packers;
    station stations[N_STATIONS];
    tray trays[N_TRAYS];
    picture_album album;
} launcher;

#endif
