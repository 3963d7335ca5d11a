/* Opens a device and compiles its kernels on threads of its own, and keeps the recent kernels. */
#ifndef SIM_OPENCL_COMPILER_H
#define SIM_OPENCL_COMPILER_H

#include "sim/engines/opencl/device.h"
#include "sim/engines/opencl/exit.h"

enum { N_KEPT_KERNELS = 64 };

typedef struct {
    struct kernel_compiler *compiler;
    char *source;
    bool has_pixel_kernel;
    uint64_t key; /* The kernel_key of the last pass that used it. */
    uint64_t last_use;
    pool_task compiling;
    atomic_bool is_settled; /* It is compiled, or never will be. What follows is then set. */
    stochsim_status status;
    stochsim_error failure;
    cl_kernel simulate, pack_pixels; /* The second may be NULL. */
    size_t group_size;
    cl_ulong private_bytes;

    bool is_trusted, is_packing_trusted;
    double launch_operations; /* The work that one short launch can do, learnt from each launch. */
} compiled_kernel;

/* Start from {IDLE_POOL}. */
typedef struct kernel_compiler {
    thread_pool pool;
    exit_entry at_exit;
    device_request request;
    pool_task opening;
    stochsim_status status;
    stochsim_error failure;
    open_device device;
    compiled_kernel kernels[N_KEPT_KERNELS];
    uint64_t n_uses;
} kernel_compiler;

/* The request's name must last until the device has been awaited. */
void compiler_start(kernel_compiler *compiler, device_request request, unsigned n_threads);
stochsim_status compiler_await_device(kernel_compiler *compiler, stochsim_error *error);
/* Finds the kernel of a pass, or begins to compile it. NULL if memory has run out. Unless only
 * GPUs were requested, the device must have been awaited. */
compiled_kernel *compiler_request(kernel_compiler *compiler, const engine_pass *pass,
                                  optimisation_off without);
stochsim_status compiler_await_kernel(compiled_kernel *kernel, stochsim_error *error);
void compiler_await_all(kernel_compiler *compiler);
/* Waits for what has begun, and releases the kernels. The device stays open. */
void compiler_stop(kernel_compiler *compiler);

#endif
