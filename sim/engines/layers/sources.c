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

uint32_t directed_number(const layer_stage *s, size_t place, uint32_t index) {
    index &= low_bits(N_OWN_DIRECTIONS);
    uint32_t gray = index ^ index >> 1,
             number = mirror_bits((uint32_t)place) >> (SOURCE_BITS - N_OWN_DIRECTIONS);
    for (unsigned i = 0; i < N_OWN_DIRECTIONS; i++)
        number ^= gray >> i & 1U ? s->directions[i] : 0;
    return number >> (N_OWN_DIRECTIONS - s->bits);
}

/* Owen's scramble of van der Corput's sequence: each bit is inverted or not by a hash of those
 * above it. */
static uint32_t shift_of_place(uint64_t key, size_t place, unsigned bits) {
    uint32_t mask = 0;
    for (unsigned depth = 0; depth < bits; depth++) {
        uint32_t is_inverted = scatter((place & low_bits(depth)) | 1U << depth, key) >> 31;
        mask |= ((uint32_t)(place >> depth) ^ is_inverted) << 31 >> depth;
    }
    return mask;
}

static size_t place_with_padding(const window_shape *w, size_t value) {
    size_t channel = value / count_positions(w->in), y = value / w->in.width % w->in.height,
           x = value % w->in.width;
    stochsim_shape padded = padded_input(w);
    return (channel * padded.height + y + w->padding[0]) * padded.width + x + w->padding[1];
}

number_tap tap_at(const layer_sources *sources, const layer_stage *s, generator_side side,
                  size_t slot) {
    if (sources->rule == TAPS_SHIFTED)
        return (number_tap){.source = side,
                            .inverted = side == SIDE_WEIGHTS
                                            ? shift_of_place(sources->mask_key, slot, s->bits)
                                            : 0};
    if (sources->rule == TAPS_BY_PLACE)
        return (number_tap){.inverted = mirror_bits((uint32_t)(slot % s->n_products))};
    if (sources->rule == TAPS_SEEDED) {
        size_t place = side == SIDE_INPUTS ? place_with_padding(&s->shape, slot) : slot;
        return (number_tap){
            .source = (uint32_t)((sources->first_source[side] + place) % low_bits(s->bits)),
            .is_mirrored = true};
    }
    uint64_t mixed = (2 * (uint64_t)slot + side) * 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
    return (number_tap){.source = (uint32_t)(slot % sources->n_on_a_side) * sources->n_sides + side,
                        .inverted = slot < sources->n_on_a_side ? 0 : (uint32_t)(mixed >> 32)};
}

size_t input_slot(const layer_sources *sources, stochsim_shape shape, size_t value) {
    if (sources->sharing[SIDE_INPUTS] == SHARED_BY_LAYER)
        return 0;
    return sources->sharing[SIDE_INPUTS] == SHARED_BY_POSITION ? value / count_positions(shape)
                                                               : value;
}

size_t weight_slot(const layer_sources *sources, const layer_stage *s, size_t neuron,
                   size_t input) {
    if (sources->sharing[SIDE_WEIGHTS] == SHARED_BY_LAYER)
        return 0;
    return sources->sharing[SIDE_WEIGHTS] == SHARED_BY_POSITION ? input
                                                                : neuron * s->n_products + input;
}
