#include "sim/engines/opencl/compiler.h"

#include "sim/engines/opencl/kernel.h"

#include <stdlib.h>
#include <string.h>

enum { GPU_GROUP_SIZE = 128, MOST_THREADS = 8 };
/* A kernel that spills is many times slower for each operation, so each one starts small. */
static const double FIRST_LAUNCH_OPERATIONS = 5e8;

static void open_wished_device(void *context) {
    kernel_compiler *c = context;
    c->status = device_open(c->wish, &c->device, &c->failure);
}

void compiler_start(kernel_compiler *compiler, device_wish wish, unsigned n_threads) {
    compiler->wish = wish;
    pool_start(&compiler->pool, MIN(n_threads / 2 + 1, MOST_THREADS));
    pool_submit(&compiler->pool, &compiler->opening, open_wished_device, compiler);
}

stochsim_status compiler_await_device(kernel_compiler *compiler, stochsim_error *error) {
    pool_wait(&compiler->pool, &compiler->opening);
    if (compiler->status != STOCHSIM_OK)
        return FAIL(error, compiler->status, "%s", compiler->failure.message);
    return STOCHSIM_OK;
}

static stochsim_status report_build_log(const open_device *device, cl_program program,
                                        const char *flags, cl_int code, stochsim_error *error) {
    size_t n_bytes = 0;
    cl.GetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &n_bytes);
    char *log = calloc(n_bytes + 1, 1);
    if (log)
        cl.GetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, n_bytes, log, NULL);
    describe_error(error, "%s could not compile the kernel (OpenCL error %d, with %s): %s",
                   device->name, code, flags, log ? log : "");
    free(log);
    return opencl_check(device, code, "", NULL);
}

/* Drivers keep what they compile on disk, keyed by the source, so a second process is quick. */
static stochsim_status build(const open_device *device, compiled_kernel *k, stochsim_error *error) {
    const char *flags = "-cl-std=CL1.2 -w", *source = k->source;
    cl_int code = CL_SUCCESS;
    cl_program program = cl.CreateProgramWithSource(device->context, 1, &source, NULL, &code);
    TRY(opencl_check(device, code, "loading the kernel", error));
    stochsim_status status = STOCHSIM_OK;
    code = cl.BuildProgram(program, 1, &device->id, flags, NULL, NULL);
    if (code == CL_SUCCESS)
        k->simulate = cl.CreateKernel(program, "simulate", &code);
    else
        status = report_build_log(device, program, flags, code, error);
    if (code == CL_SUCCESS && k->has_pixel_kernel)
        k->pack_pixels = cl.CreateKernel(program, "pack_pixels", &code);
    cl.ReleaseProgram(program);
    TRY(status);
    TRY(opencl_check(device, code, "creating the kernel", error));
    size_t largest = 1;
    cl.GetKernelWorkGroupInfo(k->simulate, device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest,
                              &largest, NULL);
    cl.GetKernelWorkGroupInfo(k->simulate, device->id, CL_KERNEL_PRIVATE_MEM_SIZE,
                              sizeof k->private_bytes, &k->private_bytes, NULL);
    k->group_size = device->vector_units > 1 ? 1 : MIN(largest, GPU_GROUP_SIZE);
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
        unsigned vector_units = compiler->wish.only_gpus ? 1 : compiler->device.vector_units;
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

void compiler_stop(kernel_compiler *compiler) {
    pool_stop(&compiler->pool);
    for (size_t i = 0; i < N_KEPT_KERNELS; i++)
        forget(compiler, &compiler->kernels[i]);
}
