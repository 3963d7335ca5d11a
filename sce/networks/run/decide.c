/* Early termination. Where streams pass between layers, one run gives all the lengths. In a binary
 * design the samples that are still undecided run again at each. */
#include "sce/networks/run/coding.h"
#include "sce/networks/run/run.h"

#include <math.h>
#include <string.h>

enum { MOST_HELD_VALUES = 1 << 23 };

typedef struct {
    stochsim_engine *engine;
    const stochsim_network *network;
    const stochsim_options *options;
    const stochsim_samples *all;
    size_t n_inputs, n_outputs, first, n_taken;
    double margin, *values;
    uint64_t *cycles;
    /* These are of the samples that are still undecided. */
    uint32_t *numbers;
    double *inputs, *found;
} decider;

static bool is_decided(const decider *d, const double *outputs) {
    double best = -INFINITY, second = -INFINITY;
    for (size_t i = 0; i < d->n_outputs; i++) {
        second = MAX(second, MIN(best, outputs[i]));
        best = MAX(best, outputs[i]);
    }
    return best - second >= d->margin;
}

static bool tell_share(void *context, double share) {
    const decider *d = context;
    const stochsim_samples *all = d->all;
    double n_done =
        (double)d->first + (d->network->design.is_binary ? 0 : share * (double)d->n_taken);
    return !all->progress || all->progress(all->progress_context, n_done / (double)all->n_samples);
}

/* Keeps the samples that these lengths leave undecided, and returns how many there are. */
static size_t keep_undecided(decider *d, const stochsim_samples *run) {
    size_t n_left = 0;
    for (size_t s = 0; s < run->n_samples; s++) {
        size_t k = 0, sample = d->numbers[s] - d->all->first_sample;
        const double *outputs = d->found + s * d->n_outputs;
        for (; k + 1 < run->n_lengths && !is_decided(d, outputs); k++)
            outputs += run->n_samples * d->n_outputs;
        memcpy(d->values + sample * d->n_outputs, outputs, d->n_outputs * sizeof *outputs);
        d->cycles[sample] += run->lengths[k];
        if (is_decided(d, outputs))
            continue;
        memmove(d->inputs + n_left * d->n_inputs, d->inputs + s * d->n_inputs,
                d->n_inputs * sizeof *d->inputs);
        d->numbers[n_left++] = d->numbers[s];
    }
    return n_left;
}

static stochsim_status decide_some(decider *d, size_t n_together, stochsim_error *error) {
    stochsim_samples run = *d->all;
    stochsim_layer_result result = {d->network->n_layers - 1, .values = d->found};
    memcpy(d->inputs, run.inputs + d->first * d->n_inputs,
           d->n_taken * d->n_inputs * sizeof *d->inputs);
    for (size_t s = 0; s < d->n_taken; s++) {
        d->numbers[s] = (uint32_t)(run.first_sample + d->first + s);
        d->cycles[d->first + s] = 0;
    }
    run.inputs = d->inputs;
    run.n_samples = d->n_taken;
    run.n_lengths = n_together;
    run.progress = tell_share;
    run.progress_context = d;
    const uint32_t *last = d->all->lengths + d->all->n_lengths - 1;
    for (uint32_t before = 0; run.n_samples && run.lengths <= last; run.lengths += n_together) {
        if (run.lengths < last && *run.lengths < 2 * before)
            continue;
        before = *run.lengths;
        TRY(run_samples(d->engine, d->network, d->options, &run, d->numbers, &result, 1, error));
        run.n_samples = keep_undecided(d, &run);
    }
    return STOCHSIM_OK;
}

static stochsim_status decide(decider *d, arena *memory, stochsim_error *error) {
    const stochsim_network *network = d->network;
    const stochsim_samples *all = d->all;
    if (!(d->margin >= 0) || d->n_outputs < 2)
        return INVALID(error,
                       "early termination needs a margin of 0 or more, and at least two outputs");
    if (options_data(d->options, "lengths"))
        return INVALID(error, "early termination takes one length for all the layers");
    bool are_lengths_apart = false;
    TRY(prepare_run(network, d->options, all, &are_lengths_apart, error));
    if (!are_inputs_valid(network, all->inputs, all->n_samples * d->n_inputs))
        return refuse_inputs(network, all, error);
    size_t n_together = are_lengths_apart ? 1 : all->n_lengths;
    size_t most =
        MIN(MAX(MOST_HELD_VALUES / (d->n_inputs + n_together * d->n_outputs), 1), all->n_samples);
    d->numbers = ARENA_ARRAY(memory, uint32_t, most);
    d->inputs = ARENA_ARRAY(memory, double, most * d->n_inputs);
    d->found = ARENA_ARRAY(memory, double, d->n_outputs *n_together *most);
    TRY(arena_status(memory, error));
    for (; d->first < all->n_samples; d->first += d->n_taken) {
        d->n_taken = MIN(most, all->n_samples - d->first);
        TRY(decide_some(d, n_together, error));
    }
    return STOCHSIM_OK;
}

stochsim_status stochsim_network_decide(stochsim_engine *engine, const stochsim_network *network,
                                        const stochsim_options *options,
                                        const stochsim_samples *samples, double margin,
                                        double *values, uint64_t *cycles, stochsim_error *error) {
    arena memory = {0};
    decider d = {.engine = engine,
                 .network = network,
                 .options = options,
                 .all = samples,
                 .n_inputs = count_values(network->input),
                 .n_outputs = count_values(network->layers[network->n_layers - 1].out),
                 .margin = margin};
    d.values = values;
    d.cycles = cycles;
    stochsim_status status = decide(&d, &memory, error);
    arena_free(&memory);
    return status;
}
