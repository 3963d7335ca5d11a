/* Workspaces for layer plans on a device. Each has a queue of its own, so that one's transfers
 * overlap another's kernels. They keep their memory between runs, and share the compiled programs
 * and the weights. */
#ifndef SIM_OPENCL_LAYERS_H
#define SIM_OPENCL_LAYERS_H

#include "sim/engines/opencl/device.h"

typedef struct device_layers device_layers;

/* NULL when memory runs out. Unless `kernel_seconds` is NULL, the kernels' time is added to it.
 * Then only one workspace may be in use. */
device_layers *device_layers_new(const open_device *device, double *kernel_seconds);
void device_layers_free(device_layers *layers);
/* Call it before each job, while no workspace is in use. */
void device_layers_start_job(device_layers *layers);
workspace *device_workspace(device_layers *layers, unsigned index);

#endif
