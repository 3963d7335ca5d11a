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
    if (l->stage.kind == STAGE_NONE)
        return 0;
    /* A circuit's input is one of its own wires. */
    if (l->stage.kind == STAGE_CIRCUIT)
        return 1 << CLASS_CIRCUIT | STATE;
    return 1U << DRAW_INPUT_FAULTS | (l->stage.kind == STAGE_SUM ? 1U << DRAW_COUNTER_FAULTS : 0) |
           (has_weights(l) ? OF_MULTIPLIERS | 1U << CLASS_MEMORY : 0) |
           (l->stage.state_bits || network->design.is_binary ? STATE : 0);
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
        "counter, state, memory or circuit), a layer or LAYER.CLASS, joined by +. The layers with "
        "sites are",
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

#define HOW_TO_FLATTEN \
    "flatten a small network with to_circuit(), or in C with stochsim_circuit_from_network"

stochsim_status check_is_unprotected(const settings *values, stochsim_error *error) {
    if (values->protect.is_tmr || values->protect.n_repeats || values->is_one_chip)
        return INVALID(error, "protect and fault-scope are for circuits; " HOW_TO_FLATTEN);
    return STOCHSIM_OK;
}

stochsim_status select_faults(const stochsim_network *network, const settings *values,
                              arena *memory, unsigned **classes, stochsim_error *error) {
    if (values->fault_model == FAULT_BURST && values->fault_rate > 0)
        return INVALID(error,
                       "a network takes the fault models flip, set, clear, stuck0 and stuck1; "
                       "bursts need a state at every product, so " HOW_TO_FLATTEN);
    TRY(check_is_unprotected(values, error));
    TRY(select_classes(network, values->fault_sites, memory, classes, error));
    for (size_t i = 0; values->fault_rate == 0 && i < network->n_layers; i++)
        (*classes)[i] = 0;
    return STOCHSIM_OK;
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
