#include "sim/engines/opencl/device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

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
    if (cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &n_platforms) != CL_SUCCESS)
        return 0;
    for (cl_uint p = 0; p < MIN(n_platforms, MAX_PLATFORMS); p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint n_ids = 0;
        if (cl.GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &n_ids) !=
            CL_SUCCESS)
            continue;
        for (cl_uint i = 0; i < n_ids && n_devices < MAX_DEVICES; i++) {
            listed_device *d = &devices[n_devices++];
            *d = (listed_device){ids[i], 0, "unnamed"};
            cl.GetDeviceInfo(d->id, CL_DEVICE_TYPE, sizeof d->type, &d->type, NULL);
            cl.GetDeviceInfo(d->id, CL_DEVICE_NAME, sizeof d->name, d->name, NULL);
        }
    }
    return n_devices;
}

/* PoCL 3.1 sets itself up in the first listing, and crashes if another thread lists meanwhile. */
static size_t list_devices(listed_device *devices) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!opencl_is_usable() || !load_opencl())
        return 0;
    pthread_mutex_lock(&lock);
    /* Khronos' loader cuts this list at its colons, in place, and child processes would then see
     * only the first driver. */
    char *drivers = getenv("OCL_ICD_FILENAMES"), *whole = drivers ? strdup(drivers) : NULL;
    size_t n_devices = ask_platforms(devices);
    if (whole)
        memcpy(drivers, whole, strlen(whole) + 1);
    free(whole);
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
static stochsim_status choose_device(device_request request, listed_device *chosen,
                                     stochsim_error *error) {
    listed_device devices[MAX_DEVICES];
    size_t n_devices = list_devices(devices);
    if (!opencl_is_usable())
        return FAIL(error, STOCHSIM_UNAVAILABLE, "OpenCL cannot be used after a fork");
    if (!load_opencl())
        return FAIL(error, STOCHSIM_UNAVAILABLE,
                    "this machine has no OpenCL loader; install ocl-icd-libopencl1, and your GPU's "
                    "OpenCL driver");
    if (!n_devices)
        return FAIL(error, STOCHSIM_UNAVAILABLE,
                    "no OpenCL device found; install your GPU's OpenCL driver, or "
                    "pocl-opencl-icd to run OpenCL on the CPU");
    uint64_t index = 0;
    const char *choice = request.name;
    bool by_index = parse_unsigned(choice, &index);
    const listed_device *gpus[MAX_DEVICES], *first = NULL;
    size_t n_gpus = 0;
    for (size_t i = 0; i < n_devices; i++) {
        bool matches =
            by_index ? i == index : !strcmp(choice, "auto") || strcasestr(devices[i].name, choice);
        if (matches && devices[i].type & CL_DEVICE_TYPE_GPU)
            gpus[n_gpus++] = &devices[i];
        else if (matches && !first && !request.only_gpus)
            first = &devices[i];
    }
    if (n_gpus || first) {
        *chosen = n_gpus ? *gpus[request.turn % n_gpus] : *first;
        return STOCHSIM_OK;
    }
    describe_error(error, "device '%s' is not among the OpenCL devices:", choice);
    for (size_t i = 0; i < n_devices; i++)
        extend_error(error, "%s %zu (%s)", i ? "," : "", i, devices[i].name);
    return STOCHSIM_UNAVAILABLE;
}

stochsim_status opencl_check(const open_device *device, cl_int code, const char *doing,
                             stochsim_error *error) {
    if (code == CL_SUCCESS)
        return STOCHSIM_OK;
    bool is_full = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
    return FAIL(error, is_full ? STOCHSIM_NO_MEMORY : STOCHSIM_UNAVAILABLE,
                "%s: %s failed with OpenCL error %d%s", device->name, doing, code,
                is_full ? " (out of memory)" : "");
}

stochsim_status device_open(device_request request, open_device *device, stochsim_error *error) {
    const cl_ulong most_bytes = 128 << 20;
    listed_device chosen;
    cl_int code = CL_SUCCESS;
    cl_uint width = 1, n_compute_units = 1;
    cl_ulong limit = 0;
    TRY(choose_device(request, &chosen, error));
    device->id = chosen.id;
    device->is_gpu = chosen.type & CL_DEVICE_TYPE_GPU;
    memcpy(device->name, chosen.name, sizeof device->name);
    device->context = cl.CreateContext(NULL, 1, &chosen.id, NULL, NULL, &code);
    TRY(opencl_check(device, code, "creating a context", error));
    device->queue = cl.CreateCommandQueue(device->context, chosen.id, 0, &code);
    TRY(opencl_check(device, code, "creating a queue", error));
    code = cl.GetDeviceInfo(chosen.id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof limit, &limit, NULL);
    TRY(opencl_check(device, code, "asking for the memory size", error));
    cl_ulong memory = limit;
    cl.GetDeviceInfo(chosen.id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL);
    device->memory_bytes = memory;
    device->largest_buffer_bytes = limit;
    device->most_buffer_bytes = (size_t)MIN(limit / 2, most_bytes);
    cl.GetDeviceInfo(chosen.id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof n_compute_units,
                     &n_compute_units, NULL);
    device->n_compute_units = n_compute_units;
    /* A CPU's compiler does not vectorise across work items, so each item is a vector. */
    /* Only NVIDIA's driver answers this. Later generations than these emulate the instruction. */
    enum { COMPUTE_CAPABILITY_MAJOR_NV = 0x4000 };
    cl_uint generation = 0;
    cl.GetDeviceInfo(chosen.id, COMPUTE_CAPABILITY_MAJOR_NV, sizeof generation, &generation, NULL);
    device->has_tensor_cores = generation == 8 || generation == 9;
    if (!device->is_gpu)
        cl.GetDeviceInfo(chosen.id, CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, sizeof width, &width,
                         NULL);
    device->vector_units = width == 4 || width == 8 || width == 16 ? width : 1;
    return STOCHSIM_OK;
}

void device_close(open_device *device) {
    if (device->queue)
        cl.ReleaseCommandQueue(device->queue);
    if (device->context)
        cl.ReleaseContext(device->context);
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
stochsim_status device_compile(const open_device *device, const char **texts, unsigned n_texts,
                               cl_program *program, stochsim_error *error) {
    const char *flags = "-cl-std=CL1.2 -w";
    cl_int code = CL_SUCCESS;
    *program = cl.CreateProgramWithSource(device->context, n_texts, texts, NULL, &code);
    TRY(opencl_check(device, code, "loading the kernel", error));
    code = cl.BuildProgram(*program, 1, &device->id, flags, NULL, NULL);
    if (code == CL_SUCCESS)
        return STOCHSIM_OK;
    stochsim_status status = report_build_log(device, *program, flags, code, error);
    cl.ReleaseProgram(*program);
    *program = NULL;
    return status;
}
