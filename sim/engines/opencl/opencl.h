/* The engine `opencl`. In a build without OpenCL, absent.c stands in for this folder. */
#ifndef SIM_OPENCL_H
#define SIM_OPENCL_H

#include "sim/engines/delivery.h"
#include "sim/engines/layers/workspace.h"
#include "sim/engines/pass.h"

#include <stdatomic.h>

typedef struct opencl_engine opencl_engine;

/* Compilers take minutes over the largest kernel, and a work item's memory ends soon after its
 * words. */
enum { OPENCL_MAX_OPERATIONS = 200000, OPENCL_MAX_WORDS = 1 << 16 };
enum { MOST_DEVICE_WORKSPACES = 16 };

typedef struct {
    const char *name; /* The option `device`. */
    bool only_gpus;
    uint32_t turn; /* Of several GPUs that match, this one, counting round. */
} device_request;

/* How the host serves a device. */
typedef struct {
    unsigned most_threads;
    bool launches_alone; /* Each launch is large, and nothing else runs on the device meanwhile. */
} host_settings;

static inline bool fits_opencl(const schedule *program) {
    return schedule_size(program) <= OPENCL_MAX_OPERATIONS &&
           schedule_live_words(program) <= OPENCL_MAX_WORDS;
}

void opencl_each_device(stochsim_device_visitor *visit, void *context);
/* Begins to open a device in the background. The engine keeps `report` up to date. */
stochsim_status opencl_open(device_request request, host_settings host,
                            stochsim_engine_report *report, opencl_engine **engine,
                            stochsim_error *error);
/* Unless only GPUs were requested, this comes before any other use. */
stochsim_status opencl_await_device(opencl_engine *engine, stochsim_error *error);
/* Waits until no thread is opening the device or compiling. */
void opencl_await_rest(opencl_engine *engine);
/* Whether an exit waits for those threads. It does once the main thread has called this. If not,
 * none may be at work when a call returns. */
bool opencl_try_stopping_at_exit(void);
void opencl_close(opencl_engine *engine);
/* Begins to compile the kernel of a pass, whose work may be NULL. The flag that it gives is set
 * once opencl_run would not have to wait; it lasts until the next call. */
const atomic_bool *opencl_prepare(opencl_engine *engine, const engine_pass *pass,
                                  optimisation_off without);
/* Goes on from `delivered`. If it fails, that says how far it got. */
stochsim_status opencl_run(opencl_engine *engine, const engine_pass *pass, optimisation_off without,
                           delivery *delivered, stochsim_error *error);
/* Readies an open device for a layer job. The calls below may then be used. */
stochsim_status opencl_start_layers(opencl_engine *engine, stochsim_error *error);
uint64_t opencl_most_words(const opencl_engine *engine);
bool opencl_has_tensor_cores(const opencl_engine *engine);
workspace *opencl_workspace(opencl_engine *engine, unsigned index);

#endif
