#include "sim/engines/opencl/device.h"

#include "sim/engines/opencl/kernel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64, GPU_GROUP_SIZE = 128 };
/* A kernel that spills is many times slower for each operation, so each one starts small. */
static const double FIRST_LAUNCH_OPERATIONS = 5e8;

typedef struct {
    cl_device_id id;
    cl_device_type type;
    char name[DEVICE_NAME_SIZE];
} listed_device;

bool opencl_is_usable(void) {
    static _Atomic pid_t first_caller;
    pid_t known = 0, self = getpid();
    return atomic_compare_exchange_strong(&first_caller, &known, self) || known == self;
}

/* No driver and no device are both errors to OpenCL, and both an empty list here. */
static size_t ask_platforms(listed_device *devices) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint n_platforms = 0;
    size_t n_devices = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &n_platforms) != CL_SUCCESS)
        return 0;
    for (cl_uint p = 0; p < MIN(n_platforms, MAX_PLATFORMS); p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint n_ids = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &n_ids) !=
            CL_SUCCESS)
            continue;
        for (cl_uint i = 0; i < n_ids && n_devices < MAX_DEVICES; i++) {
            listed_device *d = &devices[n_devices++];
            *d = (listed_device){ids[i], 0, "unnamed"};
            clGetDeviceInfo(d->id, CL_DEVICE_TYPE, sizeof d->type, &d->type, NULL);
            clGetDeviceInfo(d->id, CL_DEVICE_NAME, sizeof d->name, d->name, NULL);
        }
    }
    return n_devices;
}

/* PoCL 3.1 sets itself up in the first listing, and crashes if another thread lists meanwhile. */
static size_t list_devices(listed_device *devices) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!opencl_is_usable())
        return 0;
    pthread_mutex_lock(&lock);
    size_t n_devices = ask_platforms(devices);
    pthread_mutex_unlock(&lock);
    return n_devices;
}

void opencl_each_device(stochsim_device_visitor *visit, void *context) {
    listed_device devices[MAX_DEVICES];
    for (size_t i = 0, n_devices = list_devices(devices); i < n_devices; i++) {
        const char *other = devices[i].type & CL_DEVICE_TYPE_CPU ? "opencl-cpu" : "opencl-other";
        visit(context, devices[i].type & CL_DEVICE_TYPE_GPU ? "opencl-gpu" : other,
              devices[i].name);
    }
}

/* Among the matches, the GPU whose turn it is; failing that, the first. */
static stochsim_status choose_device(device_wish wish, listed_device *chosen,
                                     stochsim_error *error) {
    listed_device devices[MAX_DEVICES];
    size_t n_devices = list_devices(devices);
    if (!opencl_is_usable())
        return FAIL(error, STOCHSIM_UNAVAILABLE, "OpenCL cannot be used after a fork");
    if (!n_devices)
        return FAIL(error, STOCHSIM_UNAVAILABLE,
                    "no OpenCL device found; install your GPU's OpenCL driver, or "
                    "pocl-opencl-icd to run OpenCL on the CPU");
    uint64_t index = 0;
    const char *choice = wish.name;
    bool by_index = parse_unsigned(choice, &index);
    const listed_device *gpus[MAX_DEVICES], *first = NULL;
    size_t n_gpus = 0;
    for (size_t i = 0; i < n_devices; i++) {
        bool matches =
            by_index ? i == index : !strcmp(choice, "auto") || strcasestr(devices[i].name, choice);
        if (matches && devices[i].type & CL_DEVICE_TYPE_GPU)
            gpus[n_gpus++] = &devices[i];
        else if (matches && !first && !wish.only_gpus)
            first = &devices[i];
    }
    if (n_gpus || first) {
        *chosen = n_gpus ? *gpus[wish.turn % n_gpus] : *first;
        return STOCHSIM_OK;
    }
    describe_error(error, "device '%s' is not among the OpenCL devices:", choice);
    for (size_t i = 0; i < n_devices; i++)
        extend_error(error, "%s %zu (%s)", i ? "," : "", i, devices[i].name);
    return STOCHSIM_UNAVAILABLE;
}

stochsim_status opencl_check(const opencl_engine *engine, cl_int code, const char *doing,
                             stochsim_error *error) {
    if (code == CL_SUCCESS)
        return STOCHSIM_OK;
    bool is_full = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
    return FAIL(error, is_full ? STOCHSIM_NO_MEMORY : STOCHSIM_UNAVAILABLE,
                "%s: %s failed with OpenCL error %d%s", engine->name, doing, code,
                is_full ? " (out of memory)" : "");
}

static stochsim_status connect(opencl_engine *e, const listed_device *device,
                               stochsim_error *error) {
    const cl_ulong most_bytes = 256 << 20;
    cl_int code = CL_SUCCESS;
    cl_uint width = 1;
    cl_ulong limit = 0;
    e->device = device->id;
    memcpy(e->name, device->name, sizeof e->name);
    e->context = clCreateContext(NULL, 1, &e->device, NULL, NULL, &code);
    TRY(opencl_check(e, code, "creating a context", error));
    e->queue = clCreateCommandQueue(e->context, e->device, 0, &code);
    TRY(opencl_check(e, code, "creating a queue", error));
    code = clGetDeviceInfo(e->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof limit, &limit, NULL);
    TRY(opencl_check(e, code, "asking for the memory size", error));
    e->most_buffer_bytes = (size_t)MIN(limit / 2, most_bytes);
    /* A CPU's compiler does not vectorise across work items, so each item is a vector. */
    if (device->type & CL_DEVICE_TYPE_CPU)
        clGetDeviceInfo(e->device, CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, sizeof width, &width,
                        NULL);
    e->vector_units = width == 4 || width == 8 || width == 16 ? width : 1;
    e->report->device = e->name;
    e->report->is_gpu = device->type & CL_DEVICE_TYPE_GPU;
    return STOCHSIM_OK;
}

stochsim_status opencl_open(device_wish wish, thread_team *team, stochsim_engine_report *report,
                            opencl_engine **engine, stochsim_error *error) {
    double start = seconds_now();
    listed_device device;
    *engine = NULL;
    TRY(choose_device(wish, &device, error));
    opencl_engine *opened = calloc(1, sizeof *opened);
    if (!opened)
        return NO_MEMORY(error);
    opened->report = report;
    opened->team = team;
    stochsim_status status = connect(opened, &device, error);
    if (status == STOCHSIM_OK)
        *engine = opened;
    else
        opencl_close(opened);
    report->startup_seconds += seconds_now() - start;
    return status;
}

static void forget_kernel(compiled_kernel *kept) {
    if (kept->kernel)
        clReleaseKernel(kept->kernel);
    free(kept->source);
    *kept = (compiled_kernel){0};
}

void opencl_close(opencl_engine *engine) {
    if (!engine || !opencl_is_usable()) /* A forked child must leave its parent's device alone. */
        return;
    for (size_t i = 0; i < N_KEPT_KERNELS; i++)
        forget_kernel(&engine->kernels[i]);
    for (size_t i = 0; i < N_BUFFERS; i++) {
        if (engine->buffers[i].device)
            clReleaseMemObject(engine->buffers[i].device);
        free(engine->buffers[i].host);
    }
    if (engine->queue)
        clReleaseCommandQueue(engine->queue);
    if (engine->context)
        clReleaseContext(engine->context);
    free(engine);
}

static stochsim_status report_build_log(const opencl_engine *e, cl_program program,
                                        const char *flags, cl_int code, stochsim_error *error) {
    size_t n_bytes = 0;
    clGetProgramBuildInfo(program, e->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &n_bytes);
    char *log = calloc(n_bytes + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, e->device, CL_PROGRAM_BUILD_LOG, n_bytes, log, NULL);
    describe_error(error, "%s could not compile the kernel (OpenCL error %d, with %s): %s", e->name,
                   code, flags, log ? log : "");
    free(log);
    return opencl_check(e, code, "", NULL);
}

/* Drivers keep what they compile on disk, keyed by the source, so a second process is quick. */
static stochsim_status compile(opencl_engine *e, const char *source, compiled_kernel *result,
                               stochsim_error *error) {
    const char *flags = "-cl-std=CL1.2 -w";
    cl_int code = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(e->context, 1, &source, NULL, &code);
    TRY(opencl_check(e, code, "loading the kernel", error));
    stochsim_status status = STOCHSIM_OK;
    code = clBuildProgram(program, 1, &e->device, flags, NULL, NULL);
    if (code == CL_SUCCESS)
        result->kernel = clCreateKernel(program, "simulate", &code);
    else
        status = report_build_log(e, program, flags, code, error);
    clReleaseProgram(program);
    TRY(status);
    TRY(opencl_check(e, code, "creating the kernel", error));
    result->launch_operations = FIRST_LAUNCH_OPERATIONS;
    size_t largest = 1;
    clGetKernelWorkGroupInfo(result->kernel, e->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest,
                             &largest, NULL);
    clGetKernelWorkGroupInfo(result->kernel, e->device, CL_KERNEL_PRIVATE_MEM_SIZE,
                             sizeof result->private_bytes, &result->private_bytes, NULL);
    result->group_size = e->vector_units > 1 ? 1 : MIN(largest, GPU_GROUP_SIZE);
    return STOCHSIM_OK;
}

stochsim_status opencl_kernel_for(opencl_engine *engine, const engine_pass *pass,
                                  optimisation_off without, compiled_kernel **kernel,
                                  stochsim_error *error) {
    uint64_t key = kernel_key(pass);
    for (size_t i = 0; i < N_KEPT_KERNELS; i++) {
        *kernel = &engine->kernels[i];
        if ((*kernel)->source && (*kernel)->key == key)
            return STOCHSIM_OK;
    }
    char *source = kernel_source(pass, engine->vector_units, without);
    if (!source)
        return NO_MEMORY(error);
    for (size_t i = 0; i < N_KEPT_KERNELS; i++) {
        *kernel = &engine->kernels[i];
        if ((*kernel)->source && strcmp((*kernel)->source, source) == 0) {
            (*kernel)->key = key;
            free(source);
            return STOCHSIM_OK;
        }
    }
    double start = seconds_now();
    compiled_kernel *oldest = &engine->kernels[engine->n_compiled++ % N_KEPT_KERNELS];
    forget_kernel(oldest);
    stochsim_status status = compile(engine, source, oldest, error);
    oldest->source = source;
    oldest->key = key;
    if (status != STOCHSIM_OK)
        forget_kernel(oldest);
    *kernel = oldest;
    engine->report->compile_seconds += seconds_now() - start;
    return status;
}
