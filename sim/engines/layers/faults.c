#include "sim/engines/layers/faults.h"

layer_faults layer_faults_from(const settings *values) {
    layer_faults faults = {.clears = bits_cleared_by(values->fault_model),
                           .toggles = bits_toggled_by(values->fault_model),
                           .is_stuck = is_stuck(values->fault_model)};
    rate_encode(values->fault_rate, faults.rate);
    return faults;
}

static unit_generator start_draws(const settings *values, size_t number, unsigned purpose,
                                  uint32_t step) {
    return unit_generator_start((stream_key){values->seed, values->trial, step}, (uint32_t)number,
                                stream_id(PURPOSE_NETWORK, purpose));
}

uint64_t key_of_draws(const settings *values, size_t number, unsigned purpose, uint32_t step) {
    bool is_lasting = is_stuck(values->fault_model) && purpose <= DRAW_STATE_FAULTS;
    unit_generator g = start_draws(values, number, purpose, is_lasting ? 0 : step);
    return (uint64_t)g.y << 32 | g.x;
}

/* A weight is stored in `bits` bits, and perhaps a sign. The code of exactly 1 is stored as all
 * ones. */
void fault_stored_weights(const layer_stage *stage, size_t number, const settings *values,
                          weight_codes *held) {
    layer_faults faults = layer_faults_from(values);
    uint32_t magnitudes = low_bits(stage->bits);
    uint32_t stored_bits = magnitudes | (stage->has_weight_signs ? SIGN_BIT : 0);
    unit_generator g = start_draws(values, number, N_DRAW_PURPOSES, 0);
    for (size_t i = 0; i < held->n_words; i++) {
        bool is_stored = i % stage->n_padded < products_of(stage, i / stage->n_padded);
        uint32_t hits = is_stored ? draw_chance_word(&g, faults.rate) & stored_bits : 0;
        uint32_t code = stage->weights->words[i];
        uint32_t stored = MIN(code & ~SIGN_BIT, magnitudes) | (code & SIGN_BIT);
        uint32_t struck = (stored & ~(hits & faults.clears)) ^ (hits & faults.toggles);
        held->words[i] = struck == stored ? code : struck;
    }
    held->version++;
}
