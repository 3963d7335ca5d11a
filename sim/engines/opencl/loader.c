#include "sim/engines/opencl/loader.h"

#include <dlfcn.h>
#include <pthread.h>

#ifdef __APPLE__
static const char LOADER[] = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
static const char LOADER[] = "libOpenCL.so.1";
#endif

opencl_calls cl;
static bool is_loaded;

/* It stays open, since drivers leave threads behind. */
static void find_calls(void) {
    void *loader = dlopen(LOADER, RTLD_NOW | RTLD_LOCAL);
    is_loaded = loader;
#define FIND(name) is_loaded = is_loaded && (*(void **)&cl.name = dlsym(loader, "cl" #name));
    EACH_OPENCL_CALL(FIND)
}

bool load_opencl(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_calls);
    return is_loaded;
}
