/* OpenCL's calls, from the machine's own loader. That is opened when it is first needed, so one
 * build runs with any loader or with none. */
#ifndef SIM_OPENCL_LOADER_H
#define SIM_OPENCL_LOADER_H

#define CL_TARGET_OPENCL_VERSION 120
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif

#include <stdbool.h>

/* clang-format off */
#define EACH_OPENCL_CALL(CALL) \
    CALL(BuildProgram) CALL(CreateBuffer) CALL(CreateCommandQueue) \
    CALL(CreateContext) CALL(CreateKernel) CALL(CreateProgramWithSource) \
    CALL(EnqueueMapBuffer) CALL(EnqueueNDRangeKernel) CALL(EnqueueReadBuffer) \
    CALL(EnqueueUnmapMemObject) CALL(EnqueueWriteBuffer) CALL(Finish) \
    CALL(Flush) CALL(GetDeviceIDs) CALL(GetDeviceInfo) \
    CALL(GetEventProfilingInfo) CALL(GetKernelWorkGroupInfo) CALL(GetPlatformIDs) \
    CALL(GetProgramBuildInfo) CALL(ReleaseCommandQueue) CALL(ReleaseContext) \
    CALL(ReleaseEvent) CALL(ReleaseKernel) CALL(ReleaseMemObject) \
    CALL(ReleaseProgram) CALL(RetainMemObject) CALL(SetKernelArg) \
    CALL(WaitForEvents)
/* clang-format on */

typedef struct {
#define DECLARE(name) __typeof__(cl##name) *name; /* NOLINT(*-parentheses) */
    EACH_OPENCL_CALL(DECLARE)
#undef DECLARE
} opencl_calls;

/* Set once load_opencl has returned true. */
extern opencl_calls cl;

bool load_opencl(void);

#endif
