#include "sim/engines/forecast.h"

#include "sim/engines/opencl/opencl.h"

/* Until it has been timed, the CPU is taken to be as fast as any, so that no GPU starts in vain. */
static const double VECTOR_OPERATIONS_A_SECOND = 5e9, TIMED_ENOUGH_SECONDS = 0.05;
static const double GPU_START_SECONDS = 0.5, LEAST_COMPILE_SECONDS = 0.5,
                    OPERATIONS_COMPILED_A_SECOND = 1100;
/* A driver may have the kernel on disk, so one is begun when it would come this many times too
 * late. */
static const double TOLERATED_DELAY = 1.4;

/* A work item takes about as long as a tile, so a GPU gains only where threads have several each.
 * It gains nothing where the time goes into packing planes, which is the host's work on any engine.
 */
enum { FEWEST_TILES_A_THREAD = 2, FEWEST_OPERATIONS_A_PLANE = 100 };

static double count_units(const engine_pass *pass) {
    return (double)pass_lanes(pass) / STOCHSIM_UNIT_LANES;
}

double pass_operations(const engine_pass *pass) {
    return pass->program->operations * pass_cycles(pass) * count_units(pass);
}

bool suits_gpu(const work_forecast *forecast, const engine_pass *pass) {
    const schedule *program = pass->program;
    double n_planes = schedule_input_planes(program);
    EACH (output, program->net.outputs)
        n_planes += counter_bits(output, pass_cycles(pass));
    return fits_opencl(program) &&
           count_units(pass) >=
               (double)FEWEST_TILES_A_THREAD * forecast->n_threads * forecast->path->n_units &&
           program->operations * pass_cycles(pass) >= FEWEST_OPERATIONS_A_PLANE * n_planes;
}

bool outlasts_compilation(const work_forecast *forecast, const schedule *program,
                          double n_operations) {
    double rate = VECTOR_OPERATIONS_A_SECOND * forecast->path->vector_units * forecast->n_threads;
    if (forecast->timed_seconds >= TIMED_ENOUGH_SECONDS && forecast->timed_operations > 0)
        rate = forecast->timed_operations / forecast->timed_seconds;
    double cpu_seconds = n_operations / rate;
    double compile_seconds =
        LEAST_COMPILE_SECONDS + schedule_size(program) / OPERATIONS_COMPILED_A_SECOND;
    return cpu_seconds * TOLERATED_DELAY > GPU_START_SECONDS + compile_seconds;
}

bool is_worth_a_kernel(const work_forecast *forecast, const schedule *program) {
    return outlasts_compilation(forecast, program,
                                MAX(forecast->seen_operations, forecast->foreseen_operations));
}

static double layer_seconds(const work_forecast *forecast, double n_products) {
    const double products_a_unit_second = 2e10;
    return n_products /
           (products_a_unit_second * forecast->path->vector_units * forecast->n_threads);
}

bool layers_suit_gpu(const work_forecast *forecast, double n_products) {
    const double worth_launching = 0.005;
    return layer_seconds(forecast, n_products) > worth_launching;
}

/* These take some seconds to compile, and the CPU does not work meanwhile. */
bool are_layers_worth_kernels(const work_forecast *forecast) {
    const double worth_compiling = 3;
    return layer_seconds(forecast, forecast->seen_products) > worth_compiling;
}
