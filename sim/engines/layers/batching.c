#include "sim/engines/layers/batching.h"

#include "sim/engines/layers/pairs.h"

#include <assert.h>

typedef struct {
    const layer_job *job;
    layer_placement placement;
    step_layout places;
} sizer;

step_layout step_layout_for(const layer_job *job, layer_placement placement, size_t batch_size,
                            arena *memory) {
    const uint64_t most_table_words = 1 << 28;
    size_t most_stages = 1;
    for (size_t i = 0; i < job->n_outlines; i++)
        most_stages = MAX(most_stages, job->outlines[i].plan.n_stages);
    return (step_layout){.n_samples = (uint32_t)batch_size,
                         .most_table_words = placement.is_on_device
                                                 ? MIN(placement.most_words / 4, most_table_words)
                                                 : 0,
                         .has_tensor_cores = placement.has_tensor_cores,
                         .stages = ARENA_ARRAY(memory, placed_stage, most_stages)};
}

static uint64_t workspace_words(sizer *s, size_t batch_size) {
    uint64_t most = 0;
    s->places.n_samples = (uint32_t)batch_size;
    for (const layer_batch *b = s->job->outlines; b < s->job->outlines + s->job->n_outlines; b++) {
        if (!has_pairs(b))
            lay_out_steps(b, &s->places);
        uint64_t n_words = has_pairs(b)
                               ? pair_workspace_words(b->plan.stages, s->placement, batch_size)
                               : s->places.n_words;
        most = MAX(most, n_words);
    }
    return most;
}

static bool has_stage(const layer_job *job, bool (*is_wanted)(const layer_stage *stage)) {
    for (const layer_batch *b = job->outlines; b < job->outlines + job->n_outlines; b++)
        for (size_t i = 0; i < b->plan.n_stages; i++)
            if (is_wanted(stage_at(b, i)))
                return true;
    return false;
}

static bool is_circuit(const layer_stage *stage) {
    return stage->kind == STAGE_CIRCUIT;
}

static bool is_conditional(const layer_stage *stage) {
    return stage->multiplier == MULTIPLIER_CONDITIONAL;
}

/* Small batches let one worker's transfers hide behind another's kernels, and large ones need fewer
 * launches. Tables take most of the room where there are any. */
static uint64_t usual_device_words(const layer_job *job) {
    bool has_any_tables = job->conditions->sources.is_random || has_stage(job, is_conditional);
    return has_any_tables ? 24 << 20 : 15 << 20;
}

/* The samples that make the filling of rows a small part of the work, or 0 if a sum is stepped. A
 * batch also has to end soon, since a run can be cancelled only then. */
static uint64_t samples_for_pairs(const sizer *s) {
    const double most_words_added = 0x1p33,
                 fewest_words_added = s->placement.is_on_device ? 0x1p28 : 0x1p20;
    double filling = 0, adding = 0;
    for (const layer_batch *b = s->job->outlines; b < s->job->outlines + s->job->n_outlines; b++) {
        if (stage_at(b, 0)->kind == STAGE_SUM && !has_pairs(b))
            return 0;
        filling += has_pairs(b) ? cost_of_filling(b->plan.stages) : 0;
        adding += has_pairs(b) ? cost_of_adding(b->plan.stages) : 0;
    }
    double wanted = MAX((s->placement.is_on_device ? 16 : 4) * filling, fewest_words_added);
    return adding > 0 ? (uint64_t)(MIN(wanted, most_words_added) / adding) + 1 : 0;
}

/* A batch should fill the vectors and pay for making the weights' streams, and yet stay in the
 * cache. On a device it should fill the device. */
static size_t best_batch_size(sizer *s) {
    enum { CACHED_WORDS = 1 << 20, ROOMY_WORDS = 1 << 24, MOST_SAMPLES = 1 << 14 };
    enum { MOST_WORKERS_IN_ONE = 16 };
    uint64_t some = workspace_words(s, COLUMN_MULTIPLE);
    uint64_t more = workspace_words(s, 2 * (size_t)COLUMN_MULTIPLE);
    uint64_t each = (more - some) / COLUMN_MULTIPLE + 1;
    uint64_t fixed = some - MIN(some, each * COLUMN_MULTIPLE);
    uint64_t size = s->placement.is_on_device
                        ? usual_device_words(s->job) / each
                        : MAX(MAX(CACHED_WORDS, fixed) / each, MIN(16, ROOMY_WORDS / each));
    if (samples_for_pairs(s))
        size = MIN(samples_for_pairs(s), ROOMY_WORDS / each);
    size = MIN(MIN(size, MOST_SAMPLES), ROOMY_WORDS / (s->job->words_per_sample + 1));
    if (s->placement.launches_alone)
        size *= MOST_WORKERS_IN_ONE;
    while (size > 1 && workspace_words(s, size) > s->placement.most_words)
        size /= 2;
    return size >= 16 ? size / 16 * 16 : MAX(size, 1);
}

static unsigned count_workers(sizer *s, size_t size) {
    const uint64_t most_host_words = 1 << 29, most_device_words = 1 << 29;
    size_t n_samples = s->job->n_samples;
    uint64_t in_workspace = workspace_words(s, size) + 1, own = size * s->job->words_per_sample + 1;
    /* A circuit's simulation uses the engine, which serves one thread. */
    uint64_t n_workers = has_stage(s->job, is_circuit) ? 1 : s->placement.most_workers;
    if (s->placement.is_on_device) {
        n_workers = MIN(n_workers, MIN(most_device_words / in_workspace, most_host_words / own));
        size_t fewest = samples_for_pairs(s) ? size / 8 : size / 2;
        return (unsigned)MAX(MIN(n_workers, divide_up(n_samples, MAX(fewest, 1))), 1);
    }
    bool fits = most_host_words / (in_workspace + own) >= n_workers;
    bool has_enough = n_samples >= n_workers * MAX(size / 4, MIN(size, 16));
    return fits && has_enough ? (unsigned)n_workers : 1;
}

static batching balance(sizer *s) {
    size_t n_samples = s->job->n_samples, size = s->placement.is_reference ? 1 : best_batch_size(s);
    batching chosen = {.n_workers = count_workers(s, size)};
    assert(size && chosen.n_workers);
    size_t n_batches = divide_up(divide_up(n_samples, size), chosen.n_workers) * chosen.n_workers;
    assert(n_batches);
    chosen.batch_size = divide_up(n_samples, n_batches);
    if (chosen.batch_size >= 12 && size >= 16)
        chosen.batch_size = divide_up(chosen.batch_size, 16) * 16;
    chosen.n_words = s->placement.is_reference ? 0 : workspace_words(s, chosen.batch_size);
    return chosen;
}

stochsim_status choose_batching(const layer_job *job, layer_placement placement, batching *chosen,
                                stochsim_error *error) {
    arena memory = {0};
    sizer s = {job, placement, step_layout_for(job, placement, 1, &memory)};
    stochsim_status status = arena_status(&memory, error);
    if (status == STOCHSIM_OK)
        *chosen = balance(&s);
    arena_free(&memory);
    if (status == STOCHSIM_OK && chosen->n_words > placement.most_words)
        return INVALID(error,
                       "one sample of this run needs %.3g GB, and the %slimit is %.2g; ask for "
                       "fewer lengths, bits or sources%s",
                       4e-9 * (double)chosen->n_words, placement.is_on_device ? "device's " : "",
                       4e-9 * (double)placement.most_words,
                       placement.is_on_device ? ", or use the CPU" : "");
    return status;
}
