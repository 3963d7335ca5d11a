#include "sim/engines/layers/workers.h"

#include "sim/engines/engine.h"
#include "sim/engines/layers/batching.h"
#include "sim/engines/layers/circuit_stage.h"
#include "sim/engines/layers/pairs.h"
#include "sim/engines/layers/steps.h"
#include "sim/engines/reference/layers.h"

/* Work is counted in this many products, so that the total fits 64 bits. */
enum { WORK_UNIT = 1000 };
/* Fresh pages can cost more than the work on them, so sixteen workers keep up to this many bytes.
 */
enum { MOST_KEPT_BYTES = 1 << 30 };

/* What the workers of one job share. */
typedef struct {
    stochsim_engine *engine;
    const layer_job *job;
    layer_placement placement;
    batching sizes;

    atomic_size_t next_sample;
    atomic_uint next_worker;
    atomic_uint_fast64_t work_done;
    atomic_bool is_stopped, has_failed;
    stochsim_status status; /* The first failure. */
    stochsim_error failure;
} running_job;

struct layer_worker {
    running_job *running;
    bool is_caller;
    arena *memory; /* NULL until it has taken a batch. */
    void *own;
    step_runner runner; /* Its workspace is NULL on the engine `reference`. */
    /* The sources at cycle 0, where they depend on the length. */
    sequence *starts;
    uint32_t started_length;
};

static void tell_progress(void *context) {
    running_job *r = context;
    const layer_job *job = r->job;
    double share = job->n_products > 0 ? (double)r->work_done * WORK_UNIT / job->n_products : 0;
    if (job->progress && !r->is_stopped && !job->progress(job->progress_context, MIN(share, 1)))
        r->is_stopped = true;
}

static bool goes_on(void *context, double n_products) {
    const layer_worker *w = context;
    w->running->work_done += (uint64_t)(n_products / WORK_UNIT);
    if (w->is_caller)
        tell_progress(w->running);
    return !w->running->is_stopped;
}

static void complete_batch(layer_worker *w, layer_batch *b) {
    const layer_conditions *conditions = b->plan.conditions;
    uint32_t length = longest_length(b);
    if (w->starts && w->started_length != length)
        start_layer_sources(&conditions->sources, settings_of(b), length, w->starts);
    w->started_length = length;
    b->engine = w->running->engine;
    b->starts = w->starts ? w->starts : conditions->starts;
    b->goes_on = goes_on;
    b->context = w;
}

stochsim_status run_layer_batch(layer_worker *worker, layer_batch b, stochsim_error *error) {
    complete_batch(worker, &b);
    if (!worker->runner.space)
        return reference_run_layers(&b, error);
    if (!has_pairs(&b))
        return run_steps(&worker->runner, &b, error);
    worker->runner.loaded_stages = NULL;
    return run_pairs(worker->runner.space, worker->running->placement, &b, error);
}

stochsim_status run_circuit_batch(layer_worker *worker, layer_batch b, double *values,
                                  stochsim_error *error) {
    complete_batch(worker, &b);
    return run_circuit_on_values(&b, values, error);
}

static stochsim_status equip(layer_worker *w, stochsim_error *error) {
    running_job *r = w->running;
    const layer_conditions *conditions = r->job->conditions;
    unsigned index = r->next_worker++;
    w->memory = engine_worker_memory(r->engine, index);
    w->own = r->job->equip(r->job->context, r->sizes.batch_size, w->memory);
    if (conditions->sources.depends_on_length)
        w->starts = ARENA_ARRAY(w->memory, sequence, conditions->sources.all.count);
    w->runner.writer = page_writer_new(&conditions->sources, w->memory);
    w->runner.places = step_layout_for(r->job, r->placement, r->sizes.batch_size, w->memory);
    TRY(arena_status(w->memory, error));
    if (r->placement.is_reference)
        return STOCHSIM_OK;
    workspace *space = engine_workspace(r->engine, r->placement, index, r->sizes.n_workers == 1);
    if (!space)
        return NO_MEMORY(error);
    w->runner.space = space;
    space->calls->reserve(space, r->sizes.n_words, conditions->faults.rate);
    return workspace_status(space, error);
}

static stochsim_status take_batches(layer_worker *w, stochsim_error *error) {
    running_job *r = w->running;
    size_t n_samples = r->job->n_samples, size = r->sizes.batch_size;
    while (!r->is_stopped) {
        size_t first = atomic_fetch_add(&r->next_sample, size);
        if (first >= n_samples)
            break;
        if (!w->own)
            TRY(equip(w, error));
        TRY(r->job->run_batch(w->own, w, first, MIN(size, n_samples - first), error));
    }
    return STOCHSIM_OK;
}

static void work(void *context, bool is_caller) {
    running_job *r = context;
    layer_worker w = {.running = r, .is_caller = is_caller};
    stochsim_error error;
    stochsim_status status = take_batches(&w, &error);
    if (status != STOCHSIM_OK && status != STOCHSIM_CANCELLED &&
        !atomic_exchange(&r->has_failed, true)) {
        r->status = status;
        r->failure = error;
        r->is_stopped = true;
    }
    if (w.runner.space)
        w.runner.space->calls->finish(w.runner.space);
    if (w.memory)
        arena_recycle(w.memory, MOST_KEPT_BYTES / MAX(r->sizes.n_workers, 16));
}

stochsim_status run_workers(stochsim_engine *engine, const layer_job *job,
                            layer_placement placement, stochsim_error *error) {
    running_job r = {.engine = engine, .job = job, .placement = placement};
    TRY(choose_batching(job, placement, &r.sizes, error));
    if (r.sizes.n_workers > 1)
        team_run(placement.team, r.sizes.n_workers, (team_work){work, tell_progress, &r});
    else
        work(&r, true);
    if (r.has_failed)
        return FAIL(error, r.status, "%s", r.failure.message);
    return r.is_stopped ? CANCELLED(error) : STOCHSIM_OK;
}
