/* Chooses an engine, and takes a run through fault insertion and scheduling to it. */
#include "sim/engines/cpu.h"
#include "sim/engines/machine.h"
#include "sim/engines/opencl/opencl.h"
#include "sim/engines/reference.h"

#include <stdlib.h>
#include <string.h>

/* `auto` starts a GPU, which takes about a second, for work that would take the CPU twice that.
 * It sends the GPU only runs with lanes enough to occupy it and kernels that compile quickly. */
static const double GPU_WORTH_SECONDS = 2, VECTOR_OPERATIONS_A_SECOND = 5e9;
enum { FEWEST_GPU_LANES_A_THREAD = 8192, MOST_AUTO_GPU_OPERATIONS = 20000 };

typedef enum {
    ENGINE_AUTO,
    ENGINE_REFERENCE,
    ENGINE_SINGLE,
    ENGINE_OPENMP,
    ENGINE_OPENCL
} engine_kind;

struct stochsim_engine {
    engine_kind kind;
    optimisation_off without;
    const vector_path *path;
    thread_team team;
    opencl_engine *opencl;
    stochsim_engine_report report, opencl_report;
    double foreseen_operations, seen_operations; /* On units, in total. */
    bool has_sought_gpu, has_named_device;
    uint32_t local_rank;
    stochsim_error note;
};

static void report_engine(stochsim_engine *engine, engine_kind kind) {
    stochsim_engine_report *report = &engine->report;
    report->name = stochsim_find_setting("engine")->choices[kind];
    report->device = kind == ENGINE_REFERENCE ? "scalar" : engine->path->name;
    report->is_gpu = false;
    report->n_threads = report->most_threads = engine->team.most_threads;
    if (kind == ENGINE_OPENCL) {
        report->device = engine->opencl_report.device;
        report->is_gpu = engine->opencl_report.is_gpu;
    }
}

static engine_kind cpu_kind(const stochsim_engine *engine) {
    if (engine->kind != ENGINE_AUTO)
        return engine->kind;
    return engine->team.most_threads > 1 ? ENGINE_OPENMP : ENGINE_SINGLE;
}

/* Moves the times that the OpenCL engine has gathered into the report that callers see. */
static void collect_times(stochsim_engine *engine) {
    stochsim_engine_report *to = &engine->report, *from = &engine->opencl_report;
    to->startup_seconds += from->startup_seconds;
    to->compile_seconds += from->compile_seconds;
    to->transfer_seconds += from->transfer_seconds;
    to->kernel_seconds += from->kernel_seconds;
    to->spilled_bytes = from->spilled_bytes;
    from->startup_seconds = from->compile_seconds = from->transfer_seconds = from->kernel_seconds =
        0;
}

static stochsim_status set_up(stochsim_engine *engine, const stochsim_options *options,
                              stochsim_error *error) {
    const char *vector = options->values.vector, *device = options->values.device;
    engine->kind = (engine_kind)stochsim_options_whole(options, "engine");
    engine->without = options->values.without;
    engine->local_rank = options->values.local_rank;
    engine->has_sought_gpu = engine->has_named_device =
        engine->kind == ENGINE_AUTO && strcmp(device, "auto") != 0;
    if (engine->kind == ENGINE_OPENMP && !has_openmp())
        return FAIL(error, STOCHSIM_UNAVAILABLE, "this build has no OpenMP; use the engine single");
    for (size_t i = 0; (engine->path = vector_path_at(i)); i++)
        if (strcmp(vector, "auto") == 0 || strcmp(vector, engine->path->name) == 0)
            break;
    if (!engine->path)
        return FAIL(error, STOCHSIM_UNAVAILABLE,
                    "vector %s: this processor lacks those instructions", vector);
    bool is_given = options->values.n_threads && has_openmp();
    engine->team.most_threads = is_given ? options->values.n_threads : default_threads();
    if (engine->kind == ENGINE_SINGLE || engine->kind == ENGINE_REFERENCE)
        engine->team.most_threads = 1;
    if (engine->kind == ENGINE_OPENCL || engine->has_named_device)
        TRY(opencl_open((device_wish){device, false, engine->local_rank}, &engine->team,
                        &engine->opencl_report, &engine->opencl, error));
    collect_times(engine);
    report_engine(engine, engine->opencl ? ENGINE_OPENCL : cpu_kind(engine));
    return STOCHSIM_OK;
}

stochsim_status stochsim_engine_new(const stochsim_options *options, stochsim_engine **engine,
                                    stochsim_error *error) {
    *engine = calloc(1, sizeof **engine);
    stochsim_status status = *engine ? set_up(*engine, options, error) : NO_MEMORY(error);
    if (status != STOCHSIM_OK) {
        stochsim_engine_free(*engine);
        *engine = NULL;
    }
    return status;
}

void stochsim_engine_free(stochsim_engine *engine) {
    if (!engine)
        return;
    opencl_close(engine->opencl);
    team_disband(&engine->team);
    free(engine);
}

const stochsim_engine_report *stochsim_engine_describe(const stochsim_engine *engine) {
    return &engine->report;
}

void stochsim_each_device(stochsim_device_visitor *visit, void *context) {
    for (size_t i = 0; vector_path_at(i); i++)
        visit(context, "cpu", vector_path_at(i)->name);
    opencl_each_device(visit, context);
}

void stochsim_engine_expect(stochsim_engine *engine, const stochsim_circuit *circuit,
                            double lane_cycles) {
    arena memory = {0};
    faulted_circuit faultless = {circuit, circuit->net, .length = 1};
    schedule program;
    if (schedule_make(&faultless, WITHOUT_NOTHING, &memory, &program, NULL) == STOCHSIM_OK)
        engine->foreseen_operations += program.operations * lane_cycles / STOCHSIM_UNIT_LANES;
    arena_free(&memory);
}

static engine_kind choose(stochsim_engine *engine, const schedule *program,
                          const stochsim_work *work) {
    double n_lanes = 0;
    for (size_t b = 0; b < work->n_blocks; b++)
        n_lanes += (double)work->blocks[b].n_lanes;
    engine->seen_operations +=
        program->operations * program->faulted->length * n_lanes / STOCHSIM_UNIT_LANES;
    if (engine->has_named_device && engine->opencl)
        return ENGINE_OPENCL;
    if (engine->kind != ENGINE_AUTO || program->operations > MOST_AUTO_GPU_OPERATIONS ||
        n_lanes < (double)engine->team.most_threads * FEWEST_GPU_LANES_A_THREAD)
        return cpu_kind(engine);
    double cpu_rate =
        VECTOR_OPERATIONS_A_SECOND * engine->path->vector_units * engine->team.most_threads;
    if (!engine->has_sought_gpu &&
        MAX(engine->seen_operations, engine->foreseen_operations) > GPU_WORTH_SECONDS * cpu_rate) {
        engine->has_sought_gpu = true;
        opencl_open((device_wish){"auto", true, engine->local_rank}, &engine->team,
                    &engine->opencl_report, &engine->opencl, NULL);
    }
    return engine->opencl ? ENGINE_OPENCL : cpu_kind(engine);
}

static stochsim_status run_on_cpu(stochsim_engine *engine, const schedule *program,
                                  const stochsim_work *work, stochsim_error *error) {
    report_engine(engine, cpu_kind(engine));
    double start = seconds_now();
    stochsim_status status =
        engine->kind == ENGINE_REFERENCE
            ? reference_run(program->faulted, work, error)
            : cpu_run(engine->path, &engine->team, program, work, &engine->report.n_threads, error);
    engine->report.kernel_seconds += seconds_now() - start;
    return status;
}

/* The CPU gives the same bits, so `auto` lets it finish what a device could not. */
static stochsim_status run_on_device(stochsim_engine *engine, const schedule *program,
                                     work_guard *guard, stochsim_error *error) {
    stochsim_error cause;
    delivery delivered = {0};
    stochsim_work work = guarded_work(guard);
    report_engine(engine, ENGINE_OPENCL);
    stochsim_status status =
        opencl_run(engine->opencl, program, &work, engine->without, &delivered, &cause);
    engine->report.n_threads = engine->opencl_report.n_threads;
    collect_times(engine);
    if (status == STOCHSIM_OK || status == STOCHSIM_CANCELLED)
        return status;
    if (engine->kind != ENGINE_AUTO)
        return FAIL(error, status, "%s", cause.message);
    describe_error(&engine->note, "going on with the CPU, as %.900s", cause.message);
    engine->report.note = engine->note.message;
    if (status != STOCHSIM_INVALID) {
        opencl_close(engine->opencl);
        engine->opencl = NULL;
    }
    guard->skipped = delivered;
    return run_on_cpu(engine, program, &work, error);
}

static stochsim_status run_faulted(stochsim_engine *engine, const faulted_circuit *faulted,
                                   const stochsim_work *work, arena *memory,
                                   stochsim_error *error) {
    schedule program;
    double start = seconds_now();
    TRY(schedule_make(faulted, engine->without, memory, &program, error));
    engine->report.compile_seconds += seconds_now() - start;
    engine->report.operations = program.operations;
    engine->report.draws = program.draws;
    work_guard guard = {faulted->circuit, .work = work};
    stochsim_work guarded = guarded_work(&guard);
    stochsim_status status = choose(engine, &program, work) == ENGINE_OPENCL
                                 ? run_on_device(engine, &program, &guard, error)
                                 : run_on_cpu(engine, &program, &guarded, error);
    if (guard.has_bad_code)
        return INVALID(error, "%s", guard.bad_code.message);
    return status == STOCHSIM_CANCELLED ? FAIL(error, status, "cancelled") : status;
}

/* One length of some work, presented as work of its own. */
typedef struct {
    const stochsim_work *whole;
    size_t length_index;
    double share_before, share;
} one_length;

static void read_one(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const stochsim_work *whole = ((one_length *)context)->whole;
    whole->read(whole->context, span, input, codes);
}

static void write_one(void *context, stochsim_span span, size_t length_index, size_t output,
                      const uint64_t *counts) {
    const one_length *part = context;
    part->whole->write(part->whole->context, span, part->length_index + length_index, output,
                       counts);
}

static bool report_one(void *context, double share) {
    const one_length *part = context;
    return !part->whole->progress ||
           part->whole->progress(part->whole->context, part->share_before + part->share * share);
}

/* NOLINTNEXTLINE(misc-no-recursion): a run of one length does not come here. */
static stochsim_status run_each_length(stochsim_engine *engine, const stochsim_circuit *circuit,
                                       const stochsim_options *options, const stochsim_work *work,
                                       stochsim_error *error) {
    double total = 0;
    for (size_t i = 0; i < work->n_lengths; i++)
        total += work->lengths[i];
    for (one_length part = {work, 0, 0, 0}; part.length_index < work->n_lengths;
         part.length_index++) {
        part.share_before += part.share;
        part.share = work->lengths[part.length_index] / total;
        stochsim_work one = {
            work->blocks, work->n_blocks, work->lengths + part.length_index, 1, read_one, write_one,
            report_one,   &part};
        TRY(stochsim_run_work(engine, circuit, options, &one, error));
    }
    return STOCHSIM_OK;
}

static stochsim_status check_work(const stochsim_work *work, bool *has_lanes,
                                  stochsim_error *error) {
    for (size_t i = 0; i < work->n_lengths; i++)
        if (work->lengths[i] <= (i ? work->lengths[i - 1] : 0) ||
            work->lengths[i] > STOCHSIM_MAX_LENGTH)
            return INVALID(error, "lengths must ascend, from 1 to %u", STOCHSIM_MAX_LENGTH);
    for (size_t b = 0; b < work->n_blocks; b++) {
        const stochsim_block *block = &work->blocks[b];
        if (block->first_lane % STOCHSIM_UNIT_LANES || block->first_lane > STOCHSIM_MAX_LANES ||
            block->n_lanes > STOCHSIM_MAX_LANES - block->first_lane)
            return INVALID(error,
                           "a block must start on a multiple of 32 lanes, and end by lane 2^37");
        *has_lanes |= block->n_lanes > 0;
    }
    return STOCHSIM_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): see run_each_length. */
stochsim_status stochsim_run_work(stochsim_engine *engine, const stochsim_circuit *circuit,
                                  const stochsim_options *options, const stochsim_work *work,
                                  stochsim_error *error) {
    bool has_lanes = false;
    TRY(check_work(work, &has_lanes, error));
    if (!has_lanes || !work->n_lengths)
        return STOCHSIM_OK;
    arena memory = {0};
    faulted_circuit faulted;
    stochsim_status status = faults_insert(circuit, options, work->lengths[work->n_lengths - 1],
                                           &memory, &faulted, error);
    if (status == STOCHSIM_OK && faulted.depends_on_length && work->n_lengths > 1)
        status = run_each_length(engine, circuit, options, work, error);
    else if (status == STOCHSIM_OK)
        status = run_faulted(engine, &faulted, work, &memory, error);
    arena_free(&memory);
    return status;
}
