#include "sce/networks/run/review.h"

#include "sce/elements/element.h"
#include "sce/networks/designs/saturation.h"
#include "sim/circuit.h"
#include "sim/review/sample.h"

#include <math.h>

#define WARN(samples, ...) TELL((samples)->warn, (samples)->warn_context, __VA_ARGS__)

static bool has_any_tanh_counter(const stochsim_network *network) {
    for (size_t i = 0; i < network->n_layers; i++)
        if (has_tanh_counter(&network->layers[i]))
            return true;
    return false;
}

/* What is wrong with the first source of each side, or NULL. The others are of the same kind. */
static const char *find_flaw(const network_plan *plan, const number_sample *sample) {
    for (size_t side = 0; side < plan->conditions.sources.n_sides; side++)
        if (is_far_from_uniform(sample, side))
            return "its numbers are far from uniform over this length";
    if (plan->conditions.sources.n_sides == 2 &&
        are_correlated(sample->levels[0], sample->levels[1], sample->n_numbers))
        return "the inputs' numbers are correlated with the weights'";
    if (!has_any_tanh_counter(plan->network))
        return NULL;
    /* An even sequence follows itself closely too, but in a way that cancels within a few cycles.
     */
    size_t n_stays = 0;
    for (size_t i = 1; i < sample->n_numbers; i++)
        n_stays += sample->levels[0][i] >> 7 == sample->levels[0][i - 1] >> 7;
    bool shifts = sample->starts->source->kind->is_shift_register &&
                  are_correlated(sample->levels[0], sample_lagged(sample, 0, 1), sample->n_numbers);
    return shifts || 4 * n_stays > 3 * sample->n_numbers
               ? "its numbers follow each other closely, and they feed state machines"
               : NULL;
}

static stochsim_status review_sources(const network_plan *plan, const stochsim_samples *samples,
                                      uint32_t length, stochsim_error *error) {
    const number_source *first = plan->conditions.sources.all.items;
    tap_rule rule = plan->conditions.sources.rule;
    if (!source_needs_review(first) || rule == TAPS_SHIFTED || rule == TAPS_SEEDED)
        return STOCHSIM_OK;
    arena memory = {0};
    /* A design with a period is meant to be cut short, so its numbers are judged over that. */
    number_sample sample = sample_numbers(plan->conditions.starts, plan->conditions.sources.n_sides,
                                          MAX(length, plan->conditions.sources.period), &memory);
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
    EACH (c, circuit->cells) {
        const element *e = element_named(c->element);
        if (c->needs_independent_bits || (e && e->traits & DELAYS))
            return true;
    }
    return false;
}

/* A MUX picks a new product in each cycle. An adder remembers what it owes. */
static bool follows_state(const stochsim_network *network, size_t index) {
    if (network->design.is_binary || !index)
        return false;
    const layer *before = &network->layers[network->layers[index - 1].summary.carrier];
    return before->stage.state_bits || before->stage.kind == STAGE_CIRCUIT;
}

static stochsim_status review_circuit(const network_plan *plan, const stochsim_samples *samples,
                                      size_t index, uint32_t length, stochsim_error *error) {
    const stochsim_layer *given = &plan->network->layers[index].given;
    if (follows_state(plan->network, index) && needs_independent_bits(given->circuit))
        WARN(samples,
             "layer '%s': its circuit needs bits that are independent in time, and an adder's are "
             "not, so results may be "
             "far off, in hardware too; Hybrid makes fresh ones",
             given->name);
    stochsim_options *options = stochsim_options_copy(plan->conditions.options);
    stochsim_status status =
        options ? stochsim_options_set_whole(options, "length", length, error) : NO_MEMORY(error);
    if (status == STOCHSIM_OK)
        status = stochsim_each_warning(given->circuit, options, samples->warn,
                                       samples->warn_context, error);
    stochsim_options_free(options);
    return status;
}

static void review_length(const stochsim_samples *samples, const stochsim_design *design,
                          const layer *l, uint32_t length) {
    if (has_weights(l) && design->kind->review_length)
        design->kind->review_length(l, length, samples->warn, samples->warn_context);
    if (l->stage.kind == STAGE_RECTIFIER && design->has_temporal_relu &&
        length > 1U << design->bits)
        WARN(samples,
             "layer '%s': a temporal rectifier is built for 2^bits cycles, which is %u, and is "
             "wrong after them",
             l->given.name, 1U << design->bits);
}

/* With no calibration, the run's own first samples show what saturates. */
static stochsim_status review_first_samples(const stochsim_network *network,
                                            const stochsim_samples *samples,
                                            stochsim_error *error) {
    enum { AFFORDABLE_PRODUCTS = 1 << 22, PRODUCTS_A_VALUE = 16 };
    uint64_t n_products = 1;
    for (const layer *l = network->layers; l < network->layers + network->n_layers; l++)
        n_products += l->summary.n_products + PRODUCTS_A_VALUE * count_values(l->out);
    arena memory = {0};
    value_range *ranges = ARENA_ARRAY(&memory, value_range, network->n_layers + 1);
    size_t n_samples = MIN(samples->n_samples, 1 + AFFORDABLE_PRODUCTS / n_products);
    stochsim_status status =
        ranges ? find_ranges(network, n_samples, samples->inputs, ranges, NULL, NULL, error)
               : NO_MEMORY(error);
    if (status == STOCHSIM_OK)
        review_ranges(network, ranges, samples->warn, samples->warn_context);
    arena_free(&memory);
    return status;
}

stochsim_status review_run(const network_plan *plan, const stochsim_samples *samples,
                           stochsim_error *error) {
    const stochsim_network *network = plan->network;
    const stochsim_design *design = &network->design;
    uint32_t length = samples->lengths[samples->n_lengths - 1];
    EACH (warning, network->warnings)
        samples->warn(samples->warn_context, *warning);
    const char *bent = NULL;
    for (size_t i = 0; !bent && i < network->n_layers; i++)
        bent = network->layers[i].bent_by_correlation;
    if (bent && plan->conditions.sources.sharing[SIDE_INPUTS] == SHARED_BY_LAYER)
        WARN(samples,
             "with one source for a whole layer, a neuron's products are correlated, which bends "
             "%s, in hardware too; sharing by position is sound here",
             bent);
    for (size_t i = 0; i < network->n_layers; i++)
        review_length(samples, design, &network->layers[i], plan->lengths[i]);
    if (!network->is_calibrated && !network->is_bare && may_saturate(network))
        TRY(review_first_samples(network, samples, error));
    for (size_t i = 0; i < network->n_layers; i++)
        if (network->layers[i].stage.kind == STAGE_CIRCUIT)
            TRY(review_circuit(plan, samples, i, plan->lengths[i], error));
    return review_sources(plan, samples, length, error);
}
