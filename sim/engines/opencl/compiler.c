#include "sim/engines/opencl/compiler.h"

#include "sim/engines/opencl/kernel.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 8 };
/* A kernel that spills is many times slower for each operation, so each one starts small. */
static const double FIRST_LAUNCH_OPERATIONS = 5e8;

static void open_requested_device(void *context) {
    kernel_compiler *c = context;
    c->status = device_open(c->request, &c->device, &c->failure);
}

void compiler_start(kernel_compiler *compiler, device_request request, unsigned n_threads) {
    compiler->request = request;
    pool_start(&compiler->pool, MIN(n_threads / 2 + 1, MOST_THREADS));
    stop_at_exit(&compiler->at_exit, &compiler->pool);
    pool_submit(&compiler->pool, &compiler->opening, open_requested_device, compiler);
}

stochsim_status compiler_await_device(kernel_compiler *compiler, stochsim_error *error) {
    pool_wait(&compiler->pool, &compiler->opening);
    if (compiler->status != STOCHSIM_OK)
        return FAIL(error, compiler->status, "%s", compiler->failure.message);
    return STOCHSIM_OK;
}

static stochsim_status build(const open_device *device, compiled_kernel *k, stochsim_error *error) {
    cl_program program = NULL;
    cl_int code = CL_SUCCESS;
    TRY(device_compile(device, (const char *[]){k->source}, 1, &program, error));
    k->simulate = cl.CreateKernel(program, "simulate", &code);
    if (code == CL_SUCCESS && k->has_pixel_kernel)
        k->pack_pixels = cl.CreateKernel(program, "pack_pixels", &code);
    cl.ReleaseProgram(program);
    TRY(opencl_check(device, code, "creating the kernel", error));
    size_t largest = 1;
    cl.GetKernelWorkGroupInfo(k->simulate, device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest,
                              &largest, NULL);
    cl.GetKernelWorkGroupInfo(k->simulate, device->id, CL_KERNEL_PRIVATE_MEM_SIZE,
                              sizeof k->private_bytes, &k->private_bytes, NULL);
    k->group_size = MIN(largest, most_group_size(device->vector_units));
    k->launch_operations = FIRST_LAUNCH_OPERATIONS;
    return STOCHSIM_OK;
}

static void compile(void *context) {
    compiled_kernel *k = context;
    k->status = compiler_await_device(k->compiler, &k->failure);
    if (k->status == STOCHSIM_OK)
        k->status = build(&k->compiler->device, k, &k->failure);
    k->is_settled = true;
}

static void forget(kernel_compiler *compiler, compiled_kernel *k) {
    pool_withdraw(&compiler->pool, &k->compiling);
    if (k->simulate)
        cl.ReleaseKernel(k->simulate);
    if (k->pack_pixels)
        cl.ReleaseKernel(k->pack_pixels);
    free(k->source);
    *k = (compiled_kernel){0};
}

/* Takes over the source. */
static compiled_kernel *find_or_begin(kernel_compiler *compiler, char *source,
                                      bool has_pixel_kernel) {
    compiled_kernel *stalest = compiler->kernels;
    for (compiled_kernel *k = compiler->kernels; k < compiler->kernels + N_KEPT_KERNELS; k++) {
        if (k->source && strcmp(k->source, source) == 0) {
            free(source);
            return k;
        }
        stalest = k->last_use < stalest->last_use ? k : stalest;
    }
    forget(compiler, stalest);
    stalest->compiler = compiler;
    stalest->source = source;
    stalest->has_pixel_kernel = has_pixel_kernel;
    pool_submit(&compiler->pool, &stalest->compiling, compile, stalest);
    return stalest;
}

compiled_kernel *compiler_request(kernel_compiler *compiler, const engine_pass *pass,
                                  optimisation_off without) {
    uint64_t key = kernel_key(pass);
    compiled_kernel *found = NULL;
    for (size_t i = 0; i < N_KEPT_KERNELS && !found; i++)
        if (compiler->kernels[i].source && compiler->kernels[i].key == key)
            found = &compiler->kernels[i];
    if (!found) {
        unsigned vector_units = compiler->request.only_gpus ? 1 : compiler->device.vector_units;
        char *source = kernel_source(pass, vector_units, without);
        if (!source)
            return NULL;
        found = find_or_begin(compiler, source, has_pixel_kernel(pass->program, vector_units));
    }
    found->key = key;
    found->last_use = ++compiler->n_uses;
    return found;
}

stochsim_status compiler_await_kernel(compiled_kernel *kernel, stochsim_error *error) {
    pool_wait(&kernel->compiler->pool, &kernel->compiling);
    stochsim_status status = kernel->status;
    if (status != STOCHSIM_OK) {
        describe_error(error, "%s", kernel->failure.message);
        forget(kernel->compiler, kernel);
    }
    return status;
}

void compiler_await_all(kernel_compiler *compiler) {
    pool_wait(&compiler->pool, &compiler->opening);
    for (size_t i = 0; i < N_KEPT_KERNELS; i++)
        pool_wait(&compiler->pool, &compiler->kernels[i].compiling);
}

void compiler_stop(kernel_compiler *compiler) {
    remove_exit_entry(&compiler->at_exit);
    pool_stop(&compiler->pool);
    for (size_t i = 0; i < N_KEPT_KERNELS; i++)
        forget(compiler, &compiler->kernels[i]);
}
