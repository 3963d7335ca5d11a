/* A run on a device: its kernel is compiled and checked the first time, and then launched. */
#include "sim/engines/opencl/kernel_check.h"
#include "sim/engines/opencl/launch.h"
#include "sim/engines/opencl/layers.h"

#include <stdlib.h>

struct opencl_engine {
    kernel_compiler compiler;
    launcher launcher;
    device_layers *layers;
};

static stochsim_status check_usable(stochsim_error *error) {
    if (!opencl_is_usable())
        return FAIL(error, STOCHSIM_UNAVAILABLE, "OpenCL cannot be used after a fork");
    return STOCHSIM_OK;
}

stochsim_status opencl_open(device_request request, host_settings host,
                            stochsim_engine_report *report, opencl_engine **engine,
                            stochsim_error *error) {
    *engine = NULL;
    TRY(check_usable(error));
    opencl_engine *e = *engine = calloc(1, sizeof *e);
    if (!e)
        return NO_MEMORY(error);
    e->compiler.pool = (thread_pool)IDLE_POOL;
    e->launcher = (launcher){&e->compiler.device, report, host, .packers = IDLE_POOL};
    compiler_start(&e->compiler, request, host.most_threads);
    return STOCHSIM_OK;
}

stochsim_status opencl_await_device(opencl_engine *engine, stochsim_error *error) {
    stochsim_engine_report *report = engine->launcher.report;
    double start = seconds_now();
    TRY(check_usable(error));
    stochsim_status status = compiler_await_device(&engine->compiler, error);
    report->is_gpu = engine->compiler.device.is_gpu;
    TRY(status);
    if (report->device != engine->compiler.device.name)
        report->startup_seconds += seconds_now() - start;
    report->device = engine->compiler.device.name;
    return STOCHSIM_OK;
}

void opencl_await_rest(opencl_engine *engine) {
    if (opencl_is_usable())
        compiler_await_all(&engine->compiler);
}

void opencl_close(opencl_engine *engine) {
    if (!engine || !opencl_is_usable()) /* A forked child must leave its parent's device alone. */
        return;
    compiler_stop(&engine->compiler);
    launcher_free(&engine->launcher);
    device_layers_free(engine->layers);
    device_close(&engine->compiler.device);
    free(engine);
}

static stochsim_status request_kernel(opencl_engine *engine, const engine_pass *pass,
                                      optimisation_off without, compiled_kernel **kernel,
                                      stochsim_error *error) {
    if (schedule_size(pass->program) > OPENCL_MAX_OPERATIONS)
        return INVALID(
            error, "opencl takes circuits of up to %d operations, and this has %.0f; use openmp",
            OPENCL_MAX_OPERATIONS, schedule_size(pass->program));
    if (!fits_opencl(pass->program))
        return INVALID(error,
                       "opencl takes circuits of up to %d live wires and state bits, and this has "
                       "%zu; use openmp",
                       OPENCL_MAX_WORDS, schedule_live_words(pass->program));
    TRY(check_usable(error));
    *kernel = compiler_request(&engine->compiler, pass, without);
    return *kernel ? STOCHSIM_OK : NO_MEMORY(error);
}

const atomic_bool *opencl_prepare(opencl_engine *engine, const engine_pass *pass,
                                  optimisation_off without) {
    static const atomic_bool AT_ONCE = true;
    compiled_kernel *kernel = NULL;
    bool is_compiling = request_kernel(engine, pass, without, &kernel, NULL) == STOCHSIM_OK &&
                        engine->compiler.pool.n_threads;
    return is_compiling ? &kernel->is_settled : &AT_ONCE;
}

/* A small picture takes the host less time to pack than to send on its own. */
static bool is_faster_packed_on_device(const opencl_engine *engine, const engine_pass *pass) {
    enum { FEWEST_PIXELS = 1 << 18 };
    const open_device *device = &engine->compiler.device;
    bool is_faster = pass->pixels && device->is_gpu;
    for (size_t b = 0; is_faster && b < pass->work->n_blocks; b++)
        is_faster = pass->work->blocks[b].n_lanes >= FEWEST_PIXELS &&
                    pass->work->blocks[b].n_lanes <= device->most_buffer_bytes;
    return is_faster;
}

stochsim_status opencl_run(opencl_engine *engine, const engine_pass *pass, optimisation_off without,
                           delivery *delivered, stochsim_error *error) {
    stochsim_engine_report *report = engine->launcher.report;
    double start = seconds_now();
    compiled_kernel *kernel = NULL;
    TRY(request_kernel(engine, pass, without, &kernel, error));
    TRY(compiler_await_kernel(kernel, error));
    engine_pass on_device = *pass;
    if (!kernel->pack_pixels || !is_faster_packed_on_device(engine, pass))
        on_device.pixels = NULL;
    if (!kernel->is_trusted || (on_device.pixels && !kernel->is_packing_trusted)) {
        stochsim_engine_report before = *report;
        TRY(check_kernel(&engine->launcher, kernel, &on_device, without, error));
        *report = before;
        report->compile_seconds += seconds_now() - start;
        kernel->is_trusted = true;
        kernel->is_packing_trusted |= on_device.pixels != NULL;
    }
    report->spilled_bytes = kernel->private_bytes;
    return launch_pass(&engine->launcher, kernel, &on_device, without, delivered, error);
}

stochsim_status opencl_start_layers(opencl_engine *engine, stochsim_error *error) {
    if (!engine->layers)
        engine->layers = device_layers_new(
            &engine->compiler.device,
            engine->launcher.host.launches_alone ? &engine->launcher.report->kernel_seconds : NULL);
    if (!engine->layers)
        return NO_MEMORY(error);
    device_layers_start_job(engine->layers);
    return STOCHSIM_OK;
}

uint64_t opencl_most_words(const opencl_engine *engine) {
    return engine->compiler.device.largest_buffer_bytes / sizeof(uint32_t);
}

bool opencl_has_tensor_cores(const opencl_engine *engine) {
    return engine->compiler.device.has_tensor_cores;
}

workspace *opencl_workspace(opencl_engine *engine, unsigned index) {
    return device_workspace(engine->layers, index);
}
