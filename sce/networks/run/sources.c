#include "sce/networks/run/sources.h"

#include "sce/networks/designs/design.h"
#include "sim/circuit.h"
#include "sim/sources/kinds/lfsr/register.h"
#include "sim/support/digest.h"

/* Btanh and Stanh get their curve from the noise in their counts, and a few even streams have none.
 */
static const source_kind *usual_kind(const stochsim_network *network) {
    enum { FEWEST_NOISY_PRODUCTS = 16 };
    for (const layer *l = network->layers; l < network->layers + network->n_layers; l++)
        if (has_tanh_counter(l) && l->n_window_inputs < FEWEST_NOISY_PRODUCTS)
            return &RANDOM_SOURCE;
    return network->design.first_seeds[0] ? &LFSR_SOURCE : &SOBOL_SOURCE;
}

static stochsim_status choose_kind(const stochsim_network *network, const stochsim_options *options,
                                   number_source *source, stochsim_error *error) {
    const stochsim_design *design = &network->design;
    bool is_given = stochsim_options_is_set(options, "source");
    if (design->input_source.kind && is_given)
        return INVALID(error, "give either the design's input_source or the run's source");
    if (design->first_seeds[0] && is_given)
        return INVALID(error, "give either the design's seeds or the run's source");
    if (options->values.source.is_listed || is_wired(&options->values.source.wiring))
        return INVALID(
            error, "a network lays out its own sources, so its source is one kind, with no wiring");
    *source = is_given ? options->values.source : (number_source){.kind = usual_kind(network)};
    if (design->input_source.kind)
        *source = design->input_source;
    else if (design->kind->multiplier == MULTIPLIER_CONDITIONAL && !is_given)
        TRY(conditional_source(design->sobol_start, source, error));
    for (size_t i = 0; i < MOST_SOURCE_OPTIONS; i++)
        if (!source->options[i])
            source->options[i] = source->kind->options[i].usual_in_networks;
    source->n_bits_used = design->bits;
    return STOCHSIM_OK;
}

/* Counters that saturate and OR gates need independent products. A design that only adds them up is
 * best served by one even sequence, and by shifts if it has them. */
static void choose_taps(const stochsim_design *design, const source_kind *kind,
                        layer_sources *plan) {
    bool is_even = !kind->is_ideal && !kind->is_shift_register;
    unsigned sharing = design->sharing                                      ? design->sharing - 1
                       : design->kind->takes_correlated_products && is_even ? SHARED_BY_LAYER
                                                                            : SHARED_BY_POSITION;
    plan->sharing[SIDE_INPUTS] = plan->sharing[SIDE_WEIGHTS] = sharing;
    if (design->has_shifts && sharing == SHARED_BY_LAYER &&
        (kind == &SOBOL_SOURCE || kind == &HALTON_SOURCE)) {
        plan->rule = TAPS_SHIFTED;
        plan->sharing[SIDE_WEIGHTS] = SHARED_BY_POSITION;
    } else if (design->masks_by_place) {
        plan->rule = TAPS_BY_PLACE;
    } else if (design->first_seeds[0]) {
        plan->rule = TAPS_SEEDED;
        plan->sharing[SIDE_INPUTS] = SHARED_BY_NONE;
        for (size_t side = 0; side < 2; side++)
            plan->first_source[side] = design->first_seeds[side] - 1;
    }
}

/* Binary layers run one after the other, on the same sources. Returns the most slots on a side. */
static size_t hand_out_slots(const stochsim_network *network, layer_sources *plan) {
    size_t next[2] = {0}, most = 1;
    for (size_t i = 0; i < network->n_layers; i++) {
        const layer *l = &network->layers[i];
        stage_sources *own = &plan->of_stage[i];
        if (network->design.is_binary)
            next[SIDE_INPUTS] = next[SIDE_WEIGHTS] = 0;
        if (has_generators(network, i))
            own->n_slots[SIDE_INPUTS] =
                input_slot(plan, l->stage.shape.in, count_values(l->stage.shape.in) - 1) + 1;
        if (has_weights(l) && plan->n_sides == 2)
            own->n_slots[SIDE_WEIGHTS] =
                weight_slot(plan, &l->stage, l->stage.shape.out.channels - 1,
                            l->stage.n_products - 1) +
                1;
        for (size_t side = 0; side < 2; side++) {
            own->first_slot[side] = next[side];
            next[side] += own->n_slots[side];
        }
        if (l->stage.padding_code && is_padded(l) && plan->sharing[SIDE_INPUTS] != SHARED_BY_LAYER)
            own->padding_slot = next[SIDE_INPUTS]++;
        most = MAX(most, MAX(next[SIDE_INPUTS], next[SIDE_WEIGHTS]));
    }
    return most;
}

static stochsim_status add_of_run(layer_sources *plan, number_source source,
                                  const stochsim_options *options, arena *memory,
                                  stochsim_error *error) {
    TRY(make_run_source(options, plan->all.count, memory, &source, error));
    APPEND(memory, plan->all, source);
    return STOCHSIM_OK;
}

static size_t count_independent(const stochsim_network *network, const number_source *source,
                                const data_table *table) {
    size_t n_addresses = 0, n_sequences = MAX(source->kind->n_independent, 2);
    for (size_t i = 0; i < network->n_layers; i++)
        n_addresses += network->layers[i].stage.counting == COUNT_SELECTED;
    uint32_t n_states = source->kind->is_shift_register ? source->kind->state_bits(source) : 0;
    if (n_states) /* It is 0 until a width is given or settled. */
        n_sequences = MIN(n_sequences, n_states / 4);
    if (source->kind->takes_numbers && table)
        n_sequences = table->n_columns - MIN(n_addresses, table->n_columns);
    return MAX(n_sequences, 2);
}

/* They are settled with the network's, so that no two have one dimension, prime or seed. */
static void add_of_circuit(layer_sources *plan, const stochsim_circuit *circuit, arena *memory) {
    EACH (own, circuit->net.sources) {
        number_source source = *own;
        if (source.is_of_run)
            source_forget_identity(&source);
        APPEND(memory, plan->all, source);
    }
}

/* uGEMM's temporal coding is a ramp over 2^bits cycles, however many of them are run. As an option,
 * that holds in a flattened network too. */
static void fix_period(uint32_t period, number_source *source) {
    for (size_t i = 0; period && i < MOST_SOURCE_OPTIONS; i++)
        if (source->kind->options[i].is_length_unless_set && !source->options[i])
            source->options[i] = period;
}

/* The inputs read a centred ramp, which rounds each to the nearest count of ones. Beside it, the
 * kind's first sequence makes Hammersley's points, which are even at any length. */
static stochsim_status add_shifted(layer_sources *plan, number_source of_weights, arena *memory,
                                   stochsim_error *error) {
    number_source of_inputs;
    TRY(source_parse(&of_inputs, "ramp:centred", error));
    of_inputs.n_bits_used = of_weights.n_bits_used;
    of_weights.is_of_run = true;
    APPEND(memory, plan->all, of_inputs);
    APPEND(memory, plan->all, of_weights);
    return STOCHSIM_OK;
}

/* GEO's and REX-SC's registers shift the other way from ours, and step before they are read. */
static void add_seeded(layer_sources *plan, uint32_t bits, arena *memory) {
    uint32_t taps = lfsr_default_taps(bits);
    lfsr r = {
        .width = bits, .taps = taps, .steps = 1, .feedback_mask = lfsr_feedback_mask(bits, taps)};
    for (uint32_t seed = 1; seed <= low_bits(bits); seed++)
        APPEND(memory, plan->all,
               (number_source){.kind = &LFSR_SOURCE,
                               .options = {[LFSR_WIDTH] = bits,
                                           [LFSR_SEED] = lfsr_advance(r, mirror_bits(seed) >>
                                                                             (SOURCE_BITS - bits))},
                               .n_bits_used = bits});
}

stochsim_status plan_sources(const stochsim_network *network, const stochsim_options *options,
                             arena *memory, layer_sources *plan, stochsim_error *error) {
    const data_table *table = options_data(options, "table");
    number_source source;
    TRY(choose_kind(network, options, &source, error));
    *plan = (layer_sources){.n_sides =
                                network->design.kind->multiplier == MULTIPLIER_CONDITIONAL ? 1 : 2,
                            .period = stochsim_design_length(&network->design),
                            .is_random = source.kind->is_per_lane,
                            .mask_key = digest_bytes(options->values.seed, &options->values.trial,
                                                     sizeof options->values.trial),
                            .of_stage = ARENA_ARRAY(memory, stage_sources, network->n_layers)};
    if (!plan->of_stage)
        return NO_MEMORY(error);
    choose_taps(&network->design, source.kind, plan);
    size_t n_slots = hand_out_slots(network, plan);
    plan->n_on_a_side =
        plan->is_random || plan->rule != TAPS_IN_TURN
            ? 1
            : (uint32_t)MIN(n_slots, count_independent(network, &source, table) / 2);
    /* The padding and a MUX's address are alike for all samples. */
    source.kind = plan->is_random ? &SHARED_SOURCE : source.kind;
    if (plan->rule == TAPS_SHIFTED)
        TRY(add_shifted(plan, source, memory, error));
    if (plan->rule == TAPS_SEEDED)
        add_seeded(plan, network->design.bits, memory);
    for (size_t i = plan->all.count; i < (size_t)plan->n_sides * plan->n_on_a_side; i++)
        TRY(add_of_run(plan, source, options, memory, error));
    source.n_bits_used = ADDRESS_BITS;
    for (size_t i = 0; i < network->n_layers; i++) {
        plan->of_stage[i].first_own = (uint32_t)plan->all.count;
        if (network->layers[i].stage.counting == COUNT_SELECTED)
            TRY(add_of_run(plan, source, options, memory, error));
        if (network->layers[i].stage.kind == STAGE_CIRCUIT)
            add_of_circuit(plan, network->layers[i].given.circuit, memory);
    }
    TRY(arena_status(memory, error));
    EACH (added, plan->all) {
        fix_period(plan->period, added);
        plan->depends_on_length |= source_depends_on_length(added) && !plan->period;
    }
    return sources_finish(plan->all.items, plan->all.count, error);
}
