#include "sce/networks/run/plan.h"

#include "sce/networks/run/faults.h"
#include "sce/networks/run/sources.h"
#include "sim/support/digest.h"

#include <stdlib.h>

static uint64_t key_of_plan(const stochsim_options *options, uint32_t length) {
    const uint64_t numbers[] = {length, stochsim_options_is_set(options, "source"),
                                options_data_digest(options)};
    uint64_t key = digest_bytes(0, numbers, sizeof numbers);
    const stochsim_setting *setting = NULL;
    for (size_t i = 0; (setting = stochsim_setting_at(i)); i++)
        key = digest_text(key, stochsim_options_get(options, setting->name));
    return key;
}

static stochsim_status check_length(const stochsim_network *network, uint32_t length,
                                    stochsim_error *error) {
    for (const layer *l = network->layers; l < network->layers + network->n_layers; l++)
        if (l->stage.accumulates && length > INT32_MAX / l->stage.n_counted)
            return LAYER_INVALID(error, l,
                                 "its accumulators have 32 bits, which limits the length to %u",
                                 INT32_MAX / l->stage.n_counted);
    return STOCHSIM_OK;
}

static bool has_faulty_weights(const planned_stage *stage) {
    return stage->faulty >> CLASS_MEMORY & 1U;
}

void network_plan_renew_weights(network_plan *plan, size_t index) {
    const planned_stage *stage = &plan->stages[index];
    if (has_faulty_weights(stage))
        fault_stored_weights(stage->hardware, index, &plan->conditions.options->values,
                             stage->weights);
}

static stochsim_status plan_stages(network_plan *plan, stochsim_error *error) {
    const stochsim_network *network = plan->network;
    unsigned *classes = NULL;
    TRY(select_faults(network, &plan->conditions.options->values, &plan->memory, &classes, error));
    for (size_t i = 0; i < network->n_layers; i++) {
        planned_stage *stage = &plan->stages[i];
        *stage = (planned_stage){.hardware = &network->layers[i].stage,
                                 .number = i,
                                 .sources = &plan->conditions.sources.of_stage[i],
                                 .faulty = classes[i],
                                 .weights = network->layers[i].stage.weights};
        if (has_faulty_weights(stage) &&
            !(stage->weights = weight_codes_new(stage->weights->n_words)))
            return NO_MEMORY(error);
        network_plan_renew_weights(plan, i);
    }
    return STOCHSIM_OK;
}

static stochsim_status make_plan(network_plan *plan, const stochsim_options *options,
                                 uint32_t length, stochsim_error *error) {
    layer_conditions *c = &plan->conditions;
    TRY(check_length(plan->network, length, error));
    c->options = stochsim_options_copy(options);
    plan->stages = ARENA_ARRAY(&plan->memory, planned_stage, plan->network->n_layers);
    if (!c->options || !plan->stages)
        return NO_MEMORY(error);
    TRY(plan_sources(plan->network, c->options, &plan->memory, &c->sources, error));
    c->length = length;
    c->starts = ARENA_ARRAY(&plan->memory, sequence, c->sources.all.count);
    if (!c->starts)
        return NO_MEMORY(error);
    start_layer_sources(&c->sources, &c->options->values, length, c->starts);
    c->faults = layer_faults_from(&c->options->values);
    return plan_stages(plan, error);
}

stochsim_status network_plan_take(const stochsim_network *network, const stochsim_options *options,
                                  uint32_t length, network_plan **plan, stochsim_error *error) {
    uint64_t key = key_of_plan(options, length);
    *plan = atomic_exchange(network->kept_plan, NULL);
    if (*plan && (*plan)->key == key)
        return STOCHSIM_OK;
    network_plan_free(*plan);
    *plan = malloc(sizeof **plan);
    if (!*plan)
        return NO_MEMORY(error);
    **plan = (network_plan){.network = network, .key = key};
    stochsim_status status = make_plan(*plan, options, length, error);
    if (status != STOCHSIM_OK) {
        network_plan_free(*plan);
        *plan = NULL;
    }
    return status;
}

void network_plan_keep(network_plan *plan) {
    if (plan)
        network_plan_free(atomic_exchange(plan->network->kept_plan, plan));
}

void network_plan_free(network_plan *plan) {
    if (!plan)
        return;
    for (size_t i = 0; plan->stages && i < plan->network->n_layers; i++)
        if (has_faulty_weights(&plan->stages[i]))
            weight_codes_free(plan->stages[i].weights);
    stochsim_options_free(plan->conditions.options);
    arena_free(&plan->memory);
    free(plan);
}
