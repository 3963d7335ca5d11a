#include "sim/engines/layers/check.h"

#include "sim/engines/layers/job.h"
#include "sim/support/digest.h"

enum { TRIED_SAMPLES = 3, TRIED_CYCLES = 40 };

/* Equal for jobs that take the same ways through the kernels. */
static uint64_t kind_of_job(const network_job *job) {
    const run_plan *plan = job->plan;
    const stochsim_design *design = &plan->network->design;
    uint64_t kind = design->kind;
    for (size_t i = 0; i <= job->last; i++) {
        const layer *l = &plan->network->layers[i];
        const uint32_t traits[] = {design->bits,
                                   design->has_temporal_relu,
                                   plan->sources.is_random,
                                   plan->sources.sharing,
                                   plan->faults.classes[i],
                                   plan->faults.is_stuck,
                                   plan->faults.rate[RATE_DENSE] != 0,
                                   l->stage,
                                   l->n_products,
                                   l->counting,
                                   l->is_bipolar,
                                   l->accumulates,
                                   l->adder.reads_before};
        kind = digest_bytes(kind, traits, sizeof traits);
    }
    return kind;
}

static stochsim_status run_few(const network_job *job, bool is_on_device, double *values,
                               arena *memory, stochsim_error *error) {
    const uint32_t length = TRIED_CYCLES;
    const stochsim_samples *all = job->samples;
    stochsim_samples few = {all->inputs, MIN(all->n_samples, TRIED_SAMPLES), .lengths = &length,
                            .n_lengths = 1};
    result_sink *sinks = ARENA_ARRAY(memory, result_sink, job->plan->network->n_layers);
    if (!sinks || !values)
        return NO_MEMORY(error);
    sinks[job->last].values = values;
    network_job small = {job->plan, &few, NULL, sinks, job->last, .placement = job->placement};
    small.placement.is_on_device = is_on_device;
    small.placement.most_workspaces = 1;
    return run_job(&small, memory, error);
}

stochsim_status try_device(const network_job *job, arena *memory, stochsim_error *error) {
    stochsim_engine *engine = job->plan->engine;
    uint64_t kind = kind_of_job(job), *trusted = engine_trusted_layers(engine, kind);
    if (*trusted == kind)
        return STOCHSIM_OK;
    size_t n_values = TRIED_SAMPLES * count_values(job->plan->network->layers[job->last].out);
    double *found = ARENA_ARRAY(memory, double, n_values),
           *wanted = ARENA_ARRAY(memory, double, n_values);
    TRY(run_few(job, true, found, memory, error));
    TRY(run_few(job, false, wanted, memory, error));
    for (size_t i = 0; i < n_values; i++)
        if (found[i] != wanted[i])
            return FAIL(error, STOCHSIM_UNAVAILABLE,
                        "%s gave wrong results in a check against the CPU; its driver is at fault",
                        stochsim_engine_describe(engine)->device);
    *trusted = kind;
    return STOCHSIM_OK;
}
