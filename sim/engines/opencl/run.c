/* A run on a device: its kernel is compiled and tried the first time, and then launched. */
#include "sim/engines/opencl/trial.h"

stochsim_status opencl_run(opencl_engine *engine, const engine_pass *pass, optimisation_off without,
                           delivery *delivered, stochsim_error *error) {
    stochsim_engine_report *report = engine->report;
    const schedule *program = pass->program;
    if (schedule_size(program) > OPENCL_MAX_OPERATIONS)
        return INVALID(
            error, "opencl takes circuits of up to %d operations, and this has %.0f; use openmp",
            OPENCL_MAX_OPERATIONS, schedule_size(program));
    if (!opencl_is_usable())
        return FAIL(error, STOCHSIM_UNAVAILABLE, "OpenCL cannot be used after a fork");
    compiled_kernel *kernel = NULL;
    TRY(opencl_kernel_for(engine, pass, without, &kernel, error));
    if (!kernel->is_trusted) {
        stochsim_engine_report before = *report;
        double start = seconds_now();
        TRY(try_kernel(engine, kernel, pass, without, error));
        *report = before;
        report->compile_seconds += seconds_now() - start;
        kernel->is_trusted = true;
    }
    report->spilled_bytes = kernel->private_bytes;
    return opencl_launch(engine, kernel, pass, without, delivered, error);
}
