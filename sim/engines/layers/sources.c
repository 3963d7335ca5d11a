#include "sim/engines/layers/sources.h"

void start_layer_sources(const layer_sources *sources, const settings *values, uint32_t length,
                         sequence *sequences) {
    sequence_origin origin = {.key = {.seed = values->seed, .trial = values->trial},
                              .length = sources->period ? sources->period : length};
    sequences_start(sequences, sources->all.items, sources->all.count, origin);
    /* A sample lasts the whole run, whatever the period. */
    for (size_t i = 0; i < sources->all.count; i++)
        if (sources->all.items[i].kind == &FIRST_CYCLE_SOURCE)
            sequences[i].length = length;
}

stochsim_status conditional_source(uint32_t sobol_start, number_source *source,
                                   stochsim_error *error) {
    *source = (number_source){.kind = &SOBOL_SOURCE};
    return source_set_option(source, "start", text_of_whole(sobol_start).text, error);
}

number_tap tap_at(const layer_sources *sources, generator_side side, size_t slot) {
    uint64_t mixed = (2 * (uint64_t)slot + side) * 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
    return (number_tap){.source = (uint32_t)(slot % sources->n_on_a_side) * sources->n_sides + side,
                        .inverted = slot < sources->n_on_a_side ? 0 : (uint32_t)(mixed >> 32)};
}

size_t input_slot(const layer_sources *sources, stochsim_shape shape, size_t value) {
    if (sources->sharing == SHARED_BY_LAYER)
        return 0;
    return sources->sharing == SHARED_BY_POSITION ? value / count_positions(shape) : value;
}

size_t weight_slot(const layer_sources *sources, const layer_stage *s, size_t neuron,
                   size_t input) {
    if (sources->sharing == SHARED_BY_LAYER)
        return 0;
    return sources->sharing == SHARED_BY_POSITION ? input : neuron * s->n_products + input;
}
