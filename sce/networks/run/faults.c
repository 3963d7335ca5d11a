#include "sce/networks/run/faults.h"

#include "sim/faults/selection.h"

#include <string.h>

static const char *const CLASS_NAMES[N_FAULT_CLASSES] = {"inputs", "weights", "products", "counter",
                                                         "state",  "memory",  "circuit"};

enum {
    OF_MULTIPLIERS = 1 << DRAW_WEIGHT_FAULTS | 1 << DRAW_PRODUCT_FAULTS,
    ON_STREAMS = 1 << DRAW_INPUT_FAULTS | OF_MULTIPLIERS | 1 << CLASS_CIRCUIT,
    STATE = 1 << DRAW_STATE_FAULTS
};

static unsigned classes_of(const stochsim_network *network, const layer *l) {
    if (l->stage == STAGE_NONE || l->stage == STAGE_BINARY)
        return 0;
    /* A circuit's input is one of its own wires. */
    if (l->stage == STAGE_CIRCUIT)
        return 1 << CLASS_CIRCUIT | STATE;
    return 1U << DRAW_INPUT_FAULTS | (l->stage == STAGE_SUM ? 1U << DRAW_COUNTER_FAULTS : 0) |
           (l->has_multipliers ? OF_MULTIPLIERS | 1U << CLASS_MEMORY : 0) |
           (l->state_bits || is_binary(&network->design) ? STATE : 0);
}

/* A layer's own name, or a glob with no dot, selects its streams. Models' names have dots too, so
 * a class is selected only by a pattern that does not match the layer as well. */
static unsigned classes_matching(const layer *l, const char *pattern, arena *memory) {
    if (same(pattern, "all"))
        return ~0U;
    for (unsigned c = 0; c < N_FAULT_CLASSES; c++)
        if (same(pattern, CLASS_NAMES[c]))
            return 1U << c;
    if (same(pattern, "default") || same(pattern, l->given.name) ||
        glob_matches(pattern, l->given.name))
        return ON_STREAMS;
    unsigned found = 0;
    for (unsigned c = 0; c < N_FAULT_CLASSES && strchr(pattern, '.'); c++) {
        const char *name = arena_printf(memory, "%s.%s", l->given.name, CLASS_NAMES[c]);
        found |= same(pattern, name) || glob_matches(pattern, name) ? 1U << c : 0;
    }
    return found;
}

static stochsim_status report_no_match(const stochsim_network *network, const char *pattern,
                                       stochsim_error *error) {
    describe_error(
        error,
        "fault-sites '%s' matches nothing; give default, all, a class (inputs, weights, products, "
        "counter, "
        "state, memory or circuit), a layer or LAYER.CLASS, joined by +. The layers with sites are",
        pattern);
    for (size_t i = 0, n_listed = 0; i < network->n_layers; i++)
        if (classes_of(network, &network->layers[i]))
            extend_error(error, "%s %s", n_listed++ ? "," : "", network->layers[i].given.name);
    return STOCHSIM_INVALID;
}

static stochsim_status select_classes(const stochsim_network *network, const char *patterns,
                                      arena *memory, unsigned **classes, stochsim_error *error) {
    char *rest = arena_alloc(memory, strlen(patterns) + 1, 1);
    *classes = ARENA_ARRAY(memory, unsigned, network->n_layers);
    if (!rest || !*classes)
        return NO_MEMORY(error);
    memcpy(rest, patterns, strlen(patterns) + 1);
    while (rest) {
        const char *pattern = next_pattern(&rest);
        unsigned anywhere = same(pattern, "default");
        for (size_t i = 0; i < network->n_layers; i++) {
            const layer *l = &network->layers[i];
            unsigned found = classes_of(network, l) & classes_matching(l, pattern, memory);
            (*classes)[i] |= found;
            anywhere |= found;
        }
        if (!anywhere)
            return report_no_match(network, pattern, error);
    }
    return arena_status(memory, error);
}

uint64_t key_of_draws(const settings *values, const fault_plan *plan, size_t index,
                      unsigned purpose, uint32_t step) {
    bool is_lasting = plan->is_stuck && purpose <= DRAW_STATE_FAULTS;
    unit_generator g =
        unit_generator_start((stream_key){values->seed, values->trial, is_lasting ? 0 : step},
                             (uint32_t)index, stream_id(PURPOSE_NETWORK, purpose));
    return (uint64_t)g.y << 32 | g.x;
}

/* A weight is stored in `bits` bits, and in a binary design a sign. The code of exactly 1 is stored
 * as all ones. */
static const uint32_t *spoil_memory(const stochsim_network *network, size_t index,
                                    const settings *values, const fault_plan *plan, arena *memory) {
    const layer *l = &network->layers[index];
    uint32_t magnitudes = low_bits(network->design.bits);
    uint32_t stored = magnitudes | (is_binary(&network->design) ? SIGN_BIT : 0);
    size_t n_codes = (size_t)l->out.channels * l->n_padded;
    uint32_t *codes = ARENA_ARRAY(memory, uint32_t, n_codes);
    unit_generator g =
        unit_generator_start((stream_key){values->seed, values->trial, 0}, (uint32_t)index,
                             stream_id(PURPOSE_NETWORK, N_DRAW_PURPOSES));
    for (size_t i = 0; codes && i < n_codes; i++) {
        uint32_t hits =
            i % l->n_padded < l->n_products ? draw_chance_word(&g, plan->rate) & stored : 0;
        uint32_t held = MIN(l->codes[i] & ~SIGN_BIT, magnitudes) | (l->codes[i] & SIGN_BIT);
        uint32_t spoilt = (held & ~(hits & plan->clears)) ^ (hits & plan->toggles);
        codes[i] = spoilt == held ? l->codes[i] : spoilt;
    }
    return codes;
}

#define HOW_TO_FLATTEN \
    "flatten a small network with to_circuit(), or in C with stochsim_circuit_from_network"

stochsim_status check_is_unprotected(const settings *values, stochsim_error *error) {
    if (values->protect.is_tmr || values->protect.n_repeats || values->is_one_chip)
        return INVALID(error, "protect and fault-scope are for circuits; " HOW_TO_FLATTEN);
    return STOCHSIM_OK;
}

stochsim_status plan_faults(const stochsim_network *network, const settings *values, arena *memory,
                            fault_plan *plan, stochsim_error *error) {
    fault_model model = values->fault_model;
    if (model == FAULT_BURST && values->fault_rate > 0)
        return INVALID(error,
                       "a network takes the fault models flip, set, clear, stuck0 and stuck1; "
                       "bursts need a state at every product, so " HOW_TO_FLATTEN);
    TRY(check_is_unprotected(values, error));
    *plan = (fault_plan){.clears = bits_cleared_by(model),
                         .toggles = bits_toggled_by(model),
                         .is_stuck = is_stuck(model),
                         .codes = ARENA_ARRAY(memory, const uint32_t *, network->n_layers)};
    rate_encode(values->fault_rate, plan->rate);
    TRY(select_classes(network, values->fault_sites, memory, &plan->classes, error));
    for (size_t i = 0; plan->codes && i < network->n_layers; i++) {
        plan->classes[i] = values->fault_rate > 0 ? plan->classes[i] : 0;
        plan->codes[i] = plan->classes[i] >> CLASS_MEMORY & 1U
                             ? spoil_memory(network, i, values, plan, memory)
                             : network->layers[i].codes;
    }
    return arena_status(memory, error);
}

stochsim_status stochsim_network_each_site(const stochsim_network *network,
                                           const stochsim_options *options,
                                           stochsim_site_visitor *visit, void *context,
                                           stochsim_error *error) {
    arena memory = {0};
    unsigned *classes = NULL;
    stochsim_status status = select_classes(network, stochsim_options_get(options, "fault-sites"),
                                            &memory, &classes, error);
    for (size_t i = 0; status == STOCHSIM_OK && i < network->n_layers; i++)
        for (unsigned c = 0; c < N_FAULT_CLASSES; c++)
            if (classes[i] >> c & 1U)
                visit(context,
                      arena_printf(&memory, "%s.%s", network->layers[i].given.name, CLASS_NAMES[c]),
                      CLASS_NAMES[c]);
    arena_free(&memory);
    return status;
}
