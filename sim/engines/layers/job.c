#include "sim/engines/layers/job.h"

#include <assert.h>

/* What one worker needs for batches of a size. The second is the host's own. */
typedef struct {
    uint64_t workspace, values;
} word_count;

static word_count count_words(const network_job *job, layout *places, size_t batch_size) {
    const stochsim_network *network = job->plan->network;
    const stochsim_samples *samples = job->samples;
    batch b = {job->plan,
               0,
               job->last,
               .lengths = samples->lengths,
               .n_lengths = samples->n_lengths,
               .sinks = job->sinks};
    word_count needed = {0};
    places->n_samples = (uint32_t)batch_size;
    if (!is_binary(&network->design)) {
        lay_out(&b, places);
        return (word_count){places->n_words, 0};
    }
    b.lengths += b.n_lengths - 1;
    b.n_lengths = 1;
    for (b.first = b.last = 0; b.last <= job->last; b.first = ++b.last) {
        needed.values += 2 * batch_size * count_values(network->layers[b.first].out);
        if (network->layers[b.first].stage == STAGE_SUM) {
            lay_out(&b, places);
            needed.workspace = MAX(needed.workspace, places->n_words);
        }
    }
    return needed;
}

/* Small batches let one worker's transfers hide behind another's kernels. Tables take most of the
 * room where there are any. */
static uint64_t device_words(const network_job *job) {
    const run_plan *plan = job->plan;
    return plan->network->design.kind == DESIGN_UGEMM || plan->sources.is_random ? 24 << 20
                                                                                 : 3 << 20;
}

/* A batch should fill the vectors and pay for making the weights' streams, and yet stay in the
 * cache. On a device it should fill the device. */
static size_t best_batch_size(const network_job *job, layout *places) {
    enum { CACHED_WORDS = 1 << 20, ROOMY_WORDS = 1 << 24, MOST_SAMPLES = 1 << 14 };
    word_count some = count_words(job, places, COLUMN_MULTIPLE),
               more = count_words(job, places, 2 * (size_t)COLUMN_MULTIPLE);
    uint64_t each = (more.workspace - some.workspace) / COLUMN_MULTIPLE + 1,
             each_of_values = some.values / COLUMN_MULTIPLE + 1;
    uint64_t fixed = some.workspace - MIN(some.workspace, each * COLUMN_MULTIPLE);
    uint64_t size = job->placement.is_on_device
                        ? device_words(job) / each
                        : MAX(MAX(CACHED_WORDS, fixed) / each, MIN(16, ROOMY_WORDS / each));
    size = MIN(MIN(size, MOST_SAMPLES), ROOMY_WORDS / each_of_values);
    return size >= 16 ? size / 16 * 16 : MAX(size, 1);
}

/* Returns the workers. With few samples, one shares each launch among the threads. */
static unsigned choose_batches(network_job *job, layout *places) {
    const uint64_t most_host_words = 1 << 28, most_device_words = 1 << 29;
    size_t n_samples = job->samples->n_samples,
           size = job->placement.is_reference ? 1 : best_batch_size(job, places);
    uint64_t n_workers = job->plan->network->has_circuits ? 1 : job->placement.most_workspaces;
    word_count needed = count_words(job, places, size);
    uint64_t n_fitting =
        job->placement.is_on_device
            ? MIN(most_device_words / (needed.workspace + 1), most_host_words / (needed.values + 1))
            : most_host_words / (needed.workspace + needed.values + 1);
    if (job->placement.is_on_device)
        n_workers = MAX(MIN(MIN(n_workers, n_fitting), divide_up(n_samples, MAX(size / 2, 1))), 1);
    else if (n_fitting < n_workers || n_samples < n_workers * MAX(size / 4, MIN(size, 16)))
        n_workers = 1;
    assert(size && n_workers);
    size_t n_batches = divide_up(divide_up(n_samples, size), n_workers) * n_workers;
    assert(n_batches);
    job->batch_size = divide_up(n_samples, n_batches);
    if (job->batch_size >= 12 && size >= 16)
        job->batch_size = divide_up(job->batch_size, 16) * 16;
    job->n_words = count_words(job, places, job->batch_size).workspace;
    return (unsigned)n_workers;
}

static void work(void *job, bool is_caller) {
    work_on_job(job, false, is_caller);
}

static void watch(void *job) {
    tell_progress(job);
}

stochsim_status run_job(network_job *job, arena *memory, stochsim_error *error) {
    const stochsim_network *network = job->plan->network;
    layout places = {0, job->placement.is_on_device,
                     .layers = ARENA_ARRAY(memory, placed_layer, network->n_layers)};
    job->n_clipped = arena_alloc(memory, network->n_layers, sizeof *job->n_clipped);
    TRY(arena_status(memory, error));
    unsigned n_workers = choose_batches(job, &places);
    if (job->n_words > MOST_WORKSPACE_WORDS && !job->placement.is_reference)
        return INVALID(error,
                       "one sample of this run needs %.3g GB, and the limit is 8.6; ask for fewer "
                       "lengths, bits or sources",
                       4e-9 * (double)job->n_words);
    if (n_workers > 1)
        team_run(job->placement.team, n_workers, (team_work){work, watch, job});
    else
        work_on_job(job, true, true);
    if (job->has_failed)
        return FAIL(error, job->status, "%s", job->failure.message);
    return job->is_stopped ? CANCELLED(error) : STOCHSIM_OK;
}
