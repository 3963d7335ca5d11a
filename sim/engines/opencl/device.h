/* Finds and opens an OpenCL device. */
#ifndef SIM_OPENCL_DEVICE_H
#define SIM_OPENCL_DEVICE_H

#include "sim/engines/opencl/loader.h"
#include "sim/engines/opencl/opencl.h"

enum { DEVICE_NAME_SIZE = 256 };

typedef struct {
    char name[DEVICE_NAME_SIZE];
    cl_device_id id;
    cl_context context;
    cl_command_queue queue; /* For what belongs to no launch. */
    bool is_gpu;
    bool has_tensor_cores; /* It has NVIDIA's instruction for products of bit matrices. */
    unsigned vector_units, n_compute_units;
    uint64_t memory_bytes, largest_buffer_bytes; /* The device's own limits. */
    size_t most_buffer_bytes;                    /* What a circuit's launch may take. */
} open_device;

/* False in a child forked after the first call, where OpenCL hangs. */
bool opencl_is_usable(void);
/* Close it even on failure. */
stochsim_status device_open(device_request request, open_device *device, stochsim_error *error);
void device_close(open_device *device);
/* Builds the texts as one program. Sets *program, to NULL on failure. */
stochsim_status device_compile(const open_device *device, const char **texts, unsigned n_texts,
                               cl_program *program, stochsim_error *error);
/* Fails unless `code` is CL_SUCCESS. */
stochsim_status opencl_check(const open_device *device, cl_int code, const char *doing,
                             stochsim_error *error);

#endif
