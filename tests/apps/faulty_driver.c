/* An OpenCL driver that passes its calls on to a real one, claims that its devices are GPUs, and
 * goes wrong as DRIVER_FAULT says: "rotation", "packing" and "pairs" miscompile, "build" fails to,
 * a number N fails from the Nth launch on, and "loading" and "compiling" are slow at that step, and
 * abort an exit during it. REAL_DRIVER names the real one's library.
 *
 * Every OpenCL object starts with a pointer to its driver's table of calls, so this changes that
 * table in place. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_icd_dispatch real;

static _Atomic int is_busy;

static void check_exit(void) {
    if (is_busy)
        abort();
}

/* Like LLVM, it registers a destructor in the middle of its work. A file says that it has begun. */
static void be_slow_at(const char *step) {
    const char *fault = getenv("DRIVER_FAULT");
    if (!fault || strcmp(fault, step) != 0)
        return;
    is_busy = 1;
    atexit(check_exit);
    fclose(fopen(step, "w"));
    usleep(500000);
    is_busy = 0;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                              size_t *size_out) {
    cl_int code = real.clGetDeviceInfo(device, name, size, value, size_out);
    if (name == CL_DEVICE_TYPE && value)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU;
    return code;
}

static cl_program create_program(cl_context context, cl_uint n_texts, const char **texts,
                                 const size_t *sizes, cl_int *code) {
    be_slow_at("compiling");
    char *text = NULL;
    size_t n_bytes = 0;
    FILE *joined = open_memstream(&text, &n_bytes);
    for (cl_uint i = 0; i < n_texts; i++)
        fputs(texts[i], joined);
    fclose(joined);
    char *rotation = strstr(text, "old.x, 6)");
    const char *fault = getenv("DRIVER_FAULT");
    if (fault && rotation && (!strcmp(fault, "rotation") || !strcmp(fault, "build")))
        rotation[strlen("old.x, ")] = fault[0] == 'r' ? '7' : '@';
    if (fault && !strcmp(fault, "packing") && strstr(text, "x + dx"))
        *strchr(strstr(text, "++x == width"), '=') = '<';
    if (fault && !strcmp(fault, "pairs") && strstr(text, "* lattice.w"))
        *strstr(text, "* lattice.w") = '+';
    cl_program program =
        real.clCreateProgramWithSource(context, 1, (const char **)&text, sizes, code);
    free(text);
    return program;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint n_dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     cl_uint n_events, const cl_event *events, cl_event *event) {
    static _Atomic long n_launches;
    const char *fault = getenv("DRIVER_FAULT");
    long first_failing = fault ? strtol(fault, NULL, 10) : 0;
    if (first_failing && ++n_launches >= first_failing)
        return CL_OUT_OF_RESOURCES;
    return real.clEnqueueNDRangeKernel(queue, kernel, n_dimensions, offset, global, local, n_events,
                                       events, event);
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!real.clGetDeviceInfo)
        be_slow_at("loading");
    const char *path = getenv("REAL_DRIVER");
    void *(*find)(const char *) = NULL;
    *(void **)&find = dlsym(dlopen(path, RTLD_NOW), "clGetExtensionFunctionAddress");
    clIcdGetPlatformIDsKHR_fn list_platforms = NULL;
    *(void **)&list_platforms = find("clIcdGetPlatformIDsKHR");
    cl_platform_id platform = NULL;
    if (!real.clGetDeviceInfo && list_platforms(1, &platform, NULL) == CL_SUCCESS) {
        cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
        real = *table;
        table->clGetDeviceInfo = get_device_info;
        table->clCreateProgramWithSource = create_program;
        table->clEnqueueNDRangeKernel = launch;
    }
    return find(name);
}
