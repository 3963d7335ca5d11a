#include "sim/engines/opencl/opencl.h"

static const char ABSENT[] = "this build has no OpenCL; install opencl-c-headers and build again";

void opencl_each_device(stochsim_device_visitor *visit, void *context) {
    (void)visit, (void)context;
}

stochsim_status opencl_open(device_request request, host_settings host,
                            stochsim_engine_report *report, opencl_engine **engine,
                            stochsim_error *error) {
    (void)request, (void)host, (void)report;
    *engine = NULL;
    return FAIL(error, STOCHSIM_UNAVAILABLE, ABSENT);
}

stochsim_status opencl_await_device(opencl_engine *engine, stochsim_error *error) {
    (void)engine;
    return FAIL(error, STOCHSIM_UNAVAILABLE, ABSENT);
}

const atomic_bool *opencl_prepare(opencl_engine *engine, const engine_pass *pass,
                                  optimisation_off without) {
    (void)engine, (void)pass, (void)without;
    return NULL;
}

void opencl_await_rest(opencl_engine *engine) {
    (void)engine;
}

bool opencl_try_stopping_at_exit(void) {
    return false;
}

void opencl_close(opencl_engine *engine) {
    (void)engine;
}

stochsim_status opencl_run(opencl_engine *engine, const engine_pass *pass, optimisation_off without,
                           delivery *delivered, stochsim_error *error) {
    (void)engine, (void)pass, (void)without, (void)delivered;
    return FAIL(error, STOCHSIM_UNAVAILABLE, ABSENT);
}

stochsim_status opencl_start_layers(opencl_engine *engine, stochsim_error *error) {
    return opencl_await_device(engine, error);
}

uint64_t opencl_most_words(const opencl_engine *engine) {
    (void)engine;
    return 0;
}

bool opencl_has_tensor_cores(const opencl_engine *engine) {
    (void)engine;
    return false;
}

workspace *opencl_workspace(opencl_engine *engine, unsigned index) {
    (void)engine, (void)index;
    return NULL;
}
