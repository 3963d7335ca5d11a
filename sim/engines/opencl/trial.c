#include "sim/engines/opencl/trial.h"

#include "sim/engines/cpu.h"

/* Long enough to pass a tally's flush, unless the circuit is large. */
enum { N_LANES = 500, MOST_CYCLES = 300, FEWEST_CYCLES = 8, MOST_OPERATIONS = 1 << 21 };

typedef struct {
    const stochsim_circuit *circuit;
    _Atomic uint64_t digest;
} trial;

static void make_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    unsigned n_bits = ((trial *)context)->circuit->inputs.items[input].n_bits;
    for (size_t i = 0; i < span.n_lanes; i++)
        codes[i] = scatter(span.lane + i, input) >> (32 - n_bits);
}

static void add_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                       const uint64_t *counts) {
    uint64_t sum = 0;
    for (size_t i = 0; i < span.n_lanes; i++)
        sum += (counts[i] + 1) * (scatter(span.lane + i, 2 * output + length_index) | 1U);
    ((trial *)context)->digest += sum;
}

static stochsim_status compare_engines(opencl_engine *engine, compiled_kernel *kernel,
                                       const schedule *program, optimisation_off without,
                                       stochsim_error *error) {
    uint32_t length = program->faulted->length, lengths[] = {length / 8, length};
    trial on_cpu = {program->faulted->circuit, 0}, on_device = {on_cpu.circuit, 0};
    stochsim_block block = {.trial = 1, .frame = 2, .first_lane = 96, .n_lanes = N_LANES};
    stochsim_work work = {&block,     1,          lengths, COUNT_OF(lengths),
                          make_codes, add_counts, NULL,    &on_cpu};
    TRY(cpu_run_alone(program, &work, error));
    work.context = &on_device;
    TRY(opencl_launch(engine, kernel, program, &work, without, &(delivery){0}, error));
    if (on_device.digest != on_cpu.digest)
        return FAIL(error, STOCHSIM_UNAVAILABLE,
                    "%s gave wrong results in a check against the CPU; its driver is at fault",
                    engine->name);
    return STOCHSIM_OK;
}

stochsim_status try_kernel(opencl_engine *engine, compiled_kernel *kernel, const schedule *program,
                           optimisation_off without, stochsim_error *error) {
    arena memory = {0};
    schedule short_program;
    faulted_circuit short_run = *program->faulted;
    double affordable = MAX(MOST_OPERATIONS / program->operations, FEWEST_CYCLES);
    short_run.length = (uint32_t)MIN(affordable, MOST_CYCLES);
    stochsim_status status = schedule_make(&short_run, without, &memory, &short_program, error);
    if (status == STOCHSIM_OK)
        status = compare_engines(engine, kernel, &short_program, without, error);
    arena_free(&memory);
    return status;
}
