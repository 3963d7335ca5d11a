#include "sce/networks/run/plan.h"

#include "sce/networks/designs/channel_scales.h"
#include "sce/networks/run/faults.h"
#include "sce/networks/run/sources.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

static uint64_t key_of_plan(const stochsim_options *options, uint32_t length) {
    const uint64_t numbers[] = {length, stochsim_options_is_set(options, "source"),
                                options_data_digest(options)};
    uint64_t key = digest_bytes(0, numbers, sizeof numbers);
    const stochsim_setting *setting = NULL;
    for (size_t i = 0; (setting = stochsim_setting_at(i)); i++)
        key = digest_text(key, stochsim_options_get(options, setting->name));
    return key;
}

static stochsim_status take_lengths(network_plan *plan, stochsim_error *error) {
    const stochsim_network *network = plan->network;
    const data_table *given = options_data(plan->conditions.options, "lengths");
    if (given && !network->design.is_binary)
        return INVALID(error,
                       "%s passes streams between its layers, so they have one length; a binary "
                       "design takes one for each",
                       network->design.name);
    if (given && given->n_rows * given->n_columns != network->n_layers)
        return INVALID(error, "the data 'lengths' needs a number for each of the %zu layers",
                       network->n_layers);
    for (size_t i = 0; i < network->n_layers; i++) {
        double own = given ? given->values[i] : 0;
        if (!(own >= 0 && own <= STOCHSIM_MAX_LENGTH) || own != (uint32_t)own)
            return LAYER_INVALID(error, &network->layers[i],
                                 "its length must be a whole number of up to 2^30, not %g", own);
        plan->lengths[i] = own > 0 ? (uint32_t)own : plan->conditions.length;
    }
    return STOCHSIM_OK;
}

static stochsim_status fit_scales(network_plan *plan, stochsim_error *error) {
    const stochsim_network *original = plan->original;
    if (!original->is_calibrated || original->design.scales != SCALES_BY_CHANNEL)
        return STOCHSIM_OK;
    stochsim_network *fitted = ARENA_ARRAY(&plan->memory, stochsim_network, 1);
    layer *layers = ARENA_ARRAY(&plan->memory, layer, original->n_layers);
    if (!fitted || !layers)
        return NO_MEMORY(error);
    *fitted = *original;
    fitted->layers = memcpy(layers, original->layers, original->n_layers * sizeof *layers);
    plan->network = fitted;
    for (size_t i = 0; i < fitted->n_layers; i++) {
        stream_quality streams = {plan->lengths[i], plan->conditions.sources.rule == TAPS_SHIFTED};
        if (layers[i].surveys)
            TRY(fit_channel_scales(&fitted->design, &layers[i], streams, &plan->memory, error));
    }
    return STOCHSIM_OK;
}

static stochsim_status check_length(const layer *l, uint32_t length, stochsim_error *error) {
    uint32_t most_a_cycle = l->stage.n_chunks ? l->n_window_inputs : l->stage.n_counted;
    if (l->stage.accumulates && length > INT32_MAX / most_a_cycle)
        return LAYER_INVALID(error, l,
                             "its accumulators have 32 bits, which limits the length to %u",
                             INT32_MAX / most_a_cycle);
    return STOCHSIM_OK;
}

static bool has_faulty_weights(const planned_stage *stage) {
    return stage->faulty >> CLASS_MEMORY & 1U;
}

void network_plan_renew_weights(network_plan *plan, size_t index) {
    planned_stage *stage = &plan->stages[index];
    if (has_faulty_weights(stage))
        fault_stored_weights(stage->hardware, stage->number, &plan->conditions.options->values,
                             stage->weights);
    if (stage->pairs.buffer)
        pair_weights_set(&stage->pairs, stage->hardware, stage->weights);
}

/* Layers of one length share a table. */
static stochsim_status plan_pairs(network_plan *plan, size_t index, stochsim_error *error) {
    planned_stage *stage = &plan->stages[index];
    const layer_sources *sources = &plan->conditions.sources;
    if (stage->faulty & ~(1U << CLASS_MEMORY) || !counts_pairs(sources, stage->hardware))
        return STOCHSIM_OK;
    const pair_table *table = NULL;
    for (size_t i = 0; i < index && !table; i++)
        table = plan->lengths[i] == plan->lengths[index] ? plan->stages[i].pairs.table : NULL;
    if (!table)
        table = pair_table_new(sources, &plan->conditions.options->values, stage->hardware,
                               plan->lengths[index], &plan->memory);
    return table ? pair_weights_start(&stage->pairs, table, sources, stage->hardware, error)
                 : arena_status(&plan->memory, error);
}

static stochsim_status plan_stages(network_plan *plan, stochsim_error *error) {
    const stochsim_network *network = plan->network;
    unsigned *classes = NULL;
    TRY(select_faults(network, &plan->conditions.options->values, &plan->memory, &classes, error));
    plan->stages = ARENA_ARRAY(&plan->memory, planned_stage, network->n_layers);
    for (size_t i = 0; plan->stages && i < network->n_layers; i++) {
        planned_stage *stage = &plan->stages[i];
        TRY(check_length(&network->layers[i], plan->lengths[i], error));
        *stage = (planned_stage){.hardware = &network->layers[i].stage,
                                 .number = i,
                                 .sources = &plan->conditions.sources.of_stage[i],
                                 .faulty = classes[i],
                                 .weights = network->layers[i].stage.weights};
        if (has_faulty_weights(stage) &&
            !(stage->weights = weight_codes_new(stage->weights->n_words)))
            return NO_MEMORY(error);
        TRY(plan_pairs(plan, i, error));
        if (!network->is_bare)
            network_plan_renew_weights(plan, i);
    }
    return arena_status(&plan->memory, error);
}

static stochsim_status plan_conditions(network_plan *plan, const stochsim_options *options,
                                       stochsim_error *error) {
    layer_conditions *c = &plan->conditions;
    c->options = stochsim_options_copy(options);
    plan->lengths = ARENA_ARRAY(&plan->memory, uint32_t, plan->network->n_layers);
    if (!c->options || !plan->lengths)
        return NO_MEMORY(error);
    TRY(take_lengths(plan, error));
    TRY(plan_sources(plan->network, c->options, &plan->memory, &c->sources, error));
    c->starts = ARENA_ARRAY(&plan->memory, sequence, c->sources.all.count);
    if (!c->starts)
        return NO_MEMORY(error);
    start_layer_sources(&c->sources, &c->options->values, c->length, c->starts);
    c->faults = layer_faults_from(&c->options->values);
    return fit_scales(plan, error);
}

static stochsim_status make_plan(const stochsim_network *network, const stochsim_options *options,
                                 uint32_t length, bool can_run, network_plan **plan,
                                 stochsim_error *error) {
    *plan = malloc(sizeof **plan);
    if (!*plan)
        return NO_MEMORY(error);
    **plan = (network_plan){.original = network,
                            .network = network,
                            .key = key_of_plan(options, length),
                            .conditions.length = length};
    stochsim_status status = plan_conditions(*plan, options, error);
    if (status == STOCHSIM_OK && can_run)
        status = plan_stages(*plan, error);
    if (status != STOCHSIM_OK) {
        network_plan_free(*plan);
        *plan = NULL;
    }
    return status;
}

/* Lengths that double have places of their own. A plan can hold all the weights again, so a large
 * network keeps fewer. */
static _Atomic(network_plan *) *place_of_plan(const stochsim_network *network, uint32_t length) {
    const size_t most_kept_weights = 1 << 26;
    size_t n_weights = 1;
    for (size_t i = 0; i < network->n_layers; i++)
        n_weights += network->layers[i].given.n_weights;
    size_t n_places = MIN(most_kept_weights / n_weights + 1, MOST_KEPT_PLANS);
    return &network->kept->plans[bits_for(length) % n_places];
}

stochsim_status network_plan_take(const stochsim_network *network, const stochsim_options *options,
                                  uint32_t length, network_plan **plan, stochsim_error *error) {
    *plan = atomic_exchange(place_of_plan(network, length), NULL);
    if (*plan && (*plan)->key == key_of_plan(options, length))
        return STOCHSIM_OK;
    network_plan_free(*plan);
    return make_plan(network, options, length, true, plan, error);
}

stochsim_status network_plan_to_run(const stochsim_network *network,
                                    const stochsim_options *options, uint32_t length,
                                    network_plan **plan, stochsim_error *error) {
    return make_plan(network, options, length, true, plan, error);
}

stochsim_status network_plan_to_look_at(const stochsim_network *network,
                                        const stochsim_options *options, network_plan **plan,
                                        stochsim_error *error) {
    return make_plan(network, options, options->values.length, false, plan, error);
}

void network_plan_keep(network_plan *plan) {
    if (plan)
        network_plan_free(
            atomic_exchange(place_of_plan(plan->original, plan->conditions.length), plan));
}

void network_plan_free(network_plan *plan) {
    if (!plan)
        return;
    for (size_t i = 0; i < plan->network->n_layers; i++) {
        if (plan->network->layers[i].surveys)
            weight_codes_free(plan->network->layers[i].stage.weights);
        if (plan->stages && has_faulty_weights(&plan->stages[i]))
            weight_codes_free(plan->stages[i].weights);
        if (plan->stages)
            weight_codes_free(plan->stages[i].pairs.buffer);
    }
    stochsim_options_free(plan->conditions.options);
    arena_free(&plan->memory);
    free(plan);
}

void forget_runs(struct kept_from_runs *kept) {
    for (size_t i = 0; i < MOST_KEPT_PLANS; i++)
        network_plan_free(kept->plans[i]);
    for (size_t i = 0; i < MOST_KEPT_CORRECTIONS; i++)
        free(kept->corrections[i]);
}
