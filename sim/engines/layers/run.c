#include "sim/engines/layers/run.h"

#include "sim/engines/device_check.h"
#include "sim/engines/engine.h"
#include "sim/support/digest.h"

enum { CHECKED_SAMPLES = 3, CHECKED_CYCLES = 40 };

/* A short run of one plan on made-up codes. */
typedef struct {
    stochsim_engine *engine;
    layer_batch batch;
    stage_results *last; /* The last stage's results, which the batch points to. */
    int32_t *counts;
    size_t n_counts;
    pair_way way_on_device;
} plan_check;

/* It is equal for plans that take the same ways through the kernels. */
static uint64_t kind_of_plan(const layer_batch *b) {
    const layer_faults *faults = &b->plan.conditions->faults;
    uint64_t kind = 0;
    for (size_t i = 0; i < b->plan.n_stages; i++) {
        const layer_stage *s = stage_at(b, i);
        const uint32_t traits[] = {sources_of(b)->is_random,
                                   sources_of(b)->sharing[SIDE_INPUTS],
                                   sources_of(b)->sharing[SIDE_WEIGHTS],
                                   b->plan.stages[i].faulty,
                                   faults->is_stuck,
                                   faults->rate[RATE_DENSE] != 0,
                                   s->kind,
                                   s->bits,
                                   s->multiplier,
                                   s->is_bipolar,
                                   s->counting,
                                   s->or_limit,
                                   has_pairs(b) ? count_positions(s->shape.out) > 1 : s->n_products,
                                   s->accumulates,
                                   s->kind == STAGE_SUM && group_rows(&s->shape) >= MATRIX_ROWS,
                                   s->adder.reads_before,
                                   s->is_temporal,
                                   has_pairs(b) ? 1 + b->plan.stages->pairs.layout.is_narrow : 0};
        kind = digest_bytes(kind, traits, sizeof traits);
    }
    return kind;
}

static void *share_check(void *check, size_t batch_size, arena *memory) {
    (void)batch_size, (void)memory;
    return check;
}

static stochsim_status run_checked_samples(void *own, layer_worker *worker, size_t first,
                                           size_t n_samples, stochsim_error *error) {
    const plan_check *check = own;
    layer_batch b = check->batch;
    check->last->counts = check->counts + first * check->n_counts / CHECKED_SAMPLES;
    b.codes += first * count_values(stage_at(&b, 0)->shape.in);
    b.samples += first;
    b.n_samples = n_samples;
    return run_layer_batch(worker, b, error);
}

static stochsim_status digest_check(void *context, bool is_on_device, uint64_t *digest,
                                    stochsim_error *error) {
    plan_check *check = context;
    layer_job job = {.outlines = &check->batch,
                     .n_outlines = 1,
                     .conditions = check->batch.plan.conditions,
                     .n_samples = CHECKED_SAMPLES,
                     .equip = share_check,
                     .run_batch = run_checked_samples,
                     .context = check};
    layer_placement placement = engine_layer_placement(check->engine, is_on_device);
    placement.most_workers = 1;
    check->batch.pair_way = is_on_device ? check->way_on_device : PAIRS_AS_PAYS;
    TRY(run_workers(check->engine, &job, placement, error));
    *digest = digest_bytes(0, check->counts, check->n_counts * sizeof *check->counts);
    return STOCHSIM_OK;
}

static stochsim_status check_plan(stochsim_engine *engine, layer_plan plan, arena *memory,
                                  stochsim_error *error) {
    static const uint32_t SAMPLES[CHECKED_SAMPLES] = {0, 1, 2};
    const pair_weights *pairs = &plan.stages->pairs;
    uint32_t length = pairs->buffer ? pairs->table->length : CHECKED_CYCLES;
    const layer_stage *first = plan.stages->hardware;
    size_t n_codes = CHECKED_SAMPLES * count_values(first->shape.in);
    size_t n_counts =
        CHECKED_SAMPLES * count_values(plan.stages[plan.n_stages - 1].hardware->shape.out);
    int32_t *codes = ARENA_ARRAY(memory, int32_t, n_codes);
    int32_t *counts = ARENA_ARRAY(memory, int32_t, n_counts);
    stage_results *results = ARENA_ARRAY(memory, stage_results, plan.n_stages);
    if (!codes || !counts || !results)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_codes; i++) {
        codes[i] = (int32_t)(scatter(i, 0) % ((1U << first->bits) + 1));
        codes[i] = first->counting == COUNT_SIGNED && scatter(i, 1) % 2 ? -codes[i] : codes[i];
    }
    results[plan.n_stages - 1].counts = counts;
    plan_check check = {.engine = engine,
                        .batch = {.plan = plan,
                                  .lengths = &length,
                                  .n_lengths = 1,
                                  .results = results,
                                  .samples = SAMPLES,
                                  .codes = codes},
                        .last = &results[plan.n_stages - 1],
                        .counts = counts,
                        .n_counts = n_counts,
                        .way_on_device = PAIRS_BY_ROWS};
    const char *device = stochsim_engine_describe(engine)->device;
    TRY(check_device(device, digest_check, &check, error));
    check.way_on_device = PAIRS_DIRECTLY;
    return pairs->buffer ? check_device(device, digest_check, &check, error) : STOCHSIM_OK;
}

/* A device is checked once for each kind of plan. */
static stochsim_status check_plans(stochsim_engine *engine, const layer_job *job,
                                   stochsim_error *error) {
    for (const layer_batch *b = job->outlines; b < job->outlines + job->n_outlines; b++) {
        uint64_t kind = kind_of_plan(b), *checked = engine_checked_plan(engine, kind);
        /* A circuit is checked when its own kernel is made. */
        if (*checked == kind || (b->plan.n_stages == 1 && stage_at(b, 0)->kind == STAGE_CIRCUIT))
            continue;
        arena memory = {0};
        stochsim_status status = check_plan(engine, b->plan, &memory, error);
        arena_free(&memory);
        TRY(status);
        *checked = kind;
    }
    return STOCHSIM_OK;
}

static stochsim_status run_placed(stochsim_engine *engine, const void *context, bool is_on_device,
                                  stochsim_error *error) {
    const layer_job *job = context;
    if (is_on_device) {
        TRY(engine_start_device_layers(engine, error));
        TRY(check_plans(engine, job, error));
    }
    return run_workers(engine, job, engine_layer_placement(engine, is_on_device), error);
}

stochsim_status run_layer_job(stochsim_engine *engine, const layer_job *job,
                              stochsim_error *error) {
    bool has_new_note = false;
    bool prefers_device = engine_prefers_device_for_layers(engine, job->n_products);
    TRY(engine_run_with_fallback(engine, prefers_device, run_placed, job, &has_new_note, error));
    if (has_new_note && job->warn)
        job->warn(job->warn_context, stochsim_engine_describe(engine)->note);
    return STOCHSIM_OK;
}
