#include "sce/networks/review.h"

#include "sim/circuit.h"
#include "sim/review/sample.h"
#include "sim/sources/kinds/lfsr/register.h"

#define WARN(samples, ...)                                      \
    do {                                                        \
        stochsim_error text;                                    \
        describe_error(&text, __VA_ARGS__);                     \
        (samples)->warn((samples)->warn_context, text.message); \
    } while (0)

static bool has_squashing(const stochsim_network *network) {
    for (size_t i = 0; i < network->n_layers; i++)
        if (network->layers[i].stage == STAGE_SUM && !network->layers[i].adder.payout &&
            !network->layers[i].accumulates)
            return true;
    return false;
}

/* What is wrong with the first source of each side, or NULL. The others are of the same kind. */
static const char *find_flaw(const run_plan *plan, const number_sample *sample) {
    for (size_t side = 0; side < plan->sources.n_sides; side++)
        if (is_far_from_uniform(sample, side))
            return "its numbers are far from uniform over this length";
    if (plan->sources.n_sides == 2 &&
        are_correlated(sample->levels[0], sample->levels[1], sample->n_numbers))
        return "the inputs' numbers are correlated with the weights'";
    if (!has_squashing(plan->network))
        return NULL;
    /* An even sequence follows itself closely too, but in a way that cancels within a few cycles.
     */
    size_t n_stays = 0;
    for (size_t i = 1; i < sample->n_numbers; i++)
        n_stays += sample->levels[0][i] >> 7 == sample->levels[0][i - 1] >> 7;
    bool shifts = sample->starts->source->kind == &LFSR_SOURCE &&
                  are_correlated(sample->levels[0], sample_lagged(sample, 0, 1), sample->n_numbers);
    return shifts || 4 * n_stays > 3 * sample->n_numbers
               ? "its numbers follow each other closely, and they feed state machines"
               : NULL;
}

static stochsim_status review_sources(const run_plan *plan, const stochsim_samples *samples,
                                      uint32_t length, stochsim_error *error) {
    const stochsim_design *design = &plan->network->design;
    const number_source *first = plan->sources.all.items;
    if (!source_needs_review(first))
        return STOCHSIM_OK;
    arena memory = {0};
    sequence *starts = ARENA_ARRAY(&memory, sequence, plan->sources.all.count);
    if (!starts)
        return NO_MEMORY(error);
    start_sources(plan->network, &plan->sources, &plan->options->values, length, starts);
    /* To cut uGEMM's run short is its point. */
    number_sample sample = sample_numbers(
        starts, plan->sources.n_sides,
        design->kind == DESIGN_UGEMM ? MAX(length, 1U << design->bits) : length, &memory);
    const char *flaw = memory.failed ? NULL : find_flaw(plan, &sample);
    if (flaw)
        WARN(samples,
             "source %s: %s, so results may be far off, in hardware too; sobol is sound here",
             source_name(first), flaw);
    stochsim_status status = arena_status(&memory, error);
    arena_free(&memory);
    return status;
}

static bool needs_independent_bits(const stochsim_circuit *circuit) {
    EACH (c, circuit->cells)
        if (c->needs_independent_bits || same(c->element, "delay") ||
            same(c->element, "isolator") || same(c->element, "square"))
            return true;
    return false;
}

/* A MUX picks a new product in each cycle. An adder remembers what it owes. */
static bool follows_state(const stochsim_network *network, size_t index) {
    if (is_binary(&network->design) || !index)
        return false;
    const layer *before = &network->layers[network->layers[index - 1].summary.carrier];
    return before->state_bits || before->stage == STAGE_CIRCUIT;
}

static stochsim_status review_circuit(const run_plan *plan, const stochsim_samples *samples,
                                      size_t index, uint32_t length, stochsim_error *error) {
    const stochsim_layer *given = &plan->network->layers[index].given;
    if (follows_state(plan->network, index) && needs_independent_bits(given->circuit))
        WARN(samples,
             "layer '%s': its circuit needs bits that are independent in time, and an adder's are "
             "not, so results may be "
             "far off, in hardware too; Hybrid makes fresh ones",
             given->name);
    stochsim_options *options = stochsim_options_copy(plan->options);
    stochsim_status status =
        options ? stochsim_options_set_whole(options, "length", length, error) : NO_MEMORY(error);
    if (status == STOCHSIM_OK)
        status = stochsim_each_warning(given->circuit, options, samples->warn,
                                       samples->warn_context, error);
    stochsim_options_free(options);
    return status;
}

stochsim_status review_run(const run_plan *plan, const stochsim_samples *samples,
                           stochsim_error *error) {
    const stochsim_network *network = plan->network;
    const stochsim_design *design = &network->design;
    uint32_t length = samples->lengths[samples->n_lengths - 1];
    EACH (warning, network->warnings)
        samples->warn(samples->warn_context, *warning);
    bool needs_independence = design->kind == DESIGN_SPLIT_OR || design->is_approximate ||
                              (design->kind == DESIGN_APC && has_squashing(network));
    if (needs_independence && plan->sources.sharing == SHARED_BY_LAYER)
        WARN(samples,
             "with one source for a whole layer, a neuron's products are correlated, which bends "
             "%s, in hardware too; "
             "sharing by position is sound here",
             design->kind == DESIGN_APC ? "the curve of its counter and Btanh" : "its OR gates");
    for (const layer *l = network->layers; l < network->layers + network->n_layers; l++) {
        double n_states = l->summary.n_states;
        if (l->counting == COUNT_SELECTED && n_states * n_states > length) {
            WARN(samples,
                 "layer '%s': a Stanh of %.0f states needs about %.3g cycles to settle, and the "
                 "run has %u",
                 l->given.name, n_states, n_states * n_states, length);
            break;
        }
    }
    for (size_t i = 0; i < network->n_layers; i++)
        if (network->layers[i].stage == STAGE_CIRCUIT)
            TRY(review_circuit(plan, samples, i, length, error));
    return review_sources(plan, samples, length, error);
}
