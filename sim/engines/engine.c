/* The table of engines, and how `auto` chooses among them. */
#include "sim/engines/engine.h"

#include "sim/engines/cpu/cpu.h"
#include "sim/engines/cpu/machine.h"
#include "sim/engines/guard.h"
#include "sim/engines/handover.h"
#include "sim/engines/layers/host.h"
#include "sim/engines/opencl/opencl.h"
#include "sim/engines/reference/reference.h"

#include <stdlib.h>

typedef struct {
    const char *name; /* A choice of the setting `engine`. */
    bool has_threads, needs_openmp, needs_device;
    bool is_packed; /* It runs the schedule. All such engines carry their state alike. */
    /* Goes on from `delivered`. If a device fails, that says how far it got. */
    stochsim_status (*run)(stochsim_engine *engine, const engine_pass *pass, delivery *delivered,
                           stochsim_error *error);
} engine_kind;

struct stochsim_engine {
    const engine_kind *kind; /* For `auto`, what it runs on the CPU. */
    bool is_auto, works_between_runs, may_go_scalar;
    optimisation_off without;
    const vector_path *path;
    thread_team team;
    host_settings host;
    opencl_engine *opencl;
    stochsim_engine_report report, opencl_report;
    work_forecast forecast;
    alike_lanes alike;
    bool has_sought_gpu, has_named_device;
    uint32_t local_rank;
    stochsim_error note;
    uint64_t checked_plans[1024]; /* The kinds of layer plan that the device has passed. */
    workspace *host_workspaces[MAX_THREADS]; /* By worker; NULL until it is first needed. */
    arena worker_memory[MAX_THREADS];
};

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

static stochsim_status run_reference(stochsim_engine *engine, const engine_pass *pass,
                                     delivery *delivered, stochsim_error *error) {
    (void)delivered;
    double start = seconds_now();
    stochsim_status status = reference_run(pass, error);
    engine->report.kernel_seconds += seconds_now() - start;
    return status;
}

static stochsim_status run_tiles_until(handover_check check, stochsim_engine *engine,
                                       const engine_pass *pass, delivery *delivered,
                                       stochsim_error *error) {
    double start = seconds_now();
    cpu_runner runner = {engine->path, &engine->team, check, engine->may_go_scalar,
                         engine->report.n_threads};
    stochsim_status status = cpu_run(&runner, pass, delivered, error);
    engine->report.n_threads = runner.n_threads;
    engine->report.kernel_seconds += seconds_now() - start;
    return status;
}

static stochsim_status run_tiles(stochsim_engine *engine, const engine_pass *pass,
                                 delivery *delivered, stochsim_error *error) {
    return run_tiles_until((handover_check){0}, engine, pass, delivered, error);
}

static stochsim_status run_kernel(stochsim_engine *engine, const engine_pass *pass,
                                  delivery *delivered, stochsim_error *error) {
    stochsim_status status = opencl_run(engine->opencl, pass, engine->without, delivered, error);
    engine->report.n_threads = engine->opencl_report.n_threads;
    collect_times(engine);
    return status;
}

static const engine_kind ENGINES[] = {
    {"reference", .run = run_reference},
    {"single", .is_packed = true, .run = run_tiles},
    {"openmp", .has_threads = true, .needs_openmp = true, .is_packed = true, .run = run_tiles},
    {"opencl", .has_threads = true, .needs_device = true, .is_packed = true, .run = run_kernel}};

static const engine_kind *kind_named(const char *name) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(ENGINES) && !same(name, ENGINES[i].name))
        i++;
    return &ENGINES[i];
}

static void report_engine(stochsim_engine *engine, const engine_kind *kind) {
    stochsim_engine_report *report = &engine->report;
    report->name = kind->name;
    report->device = kind->is_packed ? engine->path->name : "scalar";
    report->is_gpu = false;
    report->has_device = engine->opencl;
    report->n_threads = report->most_threads = engine->team.most_threads;
    if (kind->needs_device) {
        report->device = engine->opencl_report.device;
        report->is_gpu = engine->opencl_report.is_gpu;
    }
}

static stochsim_status choose_path(stochsim_engine *engine, const char *vector,
                                   stochsim_error *error) {
    engine->may_go_scalar = same(vector, "auto");
    for (size_t i = 0; (engine->path = vector_path_at(i)); i++)
        if (same(vector, "auto") || same(vector, engine->path->name))
            return STOCHSIM_OK;
    return FAIL(error, STOCHSIM_UNAVAILABLE, "vector %s: this processor lacks those instructions",
                vector);
}

static stochsim_status open_engine(stochsim_engine *engine, const settings *values,
                                   stochsim_error *error) {
    unsigned n_threads = values->n_threads && has_openmp() ? values->n_threads : default_threads();
    engine->is_auto = same(values->engine, "auto");
    engine->kind = kind_named(!engine->is_auto ? values->engine
                              : n_threads > 1  ? "openmp"
                                               : "single");
    engine->team.most_threads = engine->kind->has_threads ? n_threads : 1;
    engine->host = (host_settings){n_threads, values->launches_alone};
    engine->without = values->without;
    engine->works_between_runs = values->works_between_runs &&
                                 (engine->is_auto || same(values->engine, "opencl")) &&
                                 opencl_try_stopping_at_exit();
    engine->local_rank = values->local_rank;
    engine->has_named_device = engine->is_auto && !same(values->device, "auto");
    engine->has_sought_gpu = engine->has_named_device;
    if (engine->kind->needs_openmp && !has_openmp())
        return FAIL(error, STOCHSIM_UNAVAILABLE, "this build has no OpenMP; use the engine single");
    TRY(choose_path(engine, values->vector, error));
    engine->forecast = (work_forecast){engine->path, .n_threads = engine->team.most_threads};
    engine->alike = (alike_lanes){
        .team = &engine->team, .forecast = &engine->forecast, .report = &engine->report};
    if (engine->kind->needs_device || engine->has_named_device) {
        TRY(opencl_open((device_request){values->device, false, engine->local_rank}, engine->host,
                        &engine->opencl_report, &engine->opencl, error));
        TRY(opencl_await_device(engine->opencl, error));
    }
    collect_times(engine);
    report_engine(engine, engine->opencl ? kind_named("opencl") : engine->kind);
    return STOCHSIM_OK;
}

stochsim_status stochsim_engine_new(const stochsim_options *options, stochsim_engine **engine,
                                    stochsim_error *error) {
    *engine = calloc(1, sizeof **engine);
    stochsim_status status =
        *engine ? open_engine(*engine, &options->values, error) : NO_MEMORY(error);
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
    team_stop(&engine->team);
    alike_lanes_free(&engine->alike);
    for (size_t i = 0; i < MAX_THREADS; i++) {
        host_workspace_free(engine->host_workspaces[i]);
        arena_free(&engine->worker_memory[i]);
    }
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

stochsim_status engine_plan(stochsim_engine *engine, const stochsim_circuit *circuit,
                            fault_request request, plan **found, run_numbers *numbers,
                            stochsim_error *error) {
    TRY(plan_for(circuit, request, engine->without, found, &engine->report.compile_seconds, error));
    stochsim_status status = run_numbers_from(request.values, &(*found)->faulted.sites.multiples,
                                              request.length, numbers, error);
    if (status != STOCHSIM_OK) {
        plan_release(*found);
        *found = NULL;
    }
    return status;
}

alike_lanes *engine_alike_lanes(stochsim_engine *engine) {
    return engine->kind->is_packed ? &engine->alike : NULL;
}

size_t engine_carried_words(const stochsim_engine *engine, const plan *p) {
    return engine->kind->is_packed ? schedule_carried_planes(&p->program)
                                   : reference_carried_words(&p->faulted);
}

void stochsim_engine_expect(stochsim_engine *engine, const stochsim_circuit *circuit,
                            double lane_cycles) {
    const settings faultless = {.fault_sites = "default"};
    plan *p = NULL;
    if (engine->is_auto && engine_plan(engine, circuit, (fault_request){&faultless, .length = 1},
                                       &p, &(run_numbers){0}, NULL) == STOCHSIM_OK)
        engine->forecast.foreseen_operations +=
            p->program.operations * lane_cycles / STOCHSIM_UNIT_LANES;
    plan_release(p);
}

static bool may_use_device(const stochsim_engine *engine, const schedule *program) {
    return engine->kind->needs_device || engine->has_named_device ||
           (engine->is_auto && is_worth_a_kernel(&engine->forecast, program));
}

void stochsim_engine_prepare(stochsim_engine *engine, const stochsim_circuit *circuit,
                             const stochsim_options *options) {
    const settings *values = &options->values;
    engine_pass pass = {0};
    plan *p = NULL;
    if (engine->opencl && engine->works_between_runs &&
        engine_plan(engine, circuit,
                    (fault_request){values, .length = circuit_length(circuit, options)}, &p,
                    &pass.numbers, NULL) == STOCHSIM_OK &&
        may_use_device(engine, &p->program)) {
        pass.program = &p->program;
        pass.plan_identity = p->identity;
        opencl_prepare(engine->opencl, &pass, engine->without);
    }
    plan_release(p);
}

/* For `auto`. It begins to open a GPU, once. */
static bool seek_gpu(stochsim_engine *engine) {
    if (!engine->has_sought_gpu) {
        engine->has_sought_gpu = true;
        opencl_open((device_request){"auto", true, engine->local_rank}, engine->host,
                    &engine->opencl_report, &engine->opencl, NULL);
    }
    return engine->opencl;
}

static const atomic_bool *ask_for_kernel(void *context, const engine_pass *pass) {
    stochsim_engine *engine = context;
    return seek_gpu(engine) ? opencl_prepare(engine->opencl, pass, engine->without) : NULL;
}

static stochsim_status run_until_handover(stochsim_engine *engine, const engine_pass *pass,
                                          delivery *delivered, stochsim_error *error) {
    gpu_handover handover = handover_begin(&engine->forecast, pass, ask_for_kernel, engine);
    if (!should_leave_to_gpu(&handover, 0)) {
        handover_check check = {should_leave_to_gpu, &handover,
                                .is_device_starting = handover.is_kernel_ready};
        TRY(run_tiles_until(check, engine, pass, delivered, error));
    }
    return handover_end(&handover, is_delivered(delivered, pass->work));
}

/* Under `auto`, says why the CPU has done a device's work. A device that only refused this work is
 * kept for other work. */
static bool leave_device(stochsim_engine *engine, stochsim_status status, bool is_open,
                         const stochsim_error *cause) {
    /* A machine that has no GPU gets no note. */
    bool has_note = is_open || engine->opencl_report.is_gpu;
    if (has_note) {
        describe_error(&engine->note, "going on with the CPU, as %.900s", cause->message);
        engine->report.note = engine->note.message;
    }
    if (status != STOCHSIM_INVALID) {
        opencl_close(engine->opencl);
        engine->opencl = NULL;
    }
    return has_note;
}

stochsim_status engine_run_with_fallback(stochsim_engine *engine, bool prefers_device,
                                         placed_work *work, const void *context, bool *has_new_note,
                                         stochsim_error *error) {
    const char *earlier_note = engine->report.note;
    stochsim_status refusal = STOCHSIM_OK;
    *has_new_note = false;
    if (engine->kind->needs_device || prefers_device) {
        stochsim_error cause = {""};
        stochsim_status status = opencl_await_device(engine->opencl, &cause);
        bool is_open = status == STOCHSIM_OK;
        if (is_open) {
            report_engine(engine, kind_named("opencl"));
            status = work(engine, context, true, &cause);
            collect_times(engine);
        }
        if (status == STOCHSIM_OK)
            return status;
        if (status == STOCHSIM_CANCELLED || !engine->is_auto)
            return FAIL(error, status, "%s", cause.message);
        *has_new_note = leave_device(engine, status, is_open, &cause);
        refusal = status;
    }
    report_engine(engine, engine->kind);
    stochsim_status status = work(engine, context, false, error);
    /* What the CPU refuses too was no fault of the device. */
    if (status == STOCHSIM_INVALID && refusal == STOCHSIM_INVALID)
        engine->report.note = earlier_note;
    return status;
}

typedef struct {
    const engine_pass *pass;
    work_guard *guard;
    delivery *delivered;
} guarded_pass;

/* After a device has failed, the guard keeps the CPU from handing over its counts again. */
static stochsim_status run_placed_pass(stochsim_engine *engine, const void *context,
                                       bool is_on_device, stochsim_error *error) {
    const guarded_pass *run = context;
    if (is_on_device)
        return run_kernel(engine, run->pass, run->delivered, error);
    run->guard->skipped = *run->delivered;
    return engine->kind->run(engine, run->pass, run->delivered, error);
}

/* The CPU gives the same bits, so under `auto` it begins what a device is not ready for. */
static stochsim_status run_pass(stochsim_engine *engine, const engine_pass *pass, work_guard *guard,
                                stochsim_error *error) {
    delivery delivered = {0};
    bool has_device = engine->has_named_device && engine->opencl, has_new_note = false;
    bool may_find_gpu =
        engine->is_auto && !engine->has_named_device && (engine->opencl || !engine->has_sought_gpu);
    report_engine(engine, engine->kind);
    if (may_find_gpu && suits_gpu(&engine->forecast, pass)) {
        TRY(run_until_handover(engine, pass, &delivered, error));
        if (is_delivered(&delivered, pass->work))
            return STOCHSIM_OK;
        has_device = engine->opencl;
    }
    return engine_run_with_fallback(engine, has_device, run_placed_pass,
                                    &(guarded_pass){pass, guard, &delivered}, &has_new_note, error);
}

stochsim_status engine_run(stochsim_engine *engine, const plan *p, const run_numbers *numbers,
                           const stochsim_work *work, const carried_state *carried,
                           const pixel_source *pixels, stochsim_error *error) {
    work_guard guard = {p->faulted.circuit, work, .pixels = pixels};
    stochsim_work guarded = guarded_work(&guard);
    if (p->faulted.own_cycles)
        guarded.lengths = &p->faulted.own_cycles;
    engine_pass pass = {&p->faulted, &p->program, p->identity, *numbers, &guarded, carried, pixels};
    engine->report.operations = p->program.operations;
    engine->report.draws = p->program.draws;
    engine->report.lane_cycles += (double)pass_lanes(&pass) * work->lengths[work->n_lengths - 1];
    stochsim_status status = run_pass(engine, &pass, &guard, error);
    /* An exit would run the driver's destructors under a thread that is still inside it. */
    if (engine->opencl && !engine->works_between_runs)
        opencl_await_rest(engine->opencl);
    if (guard.has_bad_code)
        return INVALID(error, "%s", guard.bad_code.message);
    return status == STOCHSIM_CANCELLED ? CANCELLED(error) : status;
}

bool engine_prefers_device_for_layers(stochsim_engine *engine, double n_products) {
    work_forecast *forecast = &engine->forecast;
    forecast->seen_products += n_products;
    if (engine->is_auto && are_layers_worth_kernels(forecast))
        seek_gpu(engine);
    return engine->opencl && (engine->has_named_device || layers_suit_gpu(forecast, n_products));
}

stochsim_status engine_start_device_layers(stochsim_engine *engine, stochsim_error *error) {
    return opencl_start_layers(engine->opencl, error);
}

layer_placement engine_layer_placement(stochsim_engine *engine, bool is_on_device) {
    layer_placement placement = {.is_reference = !engine->kind->is_packed,
                                 .is_on_device = is_on_device,
                                 .team = &engine->team,
                                 .most_workers = MIN(engine->team.most_threads, MAX_THREADS),
                                 .most_words = MOST_WORKSPACE_WORDS};
    if (is_on_device) {
        placement.has_tensor_cores =
            opencl_has_tensor_cores(engine->opencl) && engine->without != WITHOUT_TENSOR_CORES;
        placement.launches_alone = engine->host.launches_alone;
        placement.most_workers =
            MIN(placement.most_workers, placement.launches_alone ? 1 : MOST_DEVICE_WORKSPACES);
        placement.most_words = MIN(placement.most_words, opencl_most_words(engine->opencl));
    }
    return placement;
}

uint64_t *engine_checked_plan(stochsim_engine *engine, uint64_t kind) {
    return &engine->checked_plans[kind % COUNT_OF(engine->checked_plans)];
}

arena *engine_worker_memory(stochsim_engine *engine, unsigned index) {
    return &engine->worker_memory[index];
}

workspace *engine_workspace(stochsim_engine *engine, layer_placement placement, unsigned index,
                            bool is_alone) {
    if (placement.is_on_device)
        return opencl_workspace(engine->opencl, index);
    workspace **own = &engine->host_workspaces[index];
    if (!*own)
        *own = host_workspace_new(MAX(engine->path->vector_units, path_baseline.vector_units));
    if (*own)
        host_workspace_use_team(*own, is_alone ? &engine->team : NULL);
    return *own;
}
