/* An open OpenCL device, and the kernels compiled for it. */
#ifndef SIM_OPENCL_DEVICE_H
#define SIM_OPENCL_DEVICE_H

#include "sim/engines/opencl/opencl.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { DEVICE_NAME_SIZE = 256, N_KEPT_KERNELS = 64 };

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

typedef struct {
    char *source;
    uint64_t key; /* The kernel_key of the last pass that used it. */
    cl_kernel kernel;
    size_t group_size;
    cl_ulong private_bytes;
    bool is_trusted;
    double launch_operations; /* The work that one short launch can do, learnt from each launch. */
} compiled_kernel;

/* Buffers and their copies on the host only grow, so a run seldom allocates. */
typedef struct {
    cl_mem device;
    uint32_t *host;
    size_t device_bytes, host_bytes;
} device_buffer;

struct opencl_engine {
    stochsim_engine_report *report;
    thread_team *team;
    char name[DEVICE_NAME_SIZE];
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    unsigned vector_units;
    size_t most_buffer_bytes;
    compiled_kernel kernels[N_KEPT_KERNELS];
    size_t n_compiled;
    device_buffer buffers[N_BUFFERS];
};

/* False in a child forked after the first call, where OpenCL hangs. */
bool opencl_is_usable(void);
/* Fails unless `code` is CL_SUCCESS. */
stochsim_status opencl_check(const opencl_engine *engine, cl_int code, const char *doing,
                             stochsim_error *error);
/* Finds or compiles the kernel for a schedule. */
stochsim_status opencl_kernel_for(opencl_engine *engine, const engine_pass *pass,
                                  optimisation_off without, compiled_kernel **kernel,
                                  stochsim_error *error);
/* launch.c: runs work on a kernel that was compiled for this schedule. */
stochsim_status opencl_launch(opencl_engine *engine, compiled_kernel *kernel,
                              const engine_pass *pass, optimisation_off without,
                              delivery *delivered, stochsim_error *error);

#endif
